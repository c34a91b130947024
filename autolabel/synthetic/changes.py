"""Change one fact of a supported sentence. Only a fact that its grounds state and the question does not."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from random import Random

import regex

from autolabel.synthetic.claims import Claim
from autolabel.synthetic.names import Name, Names
from autolabel.synthetic.pair import mark, mark_difference
from autolabel.synthetic.values import CONVERSIONS, is_year, other_date, other_number, write_both, write_date
from halluspan.text.matching import search_terms, terms

_NUMBER = regex.compile(
    r"(?<![0-9A-Za-z]|\d[.,:/]|\p{L}-)(?:[0-9]{1,3}(?:[., \u00a0\u202f][0-9]{3})+|[0-9]+(?:[.,][0-9]{1,2})?)"
    r"(?![0-9\p{Latin}]|[.,:/]\d)"
)
_LISTED = regex.compile(r"[,、،/&]|\b(?:and|or|und|oder|y|e|o|et|ou|och|ja|sekä|और|و)\b|[和与及]")


@dataclass(frozen=True)
class Edit:
    """The range of the sentence that is rewritten, and what the right and the wrong answer have there."""

    change: str
    start: int
    end: int
    right: str
    wrong: str


class Changer:
    def __init__(self, claim: Claim, evidence: str, names: Names, rng: Random) -> None:
        self._text, self._language = claim.text, claim.source.language
        self._evidence, self._names, self._rng = evidence, names, rng
        self._grounds = " ".join(sentence.text for sentence in claim.grounds)
        self._stated = set(search_terms(self._grounds))
        self._asked = set(search_terms(claim.source.question))
        self._nearby = sorted({int(term) for term in terms(evidence) if regex.fullmatch("[0-9]{1,12}", term)})
        self._found = names.find(claim.text, self._language)

    def edits(self) -> list[Edit]:
        dates = list(self._dates())
        others = [*self._numbers(), *self._units(), *self._listed_words()]
        outside = [edit for edit in others if all(edit.end <= d.start or d.end <= edit.start for d in dates)]
        return [*dates, *outside, *self._renamed(), *self._roles(), *self._opposites()]

    def _is_open(self, start: int, end: int) -> bool:
        """Stated by the grounds, not given by the question, and said only once."""
        fact = self._text[start:end]
        found = set(search_terms(fact))
        return found <= self._stated and not found <= self._asked and self._text.count(fact) == 1

    def _in_name(self, match: regex.Match[str]) -> bool:
        return any(name.start <= match.start() < name.end for name in self._found)

    def _edit(self, change: str, match: regex.Match[str], right: str, wrong: str) -> Edit:
        return Edit(change, match.start(), match.end(), right, mark_difference(right, wrong))

    def _dates(self) -> Iterator[Edit]:
        language = self._language
        parts = {"d": r"(?P<d>\d\d?)", "m": r"(?P<m>\d\d?)", "y": r"(?P<y>[12]\d{3})"}
        pattern = language.dates[0].replace(".", r"\.").format(**parts, month=r"(?P<month>\L<months>)")
        for match in regex.finditer(
            r"(?<!\d)" + pattern, self._text, months=language.months, ignore_unused=True
        ):
            month = int(match["m"]) if "m" in match.groupdict() else language.months.index(match["month"]) + 1
            try:
                day = date(int(match["y"]), month, int(match["d"]))
            except ValueError:
                continue
            if {str(day.year), str(day.day)} <= self._stated - self._asked:
                style = self._rng.choice(language.dates[:1] * 3 + language.dates)
                days = (day, other_date(day, self._nearby, self._rng))
                yield self._edit("date", match, *(write_date(each, style, language) for each in days))

    def _numbers(self) -> Iterator[Edit]:
        for match in _NUMBER.finditer(self._text):
            if not self._is_open(*match.span()) or self._in_name(match):
                continue
            written, before, after = match[0], self._text[: match.start()], self._text[match.end() :]
            if decimal := regex.fullmatch(r"(\d+)([.,]\d\d?)", written):
                whole = other_number(int(decimal[1]) + 1, [], self._rng) - 1
                if self._is_possible(whole, after):
                    yield self._edit("number", match, written, f"{whole}{decimal[2]}")
                continue
            value = int(regex.sub(r"\D", "", written))
            if value < 2 or written[0] == "0":
                continue
            year = written.isdigit() and is_year(value)
            other = other_number(value, self._nearby, self._rng, year)
            bounded = any(self._language.find([word], before[-14:]) for word in self._language.bounds)
            # "More than 40" stays true with a smaller number, and "about 400" with a near one.
            if bounded and not year:
                other = value * self._rng.choice((2, 3, 5))
            if not self._is_possible(other, after):
                continue
            free = not year and not bounded and regex.match(r" \p{Ll}{4}|[个名位座部次]", after)
            if free and not self._language.find(self._language.months, after[:14]):
                yield self._edit("number", match, *write_both(value, other, self._language, self._rng))
            else:
                separator = regex.search(r"\D", written)
                wrong = f"{other:,}".replace(",", separator[0] if separator else "")
                yield self._edit("date" if year else "number", match, written, wrong)

    def _is_possible(self, value: int, after: str) -> bool:
        """A value that is absurd or repeats its neighbour would be spotted without the evidence."""
        is_day = after.startswith("日") or self._language.find(self._language.months, after[:16])
        highest = 99 if regex.match(r"\s?%", after) else 28 if is_day else 12 if after[:1] == "月" else value
        return value <= highest and str(value) not in terms(self._text)

    def _units(self) -> Iterator[Edit]:
        for larger, (smaller, _) in CONVERSIONS.items():
            for match in regex.finditer(rf"(?<=\d ?)(?:{smaller}|{larger})\b(?!/)", self._text):
                if self._is_open(*match.span()):
                    yield self._edit("unit", match, match[0], larger if match[0] == smaller else smaller)
        for group in (self._language.durations, *(group.split("/") for group in self._language.units)):
            for match in self._language.find(group, self._text):
                counted = regex.search(r"(?<!\d)\d{1,3} ?$", self._text[: match.start()])
                if counted and self._is_open(*match.span()):
                    wrong = self._rng.choice([unit for unit in group if unit != match[0]])
                    yield Edit("unit", *match.span(), match[0], mark(wrong))

    def _listed_words(self) -> Iterator[Edit]:
        language = self._language
        for change, words in (
            ("date", language.months),
            ("date", language.weekdays),
            ("number", language.numbers),
        ):
            for match in language.find(words, self._text) if language.space else ():
                if self._is_open(*match.span()) and not self._in_name(match):
                    wrong = self._rng.choice([word for word in words if word != match[0]])
                    yield Edit(change, *match.span(), match[0], mark(wrong))

    def _open_names(self) -> list[Name]:
        return [name for name in self._found if name.kind and self._is_open(name.start, name.end)]

    def _renamed(self) -> Iterator[Edit]:
        taken = set(search_terms(self._text)) | self._asked
        # Another name from the grounds may well be true too: a second member, or the region around a town.
        taken |= self._stated
        in_evidence = self._names.find(self._evidence, self._language)
        for name in self._open_names():
            near, far = (
                [other for other in pool if not taken & set(search_terms(other))]
                for pool in (
                    [
                        other.text
                        for other in in_evidence
                        if other.kind == name.kind and other.text[:3] not in self._text
                    ],
                    self._names.like(name, self._language),
                )
            )
            if pool := (near if near and self._rng.random() < 0.8 else far):
                yield Edit("name", name.start, name.end, name.text, mark(self._rng.choice(pool)))

    def _roles(self) -> Iterator[Edit]:
        named = sorted((name for name in self._found if name.kind), key=lambda name: name.start)
        for first, second in pairwise(named):
            between = self._text[first.end : second.start]
            distinct = not set(search_terms(first.text)) & set(search_terms(second.text))
            if (
                first.kind == second.kind == "person"
                and distinct
                and len(between) > 8
                and not _LISTED.search(between)
                and self._is_open(second.start, second.end)
            ):
                right = self._text[first.start : second.end]
                yield Edit(
                    "role", first.start, second.end, right, mark(second.text) + between + mark(first.text)
                )

    def _opposites(self) -> Iterator[Edit]:
        language = self._language
        for change, listed in (("negation", language.negations), ("antonym", language.antonyms)):
            pairs = [entry.split("/") for entry in listed]
            opposite = {word: pair[1 - at] for pair in pairs for at, word in enumerate(pair)}
            for match in language.find(list(opposite), self._text)[: 1 if change == "negation" else None]:
                wrong = opposite[match[0]]
                if self._in_name(match) or language.find([wrong], self._grounds):
                    continue
                if self._is_open(*match.span()) if change == "antonym" else self._states_around(match):
                    yield self._edit(change, match, match[0], wrong)

    def _states_around(self, match: regex.Match[str]) -> bool:
        after = search_terms(self._text[match.end() :])[:4] or search_terms(self._text[: match.start()])[-4:]
        return set(after) <= self._stated and not set(after) <= self._asked

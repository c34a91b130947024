"""Facts that know what a table's header or a JSON key says of the values under it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from halluspan.text.lexicon import Lexicon, Meaning
from halluspan.text.values import Value
from halluspan.values.facts import BELOW_ZERO, Facts, in_name
from halluspan.values.statement import Statement, read_statement

_PER = regex.compile(r"(?i)/|\b(?:per|pro|par|por|je|al|an?)\b")
_NO_UNITS = ("numbers", "magnitudes", "months", "weekdays")
# Too short to be units in running text.
_KEY_UNITS = {
    "s": Meaning("time", 1),
    "ms": Meaning("time", 1e-3),
    "h": Meaning("time", 3600),
    "c": Meaning("celsius", 1),
    "f": Meaning("fahrenheit", 1),
    "bytes": Meaning("data", 1),
}
_SHORT_NAMES = {
    "months": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
    "weekdays": "Mon Tue Wed Thu Fri Sat Sun",
}
_SHORT_WORD = regex.compile(r"\b\p{L}{1,5}\b")
_PLURAL = regex.compile(r"(?:\p{L}{3}s|\bms)\W*$")
_CLAUSE_CHARS = 80
_CLAUSE_END = regex.compile(r"[、，；;]|\b(?:and|und|et|y|e)\b")
# The "m" of "revenue m eur" or "Revenue (€m)".
_MILLIONS = regex.compile(r"(?i)\b(?:m|mm|mn|mio)\W{1,2}(?:\p{L}{3}\b|\p{Sc})|\p{Sc}\s?m")
_SCALE_SIGNS = regex.compile(
    r"(?i)(?<!\d[\s.,'’]?)000|\p{Sc}\s?m\b|\bm\s?\p{Sc}|\bm [a-z]{3}:|\b(?:pct|pence|bps?)\b"
)
# A minus that the reader of values passes over: a dash, or one after a letter of an unspaced script.
_OTHER_MINUS = regex.compile(r"(?:(?<![\d\s]\s?)–|(?<=[^\d\s]\s|^)–|(?<=[\u0e00-\uffff])-|(?<!\d)-[*_`]+)$")


class Figure(NamedTuple):
    """A number of the evidence, its unit's place among these, and its key if it is alone in a cell."""

    value: Value
    row: int
    key: str | None


@lru_cache(maxsize=4096)
def unit_of_key(key: str, lexicon: Lexicon) -> Meaning | None:
    """The last word of "disk gib" or "Weight (kg)". A rate's is not its unit."""
    *before, last = ["", *(token[0] for token in lexicon.tokens.finditer(key.rstrip(" )]）")))]
    meaning = lexicon.meaning(last) or (_KEY_UNITS.get(last) if len(before) > 1 else None)
    is_scaled = _MILLIONS.search(key) or any(
        (each := lexicon.meaning(word)) and each.kind == "magnitudes" for word in before
    )
    return None if not meaning or meaning.kind in _NO_UNITS or is_scaled or _PER.search(key) else meaning


@lru_cache(maxsize=1024)
def names_a_scale(text: str, lexicon: Lexicon) -> bool:
    """As "in thousands", "price cents", "€m" and "(£000)" do. A number's own "million" is part of it."""
    tokens = list(lexicon.tokens.finditer(text))
    words = (
        token[0]
        for before, token in zip([None, *tokens], tokens, strict=False)
        if not (token.lastgroup or (before and before.lastgroup))
    )
    meanings = (lexicon.meaning(word) or lexicon.meaning(word.rstrip("s")) for word in words)
    return bool(_SCALE_SIGNS.search(text)) or any(each and each.kind == "magnitudes" for each in meanings)


class KeyedFacts(Facts):
    @cached_property
    def figures(self) -> list[Figure]:
        figures = []
        for row, (unit, statement) in enumerate(zip(self.units, self.statements, strict=True)):
            parts = [(cell.key, read_statement(cell.text, self.lexicon)) for cell in unit.cells]
            for key, part in parts or [("", statement)]:
                numbers = [value for value in part.numbers if not in_name(part, value)]
                if key and len(numbers) == 1:
                    meaning = None if numbers[0].dimension else unit_of_key(key, self.lexicon)
                    named = {"dimension": meaning.kind, "size": meaning.size} if meaning else {}
                    figures.append(Figure(replace(numbers[0], **named), row, key))  # type: ignore[arg-type]
                else:
                    figures += (Figure(value, row, None) for value in numbers)
        return figures

    @cached_property
    def columns(self) -> dict[str, list[Value]]:
        columns = defaultdict(list)
        for value, _, key in self.figures:
            if key:
                columns[key].append(value)
        return {key: values for key, values in columns.items() if len(values) > 1}

    @cached_property
    def counts(self) -> set[int]:
        """Of the rows, of those that agree in a column, and of the items in a cell."""
        cells = [cell for unit in self.units for cell in unit.cells]
        counted = Counter(cell.key for cell in cells) + Counter(cell[:2] for cell in cells)
        return {*counted.values(), *(cell.text.count(", ") + 1 for cell in cells)}

    @cached_property
    def _short_words(self) -> set[str]:
        return {word for unit in self.units for word in _SHORT_WORD.findall(unit.text)}

    def _says_minus(self, claim: Statement, value: Value) -> bool:
        """In its own clause, since the next may give another temperature."""
        before, after = claim.text[: value.place[0]][-_CLAUSE_CHARS:], claim.text[value.place[1] :]
        clause = _CLAUSE_END.split(before)[-1] + _CLAUSE_END.split(after[:_CLAUSE_CHARS])[0]
        return bool(BELOW_ZERO.search(clause) or _OTHER_MINUS.search(before))

    def _rivals(self, value: Value) -> Iterable[Value]:
        """A key's unit counts only against its like, since "rent month: 900" is no time.

        A time may be a rate's or a name's, as in "hours week" or "age min", so the bare number stays too.
        """
        keyed = {
            v: key for v, _, key in self.figures if key and value.dimension and v.dimension == value.dimension
        }
        taken = {v.written for v, key in keyed.items() if v.dimension != "time" or _PLURAL.search(key)}
        taken -= {v.written for v, *_ in self.figures if v.dimension != value.dimension}
        return [*keyed, *(fact for fact in self.numbers if fact.dimension or fact.written not in taken)]

    def _known_versions(self, version: str) -> set[str]:
        """Versions of three parts are held against each other apart, where a date can be told from them."""
        return {each for each in self.versions if each.count(".") < 2 or each == version}

    def of_name(self, claim: Statement, name: Value) -> str | None:
        """Tables shorten months and weekdays: Feb, Mi, 火."""
        word = claim.text[slice(*name.place)]
        starts = {word[:size].capitalize() for size in (2, 3, 4)} | ({word[0]} if "曜" in word else set())
        starts |= {word[:3].lower()} if not word.isascii() else set()
        is_short = (starts | {_SHORT_NAMES[name.kind].split()[int(name.amount) - 1]}) & self._short_words
        return super().of_name(claim, name) or ("rounded" if is_short else None)

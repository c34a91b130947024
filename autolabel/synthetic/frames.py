"""Pairs from frames.toml: the evidence states a fact in one wording, and the answer in another."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import regex

from autolabel.synthetic.language import Language, languages
from autolabel.synthetic.names import Names
from autolabel.synthetic.pair import Pair, mark, mark_difference, mark_sentence, unmarked
from autolabel.synthetic.slots import DATE_KINDS, NAME_KINDS, Slots, kind_of
from autolabel.synthetic.sources import Source

PLAIN, NEGATED, OPPOSITE = range(3)
SLOT = regex.compile(r"\{(\w+)\}")
_CHOICE = regex.compile(r"<([^<>]*)>")
_CHANGE_WEIGHTS = {
    "number": 3,
    "date": 2,
    "name": 2,
    "unit": 4,
    "negation": 1.3,
    "role": 4,
    "antonym": 2.5,
    "added": 0.9,
}


@cache
def frames() -> dict[str, dict[str, list[str]]]:
    """Wordings by frame and language; the language `json` is a tool's flattened reply."""
    return tomllib.loads(Path(__file__).with_name("frames.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Fact:
    frame: str
    values: dict[str, Any]
    sense: int = PLAIN


def _has_sense(wording: str, sense: int) -> bool:
    choices = [match[1].split("|") for match in _CHOICE.finditer(wording)]
    return sense == PLAIN or any(len(forms) > sense and forms[sense] for forms in choices)


def _in_sense(wording: str, sense: int, instead_of: int | None = None) -> str:
    """Resolve each `<plain|negated|opposite>`, and mark what differs from the sense `instead_of`."""

    def resolve(match: regex.Match[str]) -> str:
        forms = [*match[1].split("|"), "", ""]
        new, old = (
            forms[each] or forms[PLAIN] for each in (sense, sense if instead_of is None else instead_of)
        )
        return new if new == old else mark_difference(old, new)

    return _CHOICE.sub(resolve, wording)


def _matches(frame: str, code: str, evidence_code: str) -> list[tuple[str, str]]:
    """Each wording with each other one that says at least as much."""
    return [
        (wording, ground)
        for wording in frames()[frame][code]
        for ground in frames()[frame][evidence_code]
        if wording != ground and set(SLOT.findall(wording)) <= set(SLOT.findall(ground))
    ]


def _fill(wording: str, written: dict[str, str]) -> str:
    return SLOT.sub(lambda match: written[match[1]], wording)


def _change_of(slot: str) -> str:
    return "name" if kind_of(slot) in NAME_KINDS else "date" if kind_of(slot) in DATE_KINDS else "number"


class FramePair:
    """Makes one pair."""

    def __init__(self, source: Source, names: Names, rng: Random) -> None:
        self._source, self._language, self._rng = source, source.language, rng
        self._slots = Slots(source, names, rng)

    def make(self) -> Pair:
        rng, code = self._rng, self._language.code
        frame = rng.choice([name for name, wordings in frames().items() if code in wordings])
        evidence_code, support = self._evidence_language(frame)
        matches = _matches(frame, code, evidence_code)
        if not matches:
            evidence_code, support, matches = code, "frame", _matches(frame, code, code)
        wording, ground = rng.choice(matches)
        senses = [
            sense
            for sense in (PLAIN, NEGATED, OPPOSITE)
            if _has_sense(wording, sense) and _has_sense(ground, sense)
        ]
        options = self._options(wording, senses)
        [change] = rng.choices(list(options), [_CHANGE_WEIGHTS[name] for name in options])
        if change == "negation":
            sense = NEGATED if NEGATED in senses and rng.random() < 0.6 else PLAIN
        else:
            sense = OPPOSITE if OPPOSITE in senses and rng.random() < 0.4 else PLAIN
        fact = replace(self._fact(frame), sense=sense)
        others = self._distractors(fact, evidence_code, at_least=2 * (change == "added"))
        right, wrong, rumour = self._answers(fact, wording, change, rng.choice(options[change]), others)
        right, wrong = self._lengthened(right, wrong, change, [fact, *others])
        question, opener = self._question(fact, wording, wrong, rumour)
        evidence = self._evidence(self._say(fact, evidence_code, ground), others, evidence_code)
        return Pair(
            opener + right, opener + wrong, change, support, evidence, question, self._source.question
        )

    def _evidence_language(self, frame: str) -> tuple[str, str]:
        draw, code = self._rng.random(), self._language.code
        if draw < 0.11 and "json" in frames()[frame]:
            return "json", "frame-json"
        if draw > 0.75:
            others = [other for other in frames()[frame] if other not in (code, "json")]
            return self._rng.choice(others + ["en"] * (3 * (code != "en"))), "frame-translated"
        return code, "frame"

    def _options(self, wording: str, senses: list[int]) -> dict[str, list[str]]:
        """The slots that each kind of change can act on."""
        options: dict[str, list[str]] = {"added": [""]}
        slots = SLOT.findall(wording)
        for slot in slots:
            options.setdefault(_change_of(slot), []).append(slot)
            if kind_of(slot) in ("span", "far", "mass", "dose", "money"):
                options.setdefault("unit", []).append(slot)
            if slot in NAME_KINDS and f"{slot}2" in slots:
                options.setdefault("role", []).append(slot)
        for change, sense in (("negation", NEGATED), ("antonym", OPPOSITE)):
            if _has_sense(wording, sense):
                options[change] = [""]
        return options

    def _fact(self, frame: str) -> Fact:
        slots = dict.fromkeys(SLOT.findall(" ".join(frames()[frame]["en"])))
        return Fact(frame, {slot: self._slots.draw(kind_of(slot)) for slot in slots})

    def _distractors(self, fact: Fact, code: str, at_least: int) -> list[Fact]:
        """Other frames, and often the same one about somebody else."""
        rng = self._rng
        usable = [name for name, wordings in frames().items() if code in wordings and name != fact.frame]
        chosen = rng.sample(usable, max(at_least, rng.choice((0, 1, 2, 2, 3, 4))))
        subjects = {"person", "firm", "id", "city"} & set(fact.values)
        return [self._fact(name) for name in chosen + [fact.frame] * (bool(subjects) and rng.random() < 0.55)]

    def _say(self, fact: Fact, code: str, wording: str = "") -> str:
        language: Language = languages()["en" if code == "json" else code]
        wordings = frames()[fact.frame][code]
        wording = wording or self._rng.choice(
            [each for each in wordings if set(SLOT.findall(each)) == set(fact.values)] or wordings
        )
        written = {
            slot: self._slots.write_exact(kind_of(slot), v, language) for slot, v in fact.values.items()
        }
        return _fill(_in_sense(wording, fact.sense), written)

    def _answers(
        self, fact: Fact, wording: str, change: str, changed: str, others: list[Fact]
    ) -> tuple[str, str, str]:
        """The right answer, the wrong one, and perhaps a second wrong one for a question to ask about."""
        slots, language = self._slots, self._language
        right = {
            slot: slots.write(kind_of(slot), [value], language)[0] for slot, value in fact.values.items()
        }
        wrong, sense, rumour = dict(right), fact.sense, ""
        plain = _in_sense(wording, fact.sense)
        if change == "role":
            wrong[changed], wrong[f"{changed}2"] = mark(right[f"{changed}2"]), mark(right[changed])
        elif change in ("negation", "antonym"):
            sense = PLAIN if fact.sense != PLAIN else NEGATED if change == "negation" else OPPOSITE
        elif change != "added":
            kind, value = kind_of(changed), fact.values[changed]
            nearby = [v for other in others for slot, v in other.values.items() if kind_of(slot) == kind]
            other = slots.other_unit(kind, value) if change == "unit" else slots.other(kind, value, nearby)
            old, new = slots.write(kind, [value, other], language)
            wrong = right | {changed: mark(new) if change == "name" else mark_difference(old, new)}
            third = slots.other(kind, value, [])
            if third != other:
                rumour = _fill(plain, right | {changed: slots.write_exact(kind, third, language)})
            right[changed] = mark(old)
        return _fill(plain, right), _fill(_in_sense(wording, sense, fact.sense), wrong), rumour

    def _lengthened(self, right: str, wrong: str, change: str, facts: list[Fact]) -> tuple[str, str]:
        """A second sentence. The right answer gets one too, so that length does not give `added` away."""
        own, space = self._language.code, self._language.space
        sayable = [fact for fact in facts[1:] if own in frames()[fact.frame]]
        more = self._say(self._rng.choice(sayable), own) if sayable else ""
        if change == "added":
            told = {fact.frame for fact in facts}
            absent = self._fact(
                self._rng.choice([n for n, w in frames().items() if own in w and n not in told])
            )
            return (right + space + more).strip(), right + space + mark_sentence(self._say(absent, own))
        if not more or self._rng.random() > 0.2:
            return right, wrong
        if self._rng.random() < 0.5:
            return more + space + right, more + space + wrong
        return right + space + more, wrong + space + more

    def _question(self, fact: Fact, wording: str, wrong: str, rumour: str) -> tuple[str, str]:
        """A question that does not give the changed fact, and the "Yes" or "No" that it calls for."""
        rng, language = self._rng, self._language
        if rumour and rng.random() < 0.12:
            return language.no[0].format(rumour), language.no[1] + language.space
        named = [slot for slot in SLOT.findall(wording) if kind_of(slot) in NAME_KINDS]
        subjects = [self._slots.write_exact(kind_of(slot), fact.values[slot], language) for slot in named]
        subjects = [name for name in subjects if name in unmarked(wrong) and mark(name) not in wrong]
        if subjects and rng.random() < 0.12:
            return language.yes[0].format(subjects[0]), language.yes[1] + language.space
        question = rng.choice([each for each in language.questions if subjects or "{}" not in each])
        return question.format(*subjects[:1]), ""

    def _evidence(self, ground: str, others: list[Fact], code: str) -> tuple[str, ...]:
        rng = self._rng
        sentences = [ground, *(self._say(other, code) for other in others)]
        rng.shuffle(sentences)
        joint = "\n" if code == "json" else languages()[code].space
        found = sentences if rng.random() < 0.35 else [joint.join(sentences)]
        prose = [sentence.raw for sentence in self._source.reply if 40 < len(sentence.raw) < 250]
        if prose and rng.random() < 0.4:
            found.insert(rng.randint(0, len(found)), " ".join(prose[:2]))
        return tuple(found)

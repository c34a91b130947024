"""Each claim beside the facts that it is held against, and the statuses that need no arithmetic."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from halluspan.doc import Doc, Unit
from halluspan.evidence.context import ContextChooser
from halluspan.interruption import checkpoint
from halluspan.text.lexicon import Lexicon
from halluspan.text.spans import Range, pool
from halluspan.text.values import Value
from halluspan.values.facts import STATUSES, Facts
from halluspan.values.statement import Statement, read_statement

_CONTEXT_TOKENS = 1600
_QUESTION_CHARS = 2000
_BEST_UNITS = 3
Read = TypeVar("Read", bound=Facts, covariant=True)
Placed = tuple[Range, str]


def _settled(in_best: str | None, in_around: str | None, in_question: str | None) -> str:
    if in_best == "stated":
        return in_best
    if in_around == "stated":
        return "elsewhere"
    return in_around or ("asked" if in_question == "stated" else "absent")


def whole(value: Value) -> Range:
    return value.place[0], (value.scale or value.place)[1]


class Setting(NamedTuple, Generic[Read]):
    """The claim that begins at `start`, its `best` units, those `around` them, and the question."""

    start: int
    claim: Statement
    best: Read
    around: Read
    asked: Read

    def _status_of(self, value: Value) -> str:
        return _settled(*(facts.of_number(self.claim, value) for facts in self[2:]))

    def numbers(self) -> Iterator[tuple[Value, str]]:
        """Each of the claim's numbers, in the evidence's scale if that suits it better, and its status."""
        for value in self.claim.numbers:
            status = self._status_of(value)
            if status in ("absent", "rounded") and (scaled := self.around.in_own_scale(value)) != value:
                in_scale = self._status_of(scaled)
                if STATUSES.index(in_scale) <= STATUSES.index(status):
                    value, status = scaled, in_scale
            yield value, status

    def names_and_times(self) -> Iterator[Placed]:
        for name in self.claim.names:
            yield name.place, _settled(*(facts.of_name(self.claim, name) for facts in self[2:]))
        for time in self.claim.times:
            yield time.place, _settled(*(facts.of_time(time.minutes, time.either_half) for facts in self[2:]))

    def conflicts(self) -> Iterator[Placed]:
        """A day and month exchanged, or hours that a timetable denies."""
        borne_out = {day.place for day in self.claim.days if day[1:] in self.around.days}
        for place, month, day in self.claim.days:
            if place not in borne_out and (day, month) in self.around.days:
                yield place, "conflict"
        yield from ((place, "conflict") for place in self.around.timetable.conflicts(self.claim))


def settings(doc: Doc, lexicon: Lexicon, read: type[Read]) -> Iterator[Setting[Read]]:
    evidence = doc.evidence
    if not isinstance(evidence, ContextChooser):
        return
    letters = list(doc.text)
    for start, end in doc.segments.numbering:
        letters[start:end] = " " * (end - start)
    asked = read([Unit(doc.record.question[-_QUESTION_CHARS:], None)], lexicon)
    facts: dict[tuple[int, ...], Read] = {}
    for claim, selection in zip(doc.claims, doc.selections, strict=True):
        checkpoint()
        stated = read_statement("".join(letters[claim.start : claim.end]), lexicon)
        if not (stated.numbers or stated.names or stated.times):
            continue
        best, around = (
            tuple(selection.units[:_BEST_UNITS]),
            tuple(evidence.context([selection], _CONTEXT_TOKENS)),
        )
        facts |= {
            units: read([evidence.units[at] for at in units], lexicon)
            for units in {best, around} - facts.keys()
        }
        yield Setting(claim.start, stated, facts[best], facts[around], asked)


def by_word(doc: Doc, claims: Iterable[tuple[int, Iterable[Placed]]]) -> dict[str, np.ndarray]:
    """Whether each word is part of a value with each of STATUSES. A place's last status holds."""
    if not isinstance(doc.evidence, ContextChooser):
        return {status: np.full(len(doc.words), np.nan) for status in STATUSES}
    numbers = np.zeros(len(doc.text), int)
    for offset, placed in claims:
        for (start, end), status in placed:
            numbers[offset + start : offset + end] = STATUSES.index(status) + 1
    of_word = pool(np.maximum, numbers, doc.words)
    return {status: (of_word == number).astype(float) for number, status in enumerate(STATUSES, 1)}

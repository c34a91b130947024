"""Each value of the answer against the values around its claim's evidence, and what follows from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import regex

from halluspan.components import component
from halluspan.doc import Doc, Unit
from halluspan.evidence.context import ContextChooser
from halluspan.interruption import checkpoint
from halluspan.text.lexicon import Lexicon, Meaning
from halluspan.text.spans import Range, pool
from halluspan.text.values import Value
from halluspan.values.arithmetic import Arithmetic, last_place
from halluspan.values.statement import Statement, read_statement
from halluspan.values.timetable import Timetable

# From best to worst. A value is `stated` by its claim's best units, or `elsewhere` around them.
STATUSES = ("stated", "elsewhere", "rounded", "derived", "maybe_derived", "asked", "absent", "conflict")
_CONTEXT_TOKENS = 1600
_QUESTION_CHARS = 2000
_BEST_UNITS = 3
_CONVERSION = 0.025
_ROUNDING = 0.06
_TEMPERATURES = ("celsius", "fahrenheit")
_BELOW_ZERO = regex.compile(
    r"(?i)minus|below|negati|unter|moins|menos|bajo|meno|sotto|мин|мороз|零下|氷点下|マイナス"
)
_POUND = {"mass": 453.592, "sterling": 1.0}


def is_year(value: Value) -> bool:
    return (
        value.place[1] - value.place[0] in (4, 10, 11)
        and 1000 <= value.amount <= 2100
        and value.amount % 1 == 0
        and (value.dimension in (None, "time"))
    )


def _base_amounts(claim: Value, fact: Value) -> tuple[float, float] | None:
    """Both in one unit, or None if their units cannot be compared."""
    dimensions = {claim.dimension, fact.dimension}
    if None in dimensions or (is_year(claim) and is_year(fact)):
        return claim.amount, fact.amount
    if dimensions == set(_TEMPERATURES):
        degrees = fact.amount * (fact.sign or 1)
        return claim.amount, abs(degrees * 1.8 + 32 if fact.dimension == "celsius" else (degrees - 32) / 1.8)
    if len(dimensions) == 1:
        return claim.amount * claim.size, fact.amount * fact.size
    if "pound" in dimensions and (size := _POUND.get(str((dimensions - {"pound"}).pop()))):
        one, other = (
            each.amount * (size if each.dimension == "pound" else each.size) for each in (claim, fact)
        )
        return one, other
    return None


def _compared(claim: Value, step: float, fact: Value, says_minus: bool) -> str | None:
    amounts = _base_amounts(claim, fact)
    converted = bool(claim.dimension and fact.dimension) and (claim.dimension, claim.size) != (
        fact.dimension,
        fact.size,
    )
    if amounts and math.isclose(*amounts, rel_tol=_CONVERSION if converted else 1e-12):
        lost_minus = (
            fact.sign < 0 <= claim.sign and claim.dimension in _TEMPERATURES and not (says_minus or converted)
        )
        return "conflict" if lost_minus or claim.sign * fact.sign < 0 else "stated"
    if (
        claim.dimension == "share"
        and not fact.dimension
        and fact.amount <= 1
        and abs(100 * fact.amount - claim.amount) <= step / 2
    ):
        return "stated" if fact.amount % 1 else None
    if amounts and not converted and not is_year(fact) and abs(claim.amount - fact.amount) < step - 1e-9:
        return (
            "rounded"
            if math.isclose(*amounts, rel_tol=_ROUNDING) or abs(claim.amount - fact.amount) <= 0.5
            else None
        )
    if claim.written == fact.written:
        return "conflict" if claim.dimension and fact.dimension else "rounded"
    short_year = (claim.may_be_short_year and is_year(fact) and fact.amount % 100 == claim.amount) or (
        fact.may_be_short_year and is_year(claim) and claim.amount % 100 == fact.amount
    )
    return "rounded" if short_year else None


def _are_rivals(one: str, other: str) -> bool:
    """Versions that would pass for each other if read as numbers: 3.1 and 3.10, or 16.1.2 and 16.2.1."""
    has_parts = one.count(".") == other.count(".") == 2
    return one.split(".")[0] == other.split(".")[0] if has_parts else one.rstrip("0") == other.rstrip("0")


def _in_name(statement: Statement, value: Value) -> bool:
    before = statement.text[value.place[0] - 1 : value.place[0]]
    return before.isascii() and before.isalpha()


class _Facts:
    """The values of some units of the evidence."""

    def __init__(self, units: Sequence[Unit], lexicon: Lexicon) -> None:
        self._units, self._lexicon = units, lexicon
        self.statements = [read_statement(unit.text, lexicon) for unit in units]
        self.numbers = [value for each in self.statements for value in each.numbers]
        # The 2 of "Q2" is a name.
        self.amounts = [v for each in self.statements for v in each.numbers if not _in_name(each, v)]
        self.names = {(value.kind, value.amount) for each in self.statements for value in each.names}
        self.names |= {("months", value.amount) for value in self.numbers if value.may_be_month}
        self.minutes = {time.minutes for each in self.statements for time in each.times}
        self.days = {day[1:] for each in self.statements for day in each.days}
        self.versions = {spelling for each in self.statements for spelling in each.versions.values()}

    @cached_property
    def timetable(self) -> Timetable:
        return Timetable(self.statements)

    @cached_property
    def _loose_words(self) -> set[Meaning]:
        """The meanings of the words that belong to no number before them."""
        return {
            meaning
            for each in self.statements
            for token in self._lexicon.tokens.finditer(each.text)
            if not token.lastgroup and (len(token[0]) > 1 or not token[0].isascii())
            if (meaning := self._lexicon.meaning(token[0]) or self._lexicon.meaning(token[0].rstrip("s")))
            if not any(v.scale and v.scale[0] <= token.start() < v.scale[1] for v in each.numbers)
        }

    def in_own_scale(self, value: Value) -> Value:
        """400,000 as the 400 of a table that is headed "in thousands"."""
        if value.amount < 1000 or is_year(value) or not any(unit.cells for unit in self._units):
            return value
        sizes = [size for kind, size, _ in self._loose_words if kind == "magnitudes" and size >= 1000]
        return replace(value, amount=value.amount / max(sizes, default=1))

    @cached_property
    def columns_and_counts(self) -> tuple[list[list[float]], list[int]]:
        columns = defaultdict(list)
        cells = [cell for unit in self._units for cell in unit.cells]
        for cell in cells:
            if len(numbers := read_statement(cell.text, self._lexicon).numbers) == 1:
                columns[cell.key].append(numbers[0].amount * (numbers[0].sign or 1))
        counts = [
            *Counter(cell.key for cell in cells).values(),
            *Counter(cell[:2] for cell in cells).values(),
        ]
        counts += [cell.text.count(", ") + 1 for cell in cells]
        return [column for column in columns.values() if len(column) > 1], counts

    def of_number(self, claim: Statement, value: Value) -> str | None:
        step, says_minus = _step(claim, value), bool(_BELOW_ZERO.search(claim.text))
        if (version := claim.versions.get(value.place[0])) and not value.dimension:
            if version in self.versions:
                return "stated"
            if any(_are_rivals(version, each) for each in self.versions):
                return "conflict"
        found = {_compared(value, step, fact, says_minus) for fact in self.numbers}
        if value.may_be_month and ("months", value.amount) in self.names:
            found.add("stated")
        if not value.dimension and {60 * value.amount, 60 * value.amount + 720} & self.minutes:
            found.add("rounded")
        if not any(found) and value.amount <= 12 and ("numbers", value.amount, True) in self._loose_words:
            found.add("rounded")
        return next((status for status in STATUSES if status in found), None)

    def of_time(self, minutes: int, either_half: bool) -> str | None:
        if minutes in self.minutes or (either_half and minutes + 720 in self.minutes):
            return "stated"
        hours = {minutes / 60, minutes / 60 - 12}
        return (
            "rounded"
            if minutes - 720 in self.minutes or any(v.amount in hours for v in self.numbers)
            else None
        )


def _step(claim: Statement, value: Value) -> float:
    return last_place(claim.text[slice(*value.place)], value) if value.kind == "digits" else 1.0


def _whole(value: Value) -> Range:
    return value.place[0], (value.scale or value.place)[1]


def _statuses(
    claim: Statement, best: _Facts, around: _Facts, asked: _Facts, earlier: list[Value]
) -> Iterator[tuple[Range, str]]:
    """A later status of a place replaces an earlier one. `earlier` gathers the answer's own sound numbers."""

    def settled(in_best: str | None, in_around: str | None, in_question: str | None) -> str:
        if in_best == "stated":
            return in_best
        return (
            "elsewhere"
            if in_around == "stated"
            else in_around or ("asked" if in_question == "stated" else "absent")
        )

    everywhere = (best, around, asked)

    def status_of(value: Value) -> str:
        return settled(*(facts.of_number(claim, value) for facts in everywhere))

    numbers, found = list(claim.numbers), list(map(status_of, claim.numbers))
    for at, value in enumerate(claim.numbers):
        if found[at] in ("absent", "rounded") and (scaled := around.in_own_scale(value)) != value:
            status = status_of(scaled)
            if STATUSES.index(status) <= STATUSES.index(found[at]):
                numbers[at], found[at] = scaled, status
    sound = [
        value
        for value, status in zip(numbers, found, strict=True)
        if status not in ("absent", "conflict") and not _in_name(claim, value)
    ]
    arithmetic = None
    for value, status in zip(numbers, found, strict=True):
        if status in ("absent", "conflict") and not (status == "conflict" and not value.scale):
            known = chain(sound, earlier[:-5:-1], best.amounts, asked.amounts, around.amounts[:40])
            operands = list(
                {
                    (each.amount, each.dimension): each
                    for each in known
                    if is_year(each) == is_year(value) or each.amount < 200 or value.dimension == "time"
                }.values()
            )
            arithmetic = arithmetic or Arithmetic(operands, *around.columns_and_counts)
            if (result := arithmetic.follows(value, _step(claim, value))) and (
                status == "absent" or result == "derived"
            ):
                status, arithmetic = result, None
                sound.insert(0, value)
        yield _whole(value), status
    earlier += sound
    for name in claim.names:
        yield (
            name.place,
            settled(*("stated" if (name.kind, name.amount) in facts.names else None for facts in everywhere)),
        )
    for time in claim.times:
        yield time.place, settled(*(facts.of_time(time.minutes, time.either_half) for facts in everywhere))
    borne_out = {day.place for day in claim.days if day[1:] in around.days}
    for place, month, day in claim.days:
        if place not in borne_out and (day, month) in around.days:
            yield place, "conflict"
    yield from ((place, "conflict") for place in around.timetable.conflicts(claim))


@component("value_reader", "values.v2")
def value_signals(doc: Doc, lexicon: Lexicon) -> dict[str, np.ndarray]:
    """Whether each word is part of a value with each of STATUSES."""
    evidence = doc.evidence
    if not isinstance(evidence, ContextChooser):
        return {status: np.full(len(doc.words), np.nan) for status in STATUSES}
    letters = list(doc.text)
    for start, end in doc.segments.numbering:
        letters[start:end] = " " * (end - start)
    asked = _Facts([Unit(doc.record.question[-_QUESTION_CHARS:], None)], lexicon)
    facts: dict[tuple[int, ...], _Facts] = {}
    numbers, earlier = np.zeros(len(letters), int), list[Value]()
    for claim, selection in zip(doc.claims, doc.selections, strict=True):
        checkpoint()
        stated = read_statement("".join(letters[claim.start : claim.end]), lexicon)
        best, around = (
            tuple(selection.units[:_BEST_UNITS]),
            tuple(evidence.context([selection], _CONTEXT_TOKENS)),
        )
        facts |= {
            units: _Facts([evidence.units[at] for at in units], lexicon)
            for units in {best, around} - facts.keys()
        }
        for (start, end), status in _statuses(stated, facts[best], facts[around], asked, earlier):
            numbers[claim.start + start : claim.start + end] = STATUSES.index(status) + 1
    of_word = pool(np.maximum, numbers, doc.words)
    return {status: (of_word == number).astype(float) for number, status in enumerate(STATUSES, 1)}

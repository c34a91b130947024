"""Whether some units of the evidence state a value, in any spelling or unit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import regex

from halluspan.doc import Unit
from halluspan.text.lexicon import Lexicon, Meaning
from halluspan.text.values import Value
from halluspan.values.statement import Statement, read_statement, step_of
from halluspan.values.timetable import Timetable

# From best to worst. A value is `stated` by its claim's best units, or `elsewhere` around them.
STATUSES = ("stated", "elsewhere", "rounded", "derived", "maybe_derived", "asked", "absent", "conflict")
_CONVERSION = 0.025
_ROUNDING = 0.06
TEMPERATURES = ("celsius", "fahrenheit")
BELOW_ZERO = regex.compile(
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
    if dimensions == set(TEMPERATURES):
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


def compared(claim: Value, step: float, fact: Value, says_minus: bool) -> str | None:
    amounts = _base_amounts(claim, fact)
    converted = bool(claim.dimension and fact.dimension) and (claim.dimension, claim.size) != (
        fact.dimension,
        fact.size,
    )
    if amounts and math.isclose(*amounts, rel_tol=_CONVERSION if converted else 1e-12):
        lost_minus = (
            fact.sign < 0 <= claim.sign and claim.dimension in TEMPERATURES and not (says_minus or converted)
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


def in_name(statement: Statement, value: Value) -> bool:
    before = statement.text[value.place[0] - 1 : value.place[0]]
    return before.isascii() and before.isalpha()


class Facts:
    """The values of some units of the evidence."""

    def __init__(self, units: Sequence[Unit], lexicon: Lexicon) -> None:
        self.units, self.lexicon = units, lexicon
        self.statements = [read_statement(unit.text, lexicon) for unit in units]
        self.numbers = [value for each in self.statements for value in each.numbers]
        # The 2 of "Q2" is a name.
        self.amounts = [v for each in self.statements for v in each.numbers if not in_name(each, v)]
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
            for token in self.lexicon.tokens.finditer(each.text)
            if not token.lastgroup and (len(token[0]) > 1 or not token[0].isascii())
            if (meaning := self.lexicon.meaning(token[0]) or self.lexicon.meaning(token[0].rstrip("s")))
            if not any(v.scale and v.scale[0] <= token.start() < v.scale[1] for v in each.numbers)
        }

    @cached_property
    def _scales(self) -> list[float]:
        return [size for kind, size, _ in self._loose_words if kind == "magnitudes" and size >= 1000]

    @cached_property
    def _has_table(self) -> bool:
        return any(unit.cells for unit in self.units)

    def in_own_scale(self, value: Value) -> Value:
        """400,000 as the 400 of a table that is headed "in thousands"."""
        if value.amount < 1000 or is_year(value) or not self._has_table:
            return value
        return replace(value, amount=value.amount / max(self._scales, default=1))

    def _says_minus(self, claim: Statement, value: Value) -> bool:
        return bool(BELOW_ZERO.search(claim.text))

    def _rivals(self, value: Value) -> Iterable[Value]:
        return self.numbers

    def _known_versions(self, version: str) -> set[str]:
        return self.versions

    def of_name(self, claim: Statement, name: Value) -> str | None:
        return "stated" if (name.kind, name.amount) in self.names else None

    def of_number(self, claim: Statement, value: Value) -> str | None:
        step, says_minus = step_of(claim, value), self._says_minus(claim, value)
        if (version := claim.versions.get(value.place[0])) and not value.dimension:
            if version in self.versions:
                return "stated"
            if any(_are_rivals(version, each) for each in self._known_versions(version)):
                return "conflict"
        found = {compared(value, step, fact, says_minus) for fact in self._rivals(value)}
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

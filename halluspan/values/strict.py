"""Facts among which a number that stands for something else excuses no wrong value."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import regex

from halluspan.text.values import Value
from halluspan.values.codes import find_codes
from halluspan.values.facts import is_year
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import whole
from halluspan.values.statement import Statement

_CURRENCIES = frozenset({
    "euro", "dollar", "sterling", "yen_or_yuan", "rupee", "crown", "franc", "rouble", "real", "zloty", "lira",
    "won",
})  # fmt: skip
_FREE = regex.compile(
    r"(?i)\b(?:free|no (?:charge|cost|fee)|waived|kostenlos|gr[aá]tis|gratuit\w*)\b|免费|無料"
)
_DOTTED_TIME = regex.compile(r"(\d\d?)\.([0-5]\d)")
# The 4 of "4B" or "Section 4.2".
_LABEL = regex.compile(r"(?<=(?:§|\b(?i:section|clause|article|chapter|page|step)) ?)\d|\d+\p{Lu}\b")
_HALF_DAY = 720
_BINARY = 1.024


class StrictFacts(KeyedFacts):
    @cached_property
    def _bystanders(self) -> set[Value]:
        """Days of the month, and the digits of codes and labels."""
        return {
            value
            for each in self.statements
            for places in [[day.place for day in each.days] + [place for place, _ in find_codes(each.text)]]
            for value in each.numbers
            if not value.dimension
            and (_LABEL.match(each.text, value.place[0]) or any(a <= value.place[0] < b for a, b in places))
        }

    @cached_property
    def _currencies(self) -> set[str]:
        """Those that a cell names alone, as under the key "currency"."""
        meanings = (
            self.lexicon.meaning(cell.text) for unit in self.units for cell in unit.cells if cell.text
        )
        return {meaning.kind for meaning in meanings if meaning and meaning.kind in _CURRENCIES}

    def _in_binary(self, value: Value) -> Iterator[Value]:
        """A kilobyte may be 1,024 bytes."""
        for fact, *_ in self.figures if value.dimension == "data" else ():
            if fact.dimension == "data" and fact.size != value.size:
                yield replace(fact, amount=fact.amount * _BINARY ** math.log(fact.size / value.size, 1000))

    def _rivals(self, value: Value) -> Iterable[Value]:
        """Beside "10 micrograms", the bare 10 of "1 in 10" does not bear out "10 mg"."""
        rivals = list(super()._rivals(value))
        if not value.dimension or is_year(value):
            return rivals
        in_cells = {fact.written for fact, _, key in self.figures if key}
        # The 2 of "1/2 cup" may be a month, and is no amount.
        taken = {
            v.written for v in rivals if v.dimension == value.dimension and not v.may_be_month
        } - in_cells
        kept = (
            fact
            for fact in rivals
            if fact.dimension or not (fact.written in taken or fact in self._bystanders)
        )
        return [*kept, *self._in_binary(value)]

    def _has_other_currency(self, value: Value) -> bool:
        named = (
            self._currencies | {kind for kind, *_ in self._loose_words} | {v.dimension for v in self.numbers}
        )
        return bool(self._currencies) and value.dimension not in named

    def misscales(self, value: Value) -> bool:
        """As "$4.82 million" does "$4.82 billion", or a 4,820 under "in millions"."""
        if value.amount == value.written:
            return False
        scaled = {fact.amount for fact in self.numbers if fact.written == value.written != fact.amount}
        if scaled:
            return value.amount not in scaled
        sizes = [size for kind, size, _ in self._loose_words if kind == "magnitudes" and size >= 1000]
        cells = [fact.amount for fact, _, key in self.figures if key and fact.amount and not is_year(fact)]
        powers = {round(math.log(value.amount / each, 1000), 6) for each in cells if sizes}
        named = {round(math.log(size, 1000), 6) for size in (1, *sizes)}
        return any(each % 1 == 0 for each in powers) and named.isdisjoint(powers)

    def _holds_otherwise(self, claim: Statement, value: Value) -> bool:
        """As 5.4.5 holds version 5.4, 14:30 the time 14.30, and "no charge" $0."""
        if value.dimension:
            is_nothing = value.dimension in _CURRENCIES and not value.amount
            return is_nothing and any(_FREE.search(unit.text) for unit in self.units)
        version, time = claim.versions.get(value.place[0]), _DOTTED_TIME.fullmatch(claim.text, *value.place)
        return any(each.startswith(f"{version}.") for each in self.versions) or bool(
            time and 60 * int(time[1]) + int(time[2]) in self.minutes
        )

    def _repeats(self, claim: Statement, value: Value) -> bool:
        """The m of "768m" may be read two ways, in two places."""
        written = claim.text[slice(*whole(value))]
        return (
            written[-2:-1].isdigit()
            and written.endswith("m")
            and any(
                each.text[slice(*whole(fact))] == written for each in self.statements for fact in each.numbers
            )
        )

    def of_number(self, claim: Statement, value: Value) -> str | None:
        status = super().of_number(claim, value)
        if status == "stated":
            return (
                "conflict" if value.dimension in _CURRENCIES and self._has_other_currency(value) else status
            )
        if self._holds_otherwise(claim, value) or self._repeats(claim, value):
            return "stated"
        return "conflict" if self.misscales(value) else status

    def of_time(self, minutes: int, either_half: bool) -> str | None:
        status, other_half = super().of_time(minutes, either_half), (minutes + _HALF_DAY) % (2 * _HALF_DAY)
        if either_half or status == "stated":
            return status
        # In "8-8 pm" the first has no half of its own.
        opens_range = regex.compile(
            rf"\b{minutes // 60 % 12 or 12}(?::\d\d)? ?(?:[-–]|to) ?\d\d?(?::\d\d)? ?[aApP]"
        )
        for each in self.statements:
            if any(
                t.minutes == other_half and not t.either_half for t in each.times
            ) and not opens_range.search(each.text):
                return "conflict"
        return status

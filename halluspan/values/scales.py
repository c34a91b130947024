"""Facts that tell a right number at the wrong scale from one that is worked out."""

import math
from functools import cached_property

import regex

from halluspan.text.values import Value
from halluspan.values.facts import is_year
from halluspan.values.keyed import KeyedFacts, names_a_scale
from halluspan.values.statement import Statement, step_of

CURRENCIES = frozenset({
    "euro", "dollar", "sterling", "yen_or_yuan", "rupee", "crown", "franc", "rouble", "real", "zloty", "lira",
    "won",
})  # fmt: skip
_THOUSANDS, _ROUNDING = (1e-3, 1, 1e3, 1e6, 1e9), 0.005
_HEADED = regex.compile(r"(?i)\([^()]{0,16}\bin (?:thousands|[mb]illions)\b")


class ScaledFacts(KeyedFacts):
    @cached_property
    def _has_table(self) -> bool:
        """A statement that is headed "(in millions)" has one, even if we cannot read its cells."""
        return any(unit.cells or _HEADED.search(unit.text) for unit in self.units)

    @cached_property
    def _of_known_scale(self) -> list[float]:
        """A table may name its scale in a word that we lack. A tool's JSON seldom does."""
        figures = [each for each in self.figures if each.key and not is_year(each.value)]
        if self._scales:
            return [value.amount for value, *_ in figures]
        if any(names_a_scale(unit.text, self.lexicon) for unit in self.units):
            return []
        return [v.amount for v, row, _ in figures if v.amount > 1000 and self.units[row].path is not None]

    def misreads_cell(self, claim: Statement, value: Value) -> bool:
        """Arithmetic would take it for that cell in another unit."""
        reach = min(step_of(claim, value) / 2, _ROUNDING * value.amount)
        known = self._of_known_scale if value.amount != value.written else []
        fitting = {size for size in _THOUSANDS for each in known if abs(each * size - value.amount) <= reach}
        return bool(fitting) and fitting.isdisjoint([1, *self._scales])

    def _moves_a_shares_point(self, value: Value) -> bool:
        """A whole percentage is too often ten times another by chance."""
        shares = (round(100 * fact.amount, 6) for fact, _, key in self.figures if key and not fact.dimension)
        slips = (each * size for each in shares if each < 100 and each % 1 for size in (10, 0.1))
        return any(math.isclose(value.amount, each) for each in slips)

    def misscales(self, claim: Statement, value: Value) -> bool:
        """As "$4.82 million" does a 4,820 under "in millions", "$24" does "24 cents", and 37% does 0.037."""
        if value.amount != value.written:
            alike = (fact for fact in self.numbers if value.dimension in (None, fact.dimension))
            scaled = {fact.amount for fact in alike if fact.written == value.written != fact.amount}
            return value.amount not in scaled if scaled else self.misreads_cell(claim, value)
        if value.dimension == "share":
            return self._moves_a_shares_point(value)
        in_cents = (fact.amount < fact.written == value.written for fact in self.numbers)
        return value.dimension in CURRENCIES and any(in_cents)

"""Each value of the answer against the values around its claim's evidence, and what follows from them."""

from collections.abc import Iterator, Sequence
from typing import Generic, Self, TypeVar

import numpy as np
import regex

from halluspan.doc import Doc
from halluspan.interruption import checkpoint
from halluspan.text.spans import Range
from halluspan.text.values import Value
from halluspan.values.arithmetic import MOST_COST, Arithmetic
from halluspan.values.facts import in_name, is_year
from halluspan.values.keyed import KeyedFacts
from halluspan.values.operands import operands_for, shifted_moments
from halluspan.values.setting import Placed, Setting, by_word, whole
from halluspan.values.statement import step_of
from halluspan.values.versions import other_versions

_ROUNDS = 3
_NEIGHBOURS, _MOST_ANSWERED = 4, 8
_MOST_OPEN = 40
_PLAIN_COST, _DISPLACING = 2.0, 2.5
UNSOUND = ("absent", "conflict", "maybe_derived")
# As copied from data that drops a zero.
_SHORT_TIME = regex.compile(r"(?i)(?<![\d:])([0-2]?\d):0(?![\d:])(?: ?([ap])\.?m\b)?")


Keyed = TypeVar("Keyed", bound=KeyedFacts)


class ClaimValues(Generic[Keyed]):
    def __init__(self, setting: Setting[Keyed]) -> None:
        self.setting = setting
        self._numbers = [
            (value, "asked")
            if status == "conflict" and setting.asked.of_number(setting.claim, value) == "stated"
            else (value, status)
            for value, status in setting.numbers()
        ]
        self._tried: object = None

    @property
    def sound(self) -> list[Value]:
        claim = self.setting.claim
        return [v for v, status in self._numbers if status not in UNSOUND and not in_name(claim, v)]

    def derive(self, neighbours: Sequence[Self]) -> None:
        unsettled = [
            at
            for at, (v, status) in enumerate(self._numbers)
            if status in UNSOUND and self._may_follow(v, status)
        ]
        if not 0 < len(unsettled) <= _MOST_OPEN:
            return
        known = self.sound, [value for each in neighbours for value in each.sound][:_MOST_ANSWERED]
        if known == self._tried:
            return
        checkpoint()
        self._tried, arithmetic = known, Arithmetic(*operands_for(self.setting, *known))
        for at in unsettled:
            value, status = self._numbers[at]
            cost = arithmetic.cost(value, 1 if is_year(value) else step_of(self.setting.claim, value))
            cost += _DISPLACING * self._displaces(value)
            if cost <= _PLAIN_COST:
                self._numbers[at] = value, "derived"
            elif cost <= MOST_COST and (status != "conflict" or self.setting.best.columns):
                self._numbers[at] = value, "maybe_derived"

    def _may_follow(self, value: Value, status: str) -> bool:
        """A conflict of units may be a coincidence too, in a table most of all."""
        return status != "conflict" or bool(value.scale and not self._miscopies(value))

    def _miscopies(self, value: Value) -> bool:
        """Whether its digits stand in the claim's best units, in a like unit of another size or sign."""
        return value.kind == "digits" and any(
            (fact.written, fact.dimension) == (value.written, value.dimension)
            for fact, *_ in self.setting.best.figures
        )

    def _displaces(self, value: Value) -> bool:
        """Whether the claim's best sentence has a number of its kind and size, which the claim leaves out."""
        used = {each.amount for each in self.setting.claim.numbers}
        return any(
            (fact.dimension, is_year(fact)) == (value.dimension, is_year(value))
            and fact.amount not in used
            and value.amount / 3 <= fact.amount <= 3 * value.amount
            for fact, row, key in self.setting.best.figures
            if not (row or key)
        )

    def _placed_numbers(self) -> list[Placed]:
        return [(whole(value), status) for value, status in self._numbers]

    def _placed(self) -> dict[Range, str]:
        return dict([*self._placed_numbers(), *self.setting.names_and_times()])

    def statuses(self) -> Iterator[Placed]:
        setting, placed = self.setting, self._placed()
        yield from placed.items()
        for (start, end), status in shifted_moments(setting):
            if any(start <= a < end and each in UNSOUND for (a, _), each in placed.items()):
                yield (start, end), status
        for time in _SHORT_TIME.finditer(setting.claim.text):
            hour = int(time[1]) % 12 + 12 * (time[2] in "pP") if time[2] else int(time[1])
            if setting.around.of_time(60 * hour, either_half=not time[2]) == "stated":
                yield time.span(), "stated"
        yield from setting.conflicts()
        yield from ((place, "conflict") for place in other_versions(setting))


def in_rounds(doc: Doc, claims: Sequence[ClaimValues[Keyed]]) -> dict[str, np.ndarray]:
    """In rounds, since an answer may give a total before the amounts that it works out on the way."""
    for _ in range(_ROUNDS):
        for at, claim in enumerate(claims):
            near = (at + side * far for far in range(1, _NEIGHBOURS + 1) for side in (-1, 1))
            claim.derive([claims[each] for each in near if 0 <= each < len(claims)])
    return by_word(doc, ((claim.setting.start, claim.statuses()) for claim in claims))

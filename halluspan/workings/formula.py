"""A formula as steps on a stack: "2 × 34.50 + 9" is take 2, times 34.50, plus 9, end."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np


class Kind(IntEnum):
    """Of a step. The first TAKING take an operand, and the next four join the two top results.

    `none` is for a number that no formula gives, such as a count. There is an `end` for each of POWERS.
    """

    take, plus, minus, times, over = 0, 1, 2, 3, 4
    add, subtract, multiply, divide = 5, 6, 7, 8
    percent, mean, none, end = 9, 10, 11, 12


# An end multiplies by a power of ten, as from a fraction to a percentage or from grams to kilograms.
POWERS = (0, 2, -2, 3, -3, 4, -4, 6, -6, 8, -8, 9, -9)
TAKING, KINDS = int(Kind.add), Kind.end + len(POWERS)
MOST_STEPS, _DEPTH = 16, 4
_ALLOWED = np.array(
    [
        [depth < _DEPTH, *[depth > 0] * 4, *[depth > 1] * 4, depth > 0, depth > 0, depth == 0]
        + [depth == 1] * len(POWERS)
        for depth in range(_DEPTH + 1)
    ]
)


class Step(NamedTuple):
    kind: int
    operand: int = 0


def _operated(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    return [left + right, left - right, left * right, left / right]


class Stacks(NamedTuple):
    """A row for each formula, with its top result first. `terms` counts the numbers added up in each."""

    results: np.ndarray
    terms: np.ndarray

    @classmethod
    def empty(cls) -> Self:
        return cls(*np.zeros((2, 1, _DEPTH + 1)))

    def allowed(self) -> np.ndarray:
        """By formula and kind of step."""
        return _ALLOWED[(self.terms > 0).sum(1)]

    def outcomes(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The top result after any step: by formula, operand and kind; and for the other kinds."""
        top, under = self.results[:, :1], self.results[:, 1:2]
        with np.errstate(all="ignore"):
            taking = np.stack(np.broadcast_arrays(amounts, *_operated(top, amounts)), -1)
            on_top = top / 100, top / self.terms[:, :1], top * np.nan, top * 10.0 ** np.array(POWERS)
            return taking, np.hstack([*_operated(under, top), *on_top])

    def after(self, parents: np.ndarray, kinds: np.ndarray, tops: np.ndarray, terms: np.ndarray) -> "Stacks":
        """Each of `parents` after a step whose outcome is in `tops`, and whose operand has `terms`."""
        old = self.terms[parents]
        summed = old[:, 0] + np.where(kinds == Kind.plus, terms, old[:, 1])
        shift = (kinds == Kind.take) * 1 - ((kinds >= Kind.add) & (kinds <= Kind.divide))
        both = np.array(self)[:, parents[:, None], (np.arange(_DEPTH + 1) - shift[:, None]).clip(0, _DEPTH)]
        is_sum = (kinds == Kind.plus) | (kinds == Kind.add)
        both[:, :, 0] = tops, np.where(is_sum, summed, np.where(kinds == Kind.take, terms, 1))
        return Stacks(*both)


def stacks_along(steps: list[Step], amounts: np.ndarray, terms: np.ndarray) -> Stacks:
    """A row before each step, and one after the last."""
    rows = [Stacks.empty()]
    for kind, operand in steps:
        if not rows[-1].allowed()[0, kind]:
            raise ValueError("the formula is nested too deeply")
        taking, alone = rows[-1].outcomes(amounts[[operand]])
        top = np.append(taking, alone)[[kind]]
        rows.append(rows[-1].after(np.zeros(1, int), np.array([kind]), top, terms[[operand]]))
    return Stacks(*map(np.concatenate, zip(*rows, strict=True)))

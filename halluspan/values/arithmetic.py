"""Whether a number follows from a few others by one step of arithmetic."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from halluspan.text.values import Value

# With more operands, or a likelier coincidence, any number would follow.
MOST_OPERANDS = 14
_MOST_CHANCE = {True: 0.4, False: 0.12}
_EXACT = 1e-6
_NEIGHBOURHOOD = 0.3
_ROUNDING = 0.02


def last_place(written: str, value: Value) -> float:
    """The step of the last digit that the writer vouches for: 0.1 in 47.3, 1,000 in 27,000."""
    scale = value.amount / value.written if value.written else 1.0
    digits = "".join(filter(str.isdigit, written))
    whole = str(int(value.written))
    decimals = len(digits.lstrip("0") if value.written >= 1 else digits) - len(whole) if digits else 0
    zeros = len(whole) - len(whole.rstrip("0")) if value.written else 0
    return scale * 10.0 ** (-decimals if decimals > 0 else zeros)


class Arithmetic:
    """`columns` are values under one header or key; `counts`, how many records or items there are."""

    def __init__(
        self, operands: Sequence[Value], columns: Sequence[Sequence[float]], counts: Sequence[int]
    ) -> None:
        self._operands, self._columns, self._counts = operands[:MOST_OPERANDS], columns, counts

    @cached_property
    def _results(self) -> tuple[np.ndarray, np.ndarray]:
        """Plain amounts, and percentages."""
        amounts = np.array([value.amount * (value.sign or 1) for value in self._operands])
        is_share = np.array([value.dimension == "share" for value in self._operands], bool)
        kinds = np.array([value.dimension or "" for value in self._operands])
        left, right = np.nonzero(~np.eye(len(amounts), dtype=bool))
        a, b = amounts[left], amounts[right]
        alike = (kinds[left] == kinds[right]) | (kinds[left] == "") | (kinds[right] == "")
        plain, of_share = ~is_share[left] & ~is_share[right], ~is_share[left] & is_share[right]
        totals = np.array([sum(column) for column in self._columns])
        means = totals / [len(column) for column in self._columns]
        runs = [amounts[at : at + size].sum() for size in (3, 4) for at in range(len(amounts) - size + 1)]
        part = (a * b / 100)[of_share]
        with np.errstate(all="ignore"):
            plains = [(a + b)[alike], (a - b)[alike], (a * b)[plain], (a / b)[plain], part]
            plains += [a[of_share] + part, a[of_share] - part, totals, means, runs, self._counts]
            plains += [amounts * factor for factor in (2, 12, 1 / 60, 1e-3, 1e-6)]
            shares = [(100 * ratio)[alike & plain] for ratio in (a / b, (a - b) / b, a / (a + b))]
            shares += [each[is_share[left] & is_share[right]] for each in (a + b, a - b)]
            shares += [100 - amounts[is_share], 100 * np.divide.outer(amounts, totals).ravel(), totals, means]
        return np.unique(abs(np.concatenate(plains))), np.unique(abs(np.concatenate(shares)))

    def follows(self, value: Value, step: float) -> str | None:
        """ "derived", "maybe_derived" where a coincidence is likely, or None."""
        results = self._results[value.dimension == "share"]
        distances = abs(results - value.amount)
        is_exact = bool(np.any(distances <= _EXACT))
        reach = min(step / 2, max(_ROUNDING * value.amount, 0.5 * (value.dimension == "share")))
        if not np.any(distances <= reach + _EXACT):
            return None
        width = max(_NEIGHBOURHOOD * value.amount, step)
        near = results[distances <= width] / step
        # An exact result has only exact rivals; a rounded one has them all.
        rivals = np.unique(np.round(near[abs(near - np.round(near)) <= _EXACT] if is_exact else near))
        chance = len(rivals) * step / (2 * width + step)
        return "derived" if chance <= _MOST_CHANCE[is_exact] else "maybe_derived"

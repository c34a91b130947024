"""Whether a number follows from others by a step or two of arithmetic.

Each way to reach a result has a cost: low for numbers that the answer itself gives, or that share a row or a
column. With dear ways there are so many results that any round number is reached by chance.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from halluspan.text.values import Value

_MOST_OPERANDS, _MOST_SUMMED, _MOST_CARRIED = 28, 7, 80
MOST_COST = 4.5
_UNRELATED, _SECOND_STEP, _FACTOR, _CONVERSION, _ROUNDED = 1.0, 1.5, 2.0, 1.0, 1.5
# Halves, and the days, weeks, months and hours that a rate is spread over.
_FACTORS = np.array([2, 3, 4, 7, 12, 24, 30, 52, 0.5, 1 / 12])
# For a number whose unit we cannot read: cents, metres, bytes, seconds.
_SCALES = np.array([1e-2, 1e-3, 1e-6, 1e-9, 1 / 60, 1 / 3600, 60, 1e3])
_EXACT, _ROUNDING = 1e-6, 0.02
_PLAIN, _SHARE = 0, 1


class Operand(NamedTuple):
    """`size` is that of its unit. Operands with one `row` or `column` belong together."""

    amount: float
    dimension: str | None
    size: float
    cost: float
    row: object = None
    column: object = None


def _numbered(names: Sequence[object], known: dict[object, int]) -> np.ndarray:
    return np.array([known.setdefault(name, len(known)) for name in names], float)


def _table(amounts: np.ndarray, *others: np.ndarray | float, where: np.ndarray | bool = True) -> np.ndarray:
    """Rows of amounts, dimensions, sizes and costs, without the useless columns."""
    table = np.array(np.broadcast_arrays(amounts, *others, where)).reshape(5, -1)
    return table[:4, (table[4] > 0) & (table[3] <= MOST_COST) & np.isfinite(table[0]) & (table[0] != 0)]


def _step(left: Any, right: Any, extra: np.ndarray | float) -> Iterator[np.ndarray]:
    """Everything that one operation makes of an amount of `left` and one of `right`."""
    (a, a_kind, a_size, a_cost), (b, b_kind, b_size, b_cost) = left[:, :, None], right[:, None, :]
    cost, same = a_cost + b_cost + extra, a_kind == b_kind
    like_a = np.where(same, b * b_size / a_size, b)
    kind, size = np.where(a_kind == _PLAIN, b_kind, a_kind), np.where(a_kind == _PLAIN, b_size, a_size)
    plain = (a_kind != _SHARE) & (b_kind != _SHARE)
    alike = same | (plain & ((a_kind == _PLAIN) | (b_kind == _PLAIN)))
    alike_cost, scales = cost + 0.5 * ~same, plain & (a != 1) & (b != 1)
    for total in (a + like_a, a - like_a):
        yield _table(total, kind, size, alike_cost, where=alike)
    # A price times a weight is a price, but we cannot tell which of the two is the rate.
    has_one = (a_kind == _PLAIN) | (b_kind == _PLAIN)
    yield _table(a * b, kind * has_one, size, cost, where=scales & (has_one | ~same))
    yield _table(a / like_a, a_kind * (b_kind == _PLAIN), a_size, cost + 0.5, where=scales)
    for share in (a / like_a, (a - like_a) / like_a):
        yield _table(100 * share, _SHARE, 1, alike_cost, where=alike & plain)
    for part in (b, 100 + b, 100 - b):
        yield _table(a * part / 100, a_kind, a_size, cost, where=(a_kind != _SHARE) & (b_kind == _SHARE))


def _sums(table: np.ndarray) -> np.ndarray:
    """Of three or more of the cheapest amounts that have one unit."""
    rows = []
    for kind, size in np.unique(table[1:3], axis=1).T:
        own = table[:, (table[1] == kind) & (table[2] == size)][[0, 3], :_MOST_SUMMED].T.tolist()
        for count in range(3, len(own) + 1):
            for some in combinations(own, count):
                amounts, costs = zip(*some, strict=True)
                rows.append((sum(amounts), kind, size, 2 * max(costs) + _UNRELATED * (count < len(own))))
    return np.array(rows).reshape(-1, 4).T


class Arithmetic:
    """`finished` are results as they stand, such as counts and means, and take part in nothing."""

    def __init__(self, operands: Sequence[Operand], finished: Sequence[Operand] = ()) -> None:
        self._kinds: dict[object, int] = {None: _PLAIN, "share": _SHARE}
        operands = sorted(operands, key=lambda each: each.cost)[:_MOST_OPERANDS]
        given = self._tabled(operands)
        related = np.zeros((len(operands),) * 2, bool)
        for names in ([each.row for each in operands], [each.column for each in operands]):
            numbers = _numbered(names, {None: 0})
            related |= (numbers[:, None] == numbers) & (numbers > 0)
        extra = np.where(np.eye(len(operands), dtype=bool), np.inf, _UNRELATED * ~related)
        amount, kind, size, cost = given[:, :, None]
        with np.errstate(all="ignore"):
            first = np.hstack(
                [
                    *_step(given, given, extra),
                    _sums(given),
                    _table(amount * _FACTORS, kind, size, cost + _FACTOR, where=kind != _SHARE),
                    _table(100 - amount, kind, size, cost + _UNRELATED, where=kind == _SHARE),
                ]
            )
            useful = first[:, first[0] > 0]
            carried = useful[:, np.argsort(useful[3], kind="stable")[:_MOST_CARRIED]]
            second = list(_step(carried, given, _SECOND_STEP))
        self._results = np.hstack([given, self._tabled(finished), first, *second])
        self._results[0] = abs(self._results[0])

    def _tabled(self, operands: Sequence[Operand]) -> np.ndarray:
        kinds = _numbered([each.dimension for each in operands], self._kinds)
        amounts, sizes, costs = np.array([(o.amount, o.size, o.cost) for o in operands]).reshape(-1, 3).T
        return np.array([amounts, kinds, sizes, costs])

    def _in_unit_of(self, value: Value) -> tuple[np.ndarray, np.ndarray]:
        amounts, kinds, sizes, costs = self._results
        if not value.dimension:
            return amounts[kinds != _SHARE], costs[kinds != _SHARE]
        same, plain = kinds == self._kinds.get(value.dimension, -1), kinds == _PLAIN
        parts = [(amounts[same] * sizes[same] / value.size, costs[same])]
        if value.dimension != "share":
            parts.append((amounts[plain], costs[plain]))
        scales = [100] if value.dimension == "share" else _SCALES
        parts += [(amounts[plain] * scale, costs[plain] + _CONVERSION) for scale in scales]
        return np.concatenate([each for each, _ in parts]), np.concatenate([each for _, each in parts])

    def cost(self, value: Value, step: float) -> float:
        """Of the cheapest way to reach it, or infinity. `step` is that of its last digit."""
        amounts, costs = self._in_unit_of(value)
        misses, exact = abs(amounts - value.amount), _EXACT * min(value.amount, 1)
        reach = min(step / 2, max(_ROUNDING * value.amount, 0.5 * (value.dimension == "share")))
        return float((costs + _ROUNDED * (misses > exact))[misses <= reach + exact].min(initial=np.inf))

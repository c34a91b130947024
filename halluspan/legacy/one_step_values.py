"""The value reader whose arithmetic takes one step from any 14 numbers, whatever they measure."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.text.lexicon import Lexicon
from halluspan.text.values import Value
from halluspan.values.facts import Facts, in_name, is_year
from halluspan.values.setting import Placed, Setting, by_word, settings, whole
from halluspan.values.statement import read_statement, step_of

# With more operands, or a likelier coincidence, any number would follow.
_MOST_OPERANDS = 14
_MOST_CHANCE = {True: 0.4, False: 0.12}
_EXACT = 1e-6
_NEIGHBOURHOOD = 0.3
_ROUNDING = 0.02


class _Arithmetic:
    """`columns` are values under one header or key; `counts`, how many records or items there are."""

    def __init__(
        self, operands: Sequence[Value], columns: Sequence[Sequence[float]], counts: Sequence[int]
    ) -> None:
        self._operands, self._columns, self._counts = operands[:_MOST_OPERANDS], columns, counts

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


class _Facts(Facts):
    @cached_property
    def columns_and_counts(self) -> tuple[list[list[float]], list[int]]:
        columns = defaultdict(list)
        cells = [cell for unit in self.units for cell in unit.cells]
        for cell in cells:
            if len(numbers := read_statement(cell.text, self.lexicon).numbers) == 1:
                columns[cell.key].append(numbers[0].amount * (numbers[0].sign or 1))
        counts = [
            *Counter(cell.key for cell in cells).values(),
            *Counter(cell[:2] for cell in cells).values(),
        ]
        counts += [cell.text.count(", ") + 1 for cell in cells]
        return [column for column in columns.values() if len(column) > 1], counts


def _statuses(setting: Setting[_Facts], earlier: list[Value]) -> Iterator[Placed]:
    """`earlier` gathers the answer's own sound numbers."""
    _, claim, best, around, asked = setting
    numbers, arithmetic = list(setting.numbers()), None
    sound = [v for v, status in numbers if status not in ("absent", "conflict") and not in_name(claim, v)]
    for value, status in numbers:
        if status in ("absent", "conflict") and not (status == "conflict" and not value.scale):
            known = chain(sound, earlier[:-5:-1], best.amounts, asked.amounts, around.amounts[:40])
            operands = list(
                {
                    (each.amount, each.dimension): each
                    for each in known
                    if is_year(each) == is_year(value) or each.amount < 200 or value.dimension == "time"
                }.values()
            )
            arithmetic = arithmetic or _Arithmetic(operands, *around.columns_and_counts)
            if (result := arithmetic.follows(value, step_of(claim, value))) and (
                status == "absent" or result == "derived"
            ):
                status, arithmetic = result, None
                sound.insert(0, value)
        yield whole(value), status
    earlier += sound
    yield from chain(setting.names_and_times(), setting.conflicts())


@component("value_reader", "values.v2")
def value_signals(doc: Doc, lexicon: Lexicon) -> dict[str, np.ndarray]:
    earlier: list[Value] = []
    return by_word(doc, ((each.start, _statuses(each, earlier)) for each in settings(doc, lexicon, _Facts)))

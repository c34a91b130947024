"""The totals that a table invites, each as one more number, so that a long sum is a single step."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from halluspan.doc import Unit
from halluspan.text.matching import search_terms
from halluspan.workings.numbers import Number

TOTALS = ("column total", "row total", "group total", "total of products", "run total")
_AMOUNTS = ("digits", "duration")
_MOST_OF_A_KIND, _LONGEST_RUN = 12, 6
_YEARS = 30
# Under the lines of the groups' totals.
_FIRST_RUN_LINE = -1000


def _total(form: str, parts: Sequence[Number], amount: float | None = None, **changes: object) -> Number:
    amount = sum(each.signed for each in parts) if amount is None else amount
    named = {"amount": round(abs(amount), 9), "is_negative": amount < 0, "form": form, "parts": tuple(parts)}
    return replace(parts[0], **{"title": (), "before": (), "after": (), **named, **changes})  # type: ignore[arg-type]


def _addends(column: dict[int, Number]) -> dict[int, Number]:
    """Without a row that is itself the total. Years are not added up."""
    cells = list(column.values())
    if all(each.form == "year" and abs(each.amount - cells[0].amount) < _YEARS for each in cells):
        return {}
    whole, ends = sum(each.signed for each in cells), (cells[-1], cells[0]) * (len(cells) > 2)
    total = next((each for each in ends if math.isclose(2 * each.signed, whole)), None)
    return {line: each for line, each in column.items() if each is not total}


def _of_rows(numbers: Sequence[Number]) -> Iterator[Number]:
    """Also of a sentence, and of a list in one cell."""
    rows: dict[object, list[Number]] = defaultdict(list)
    for each in numbers:
        rows[each.line, each.dimension, each.size].append(each)
        if each.key:
            rows[each.line, each.key].append(each)
    for parts in dict.fromkeys(map(tuple, rows.values())):
        if len(parts) > 2:
            key = parts[0].key if parts[0].key == parts[-1].key else ""
            yield _total("row total", parts, title=parts[0].title, key=key)


def _of_groups(columns: Sequence[dict[int, Number]], units: Sequence[Unit]) -> Iterator[Number]:
    """Of the rows that agree in a cell, such as all that are paid."""
    groups: dict[tuple[str, str], set[int]] = defaultdict(set)
    for line in sorted({line for column in columns for line in column}):
        for key, text, _ in units[line].cells:
            if not text[:1].isdigit():
                groups[key, text].add(line)
    for at, (name, lines) in enumerate(groups.items()):
        for column in columns:
            if 1 < len(parts := [each for line, each in column.items() if line in lines]) < len(column):
                yield _total("group total", parts, line=-2 - at, title=tuple(search_terms(" ".join(name))))


def _of_runs(columns: Sequence[dict[int, Number]]) -> Iterator[Number]:
    """Of the first rows and the last, as in "January to April"."""
    for length in range(3, _LONGEST_RUN + 1):
        for whole in (list(column.values()) for column in columns if len(column) > length):
            for at, parts in enumerate((whole[:length], whole[-length:])):
                line = _FIRST_RUN_LINE - 2 * length - at
                yield _total("run total", parts, line=line, title=parts[0].title + parts[-1].title)


def _of_products(columns: Sequence[dict[int, Number]]) -> Iterator[Number]:
    for one, other in combinations(columns, 2):
        if one.keys() == other.keys():
            parts = [*one.values(), *other.values()]
            amount = sum(one[line].signed * other[line].signed for line in one)
            key, dimension = f"{parts[0].key} {parts[-1].key}", parts[0].dimension or parts[-1].dimension
            yield _total("total of products", parts, amount=amount, line=-1, key=key, dimension=dimension)


def totals_of(numbers: Sequence[Number], units: Sequence[Unit]) -> list[Number]:
    """Their `line` is negative unless they belong to one unit."""
    amounts = [each for each in numbers if each.form in _AMOUNTS or (each.key and each.form == "year")]
    by_key: dict[object, dict[int, Number]] = defaultdict(dict)
    for each in amounts:
        if each.key:
            by_key[units[each.line].passage, each.key].setdefault(each.line, each)
    columns = [column for column in map(_addends, by_key.values()) if len(column) > 1]
    whole = (_total("column total", list(column.values()), line=-1) for column in columns)
    kinds = whole, _of_rows(amounts), _of_groups(columns, units), _of_products(columns)
    totals = [total for kind in kinds for total in islice(kind, _MOST_OF_A_KIND)]
    return totals + list(islice(_of_runs(columns), 2 * _MOST_OF_A_KIND))

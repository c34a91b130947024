"""The rows of a CSV, a TSV or a sheet, under the header that is found in it."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.records.names import field_name

_SEPARATORS = ",\t;|"
_LINES_SEARCHED_FOR_HEADER = 30

# Each row's line, and its value or the error that stands for it.
Values = Iterator[tuple[int, Any]]
# Its place among the first lines, the separator, and the folded names.
_Header = tuple[int, str, list[str]]


class Cells(dict[str, str]):
    """A table's row: every value is text, even one that spells a list."""


class NoHeader(HalluspanError):
    pass


def sheet_values(
    rows: Iterator[tuple[int, list[str | None]]], source: str, key_columns: Collection[str]
) -> Values:
    """Raises at once if the sheet has no header. A cell of None is a formula without its result."""
    head = list(islice(rows, _LINES_SEARCHED_FOR_HEADER))
    named = ((at, "", [field_name(cell or "") for cell in cells]) for at, (_, cells) in enumerate(head))
    candidates = [each for each in named if any(name in key_columns for name in each[2])]
    position, _, header = _best_header(candidates, head, source, key_columns)
    return (
        (line, _sheet_row(cells, header))
        for line, cells in chain(head[position + 1 :], rows)
        if not _repeats_header([cell or "" for cell in cells], header)
    )


def _sheet_row(cells: list[str | None], header: list[str]) -> Cells | HalluspanError:
    row = Cells()
    for name, cell in zip(header, [*cells, *[""] * len(header)], strict=False):
        if name and cell is None:
            return HalluspanError(
                f"'{name}' is a formula whose result was not saved; "
                "open and save the file in a spreadsheet program, or store the cell as text"
            )
        if name:
            row[name] = cell or ""
    return row


def table_values(lines: Iterator[tuple[int, str]], source: str, key_columns: Collection[str]) -> Values:
    csv.field_size_limit(2**31 - 1)
    head = list(islice(lines, _LINES_SEARCHED_FOR_HEADER))
    position, separator, header = _find_header(head, source, key_columns)
    padded = _is_padded("".join(text for _, text in head[position:]), separator)
    for line, cells in _split_cells(chain(head[position + 1 :], lines), separator, padded, len(header)):
        if isinstance(cells, HalluspanError):
            yield line, cells
        elif any(cell.strip() for cell in cells[len(header) :]):
            cause = f"{len(cells)} cells under a header of {len(header)}; quote text that holds {separator!r}"
            yield line, HalluspanError(cause)
        elif any(cell.strip() for cell in cells) and not _repeats_header(cells, header):
            yield line, Cells((name, cell) for name, cell in zip(header, cells, strict=False) if name)


def _is_padded(table: str, separator: str) -> bool:
    """Whether every separator is followed by a space. If not, a leading space is text that offsets count."""
    unquoted = "x".join(table.split('"')[::2])
    return separator in unquoted and not re.search(rf"{re.escape(separator)}[^ \r\n]", unquoted)


def _repeats_header(cells: list[str], header: list[str]) -> bool:
    """As where files were joined. In a table of one column, it may as well be an answer."""
    return len(header) > 1 and [field_name(cell.lstrip("\ufeff")) for cell in cells] == header


def _find_header(head: list[tuple[int, str]], source: str, key_columns: Collection[str]) -> _Header:
    candidates: list[_Header] = []
    is_tsv = source.lower().endswith((".tsv", ".tsv.gz"))
    separators = sorted(_SEPARATORS, key=lambda each: each != "\t") if is_tsv else _SEPARATORS
    for position, (_, text) in enumerate(head):
        if candidates and sum(above.count('"') for _, above in head[candidates[0][0] : position]) % 2:
            continue  # Inside a quoted cell.
        for separator in separators:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            if any(field_name(cell) in key_columns for cell in cells):
                candidates.append((position, separator, list(map(field_name, cells))))
    return _best_header(candidates, head, source, key_columns)


def _best_header(
    candidates: list[_Header], head: Sequence[tuple[int, Any]], source: str, key_columns: Collection[str]
) -> _Header:
    if not candidates:
        raise NoHeader(f"{source}:{head[0][0]}: no header with a column named {' or '.join(key_columns)}")
    # A one-word title such as "Answer" is not the header when a fuller one follows.
    found = next((each for each in candidates if sum(map(bool, each[2])) > 1), candidates[0])
    position, _, header = found
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise HalluspanError(f"{source}:{head[position][0]}: the column '{repeated[0]}' is given twice")
    return found


def _split_cells(
    lines: Iterable[tuple[int, str]], separator: str, padded: bool, columns: int
) -> Iterator[tuple[int, list[str] | HalluspanError]]:
    """Split rows, going on from the next line after a broken quote, which would swallow the rest."""
    unread, put_back = iter(lines), deque[tuple[int, str]]()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while numbered := put_back.popleft() if put_back else next(unread, None):
            taken.append(numbered)
            yield numbered[1]

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=separator, skipinitialspace=padded, strict=True), None)
        except csv.Error as error:
            put_back.extendleft(reversed(taken[1:]))
            yield taken[0][0], HalluspanError(f"a quoted cell is not closed properly ({error})")
            continue
        if cells is None:
            return
        if separator == "\t" and _are_rows([text for _, text in taken], columns):
            put_back.extendleft(reversed(taken[1:]))
            cause = (
                f"a quote here closes on line {taken[-1][0]}, but the lines up to it look like rows; "
                "if it is part of the text, quote the cell and double it, or use CSV or JSON Lines"
            )
            yield taken[0][0], HalluspanError(cause)
        else:
            yield taken[0][0], cells


def _are_rows(lines: list[str], columns: int) -> bool:
    """Whether the lines of one quoted cell are rather rows of a TSV that was written without quoting."""
    first, *later = (line.split("\t") for line in lines)
    filled = [cells for cells in later if "".join(cells).strip()]
    # A tab that opens a line is more likely indented code.
    rows = sum(len(cells) == columns and bool(cells[0].strip()) for cells in filled)
    return len(first) == columns > 1 and rows > 0 and 2 * rows >= len(filled)

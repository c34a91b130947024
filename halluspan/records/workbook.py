"""An .xlsx file's sheets as rows of text."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.unpacking import check_office_file

_MOST_ROWS = 1_048_576

# None stands for a formula whose result the file does not hold.
SheetRows = Iterator[tuple[int, list[str | None]]]


def sheets(path: Path) -> Iterator[tuple[str, SheetRows]]:
    """The name and the numbered rows of each sheet that is not hidden. Empty rows are left out."""
    check_office_file(path)
    with _opened(path, data_only=True) as results, _opened(path, data_only=False) as formulas:
        for sheet in results.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _rows(path, sheet, formulas[sheet.title])
            else:
                note(f"warning: {path}: skipped the hidden sheet {sheet.title}")


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged workbook raises whatever its parser runs into.
        raise HalluspanError(f"{path}: not a readable .xlsx file: {error}") from error


def _opened(path: Path, data_only: bool) -> closing[Any]:
    # openpyxl warns of styles and extensions that it would lose on saving.
    with _damage_named(path), warnings.catch_warnings(action="ignore", category=UserWarning):
        return closing(openpyxl.load_workbook(path, read_only=True, data_only=data_only, keep_links=False))


def _rows(path: Path, results: Any, formulas: Any) -> SheetRows:
    # The size that a sheet declares is often wrong, and rows past it would be lost.
    results.reset_dimensions()
    formulas.reset_dimensions()
    with _damage_named(path):
        for number, row in enumerate(zip(results.iter_rows(), formulas.iter_rows(), strict=True), 1):
            if number > _MOST_ROWS:
                raise ValueError(f"it has over {_MOST_ROWS:,} rows")
            cells = list(map(_text, *row))
            if any(cell is None or cell.strip() for cell in cells):
                yield number, cells


def _text(cell: Any, formula: Any) -> str | None:
    value = cell.value
    if value is None:
        return None if formula.data_type == "f" and cell.data_type != "str" else ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)

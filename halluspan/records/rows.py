"""Files to rows of named fields: JSON Lines, JSON, CSV, TSV, Parquet, .xlsx or standard input."""

import gzip
import json
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.encodable import check_encodable
from halluspan.records.files import note_skipped
from halluspan.records.names import field_name
from halluspan.records.objects import plain, row_in
from halluspan.records.tables import Cells, NoHeader, Values, sheet_values, table_values
from halluspan.records.unpacking import check_gzip, inner_name, is_gzip

DATA_SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv", ".tsv", ".parquet", ".xlsx")
_BETWEEN_JSON_VALUES = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Row:
    """One row of a file, with its names folded by `field_name`, or the reason it could not be read."""

    source: str
    line: int
    number: int
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    from_cells: bool = False
    sheet: str = ""

    @property
    def where(self) -> str:
        return f"{self.source}[{self.sheet}]:{self.line}" if self.sheet else f"{self.source}:{self.line}"

    def checked_fields(self) -> dict[str, Any]:
        if self.error:
            raise HalluspanError(f"{self.where}: {self.error}")
        return self.fields


def named_fields(value: Any) -> dict[str, Any]:
    if (row := row_in(value)) is None:
        raise HalluspanError(f"expected an object with named fields, found {type(value).__name__}")
    fields: dict[str, Any] = {}
    for spelling, given in row.items():
        name, content = field_name(spelling), plain(given)
        if fields.setdefault(name, content) is not content and fields[name] != content:
            raise HalluspanError(f"the field '{name}' is given twice")
    check_encodable(fields)
    return fields


def data_files(path: Path) -> list[Path]:
    """`path` itself, or the data files in it if it is a folder."""
    if not path.is_dir():
        return [path]
    # Excel keeps a ~$ file beside a workbook that is open.
    found = sorted(each for each in path.iterdir() if not each.name.startswith((".", "~$")))
    files = [each for each in found if inner_name(each).suffix.lower() in DATA_SUFFIXES]
    note_skipped(path, sorted(set(found) - set(files)), ", ".join(DATA_SUFFIXES))
    if not files:
        raise HalluspanError(f"{path}: holds no {', '.join(DATA_SUFFIXES)} file")
    return files


def read_rows(path: Path | str, key_columns: Collection[str]) -> Iterator[Row]:
    """Stream the rows of `path`, or of standard input for `-`.

    A table's header is its first line that names one of `key_columns`. A bad row is yielded with its
    `error`; only a file that cannot be read at all raises.
    """
    source = "stdin" if str(path) == "-" else str(path)
    try:
        parts = (
            _sheets(Path(path), key_columns)
            if Path(path).suffix.lower() == ".xlsx"
            else [("", _values(path, source, key_columns))]
        )
        placed = ((sheet, *each) for sheet, values in parts for each in values)
        for number, (sheet, line, value) in enumerate(placed, 1):
            try:
                if isinstance(value, HalluspanError):
                    raise value
                yield Row(source, line, number, named_fields(value), None, isinstance(value, Cells), sheet)
            except HalluspanError as error:
                yield Row(source, line, number, error=str(error), sheet=sheet)
    except OSError as error:
        raise HalluspanError(f"{source}: {error.strerror or error}") from error


def _sheets(path: Path, key_columns: Collection[str]) -> Iterator[tuple[str, Values]]:
    """Every sheet that has a header. The others are named."""
    from halluspan.records.workbook import sheets

    headless: dict[str, NoHeader] = {}
    any_read = False
    for name, rows in sheets(path):
        if first := next(rows, None):
            try:
                yield name, sheet_values(chain([first], rows), f"{path}[{name}]", key_columns)
                any_read = True
            except NoHeader as error:
                headless[name] = error
    if headless and not any_read:
        raise next(iter(headless.values()))
    for name in headless:
        note(
            f"warning: {path}: skipped the sheet {name}, which has no column named {' or '.join(key_columns)}"
        )


def _open_text(path: Path | str) -> TextIO:
    # Undecodable bytes become surrogates, so that they spoil one row and not the whole file.
    decoding: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "surrogateescape", "newline": ""}
    if str(path) == "-":
        return open(sys.stdin.fileno(), closefd=False, **decoding)
    if is_gzip(path):
        check_gzip(Path(path))
        return gzip.open(path, "rt", **decoding)
    return Path(path).open(**decoding)


def _values(path: Path | str, source: str, key_columns: Collection[str]) -> Values:
    suffix = inner_name(path).suffix.lower()
    if suffix == ".parquet" and not is_gzip(path):
        yield from _parquet_values(source)
        return
    with _open_text(path) as file:
        lines = enumerate(file, 1)
        first = next(((number, text) for number, text in lines if text.strip()), None)
        if first is None:
            return
        opening = first[1].strip()
        if "\0" in opening:
            raise HalluspanError(f"{source}:{first[0]}: not UTF-8 text; save it as UTF-8 CSV or JSON Lines")
        rest = chain([first], lines)
        if suffix in (".csv", ".tsv") or (suffix not in DATA_SUFFIXES and opening[0] not in "[{"):
            yield from table_values(rest, source, key_columns)
        elif _opens_json_document(opening, suffix):
            yield from _json_document_values("".join(text for _, text in rest), first[0])
        else:
            yield from ((number, _json_value(text)) for number, text in rest if text.strip())


def _opens_json_document(line: str, suffix: str) -> bool:
    """Whether a first line starts an array or an object of several lines, and so is no row of JSON Lines."""
    unfinished = line[0] == "{" and line[-1] in ",[{" and suffix not in (".jsonl", ".ndjson")
    return unfinished or line == "{" or bool(re.match(r"\[\s*(\{|\]|$)", line))


def _json_value(text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        return HalluspanError(f"not valid JSON: {getattr(error, 'msg', error)}")


def _json_document_values(text: str, line: int) -> Values:
    """The items of an array, or indented objects one after another."""
    text = text.rstrip()
    counted, position = 0, 0
    is_array = text.lstrip().startswith("[")
    cut_off = is_array and not text.endswith("]")
    if is_array:
        text, position = text.removesuffix("]"), text.index("[") + 1
    decoder = json.JSONDecoder()
    while (position := _BETWEEN_JSON_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            value = HalluspanError(f"not valid JSON: {getattr(error, 'msg', error)}")
            # The next item is the next line that opens an object at the same indentation.
            indentation = text[text.rfind("\n", 0, position) + 1 : position].replace("[", " ")
            position = text.find(f"\n{indentation}{{", position)
            if position < 0:
                yield line, HalluspanError(f"{value}; nothing after it could be read")
                return
        yield line, value
    if cut_off:
        yield (
            line + text.count("\n", counted),
            HalluspanError("the array has no closing ]; is the file cut off?"),
        )


def _parquet_values(source: str) -> Values:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(source).iter_batches(batch_size=256)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except pa.ArrowInvalid as error:
        raise HalluspanError(f"{source}: not a readable Parquet file: {error}") from error

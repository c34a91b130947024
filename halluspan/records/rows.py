"""Files to rows of named fields: JSON Lines, JSON, CSV, TSV, Parquet or standard input."""

import csv
import json
import re
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from types import GeneratorType
from typing import Any

from pydantic import BaseModel

from halluspan.errors import HalluspanError
from halluspan.records.files import note_skipped

DATA_SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv", ".tsv", ".parquet")
_SEPARATORS = ",\t;|"
_LINES_SEARCHED_FOR_HEADER = 30
_BETWEEN_JSON_VALUES = re.compile(r"[\s,]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    """One row of a file, with its names folded by `field_name`, or the reason it could not be read."""

    source: str
    line: int
    number: int
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    from_cells: bool = False

    @property
    def where(self) -> str:
        return f"{self.source}:{self.line}"

    def checked_fields(self) -> dict[str, Any]:
        if self.error:
            raise HalluspanError(f"{self.where}: {self.error}")
        return self.fields


def field_name(name: object) -> str:
    """Fold case and spacing: ` Model Input ` is `model_input`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


def named_fields(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise HalluspanError(f"expected an object with named fields, found {type(value).__name__}")
    fields: dict[str, Any] = {}
    for spelling, given in value.items():
        name, content = field_name(spelling), _plain(given)
        if fields.setdefault(name, content) is not content and fields[name] != content:
            raise HalluspanError(f"the field '{name}' is given twice")
    check_encodable(fields)
    return fields


def _plain(value: Any, depth: int = 2) -> Any:
    """What pandas, numpy, pydantic and LangChain hand over, as lists, dicts and None."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(getattr(value, "page_content", None), str):
        return value.page_content
    if isinstance(value, BaseModel):
        return value.model_dump()
    value = value.tolist() if hasattr(value, "tolist") else value
    if depth and isinstance(value, list | tuple | GeneratorType):
        return [item if type(item) in (str, float) else _plain(item, depth - 1) for item in value]
    return value


def check_encodable(value: Any) -> None:
    """Refuse here what would stop the whole run when the row is written out."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (RecursionError, ValueError):
        raise HalluspanError("the row is nested too deeply") from None
    if _SURROGATE.search(text):
        raise HalluspanError("the text is not valid UTF-8; save the file as UTF-8")


def data_files(path: Path) -> list[Path]:
    """`path` itself, or the data files in it if it is a folder."""
    if not path.is_dir():
        return [path]
    found = sorted(each for each in path.iterdir() if each.name[0] != ".")
    files = [each for each in found if each.suffix.lower() in DATA_SUFFIXES]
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
        for number, (line, value) in enumerate(_values(path, source, key_columns), 1):
            try:
                if isinstance(value, HalluspanError):
                    raise value
                yield Row(source, line, number, named_fields(value), from_cells=isinstance(value, _Cells))
            except HalluspanError as error:
                yield Row(source, line, number, error=str(error))
    except OSError as error:
        raise HalluspanError(f"{source}: {error.strerror or error}") from error


class _Cells(dict[str, str]):
    """A table's row: every value is text, even one that spells a list."""


_Values = Iterator[tuple[int, Any]]


def _values(path: Path | str, source: str, key_columns: Collection[str]) -> _Values:
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        yield from _parquet_values(source)
        return
    piped = str(path) == "-"
    # Undecodable bytes become surrogates, so that they spoil one row and not the whole file.
    with open(
        sys.stdin.fileno() if piped else path,
        encoding="utf-8-sig",
        errors="surrogateescape",
        newline="",
        closefd=not piped,
    ) as file:
        lines = enumerate(file, 1)
        first = next(((number, text) for number, text in lines if text.strip()), None)
        if first is None:
            return
        opening = first[1].strip()
        if "\0" in opening:
            raise HalluspanError(f"{source}:{first[0]}: not UTF-8 text; save it as UTF-8 CSV or JSON Lines")
        rest = chain([first], lines)
        if suffix in (".csv", ".tsv") or (suffix not in DATA_SUFFIXES and opening[0] not in "[{"):
            yield from _table_values(rest, source, key_columns)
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


def _json_document_values(text: str, line: int) -> _Values:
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


def _parquet_values(source: str) -> _Values:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(source).iter_batches(batch_size=256)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except pa.ArrowInvalid as error:
        raise HalluspanError(f"{source}: not a readable Parquet file: {error}") from error


def _table_values(lines: Iterator[tuple[int, str]], source: str, key_columns: Collection[str]) -> _Values:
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
            yield line, _Cells((name, cell) for name, cell in zip(header, cells, strict=False) if name)


def _is_padded(table: str, separator: str) -> bool:
    """Whether every separator is followed by a space. If not, a leading space is text that offsets count."""
    unquoted = "x".join(table.split('"')[::2])
    return separator in unquoted and not re.search(rf"{re.escape(separator)}[^ \r\n]", unquoted)


def _repeats_header(cells: list[str], header: list[str]) -> bool:
    """As where files were joined. In a table of one column, it may as well be an answer."""
    return len(header) > 1 and [field_name(cell.lstrip("\ufeff")) for cell in cells] == header


def _find_header(
    head: list[tuple[int, str]], source: str, key_columns: Collection[str]
) -> tuple[int, str, list[str]]:
    candidates: list[tuple[int, str, list[str]]] = []
    separators = (
        sorted(_SEPARATORS, key=lambda each: each != "\t") if source.lower().endswith(".tsv") else _SEPARATORS
    )
    for position, (_, text) in enumerate(head):
        if candidates and sum(above.count('"') for _, above in head[candidates[0][0] : position]) % 2:
            continue  # Inside a quoted cell.
        for separator in separators:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            if any(field_name(cell) in key_columns for cell in cells):
                candidates.append((position, separator, list(map(field_name, cells))))
    if not candidates:
        raise HalluspanError(
            f"{source}:{head[0][0]}: no header with a column named {' or '.join(key_columns)}"
        )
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

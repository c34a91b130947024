"""Passages cut into units that keep their address: sentences, table rows and JSON records."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import regex

from halluspan.doc import Cell, Unit
from halluspan.evidence.json_units import NO, UNKNOWN, YES, json_units, read_cells
from halluspan.interruption import checkpoint
from halluspan.records.passages import Passage, addressed
from halluspan.records.record import Record
from halluspan.text.markup import RULER, bar_cells, without_inline_marks
from halluspan.text.matching import without_citations
from halluspan.text.prose import prose_sentences, stripped
from halluspan.text.spans import Range

_LINE = regex.compile(r"[^\n]*+\n?")
_CELL = {mark: regex.compile(rf'(?<=^|[\n{mark}])(?: *"[^"\n]*" *|[^\n{mark}]*)') for mark in "\t;,"}
_SENTENCE_END = regex.compile(r"[.!?:。]\s*$")
_SYMBOLS = (
    dict.fromkeys(["✓", "✔", "✔️", "✅"], YES) | dict.fromkeys(["✗", "✘", "❌", "×"], NO) | {"": UNKNOWN}
)
_STATEMENT = regex.compile(r"[.!。！।]\W*$")
_HEADING = regex.compile(r"#+ |.{1,80}[:：]$")


def _plain(text: str) -> str:
    return " ".join(without_inline_marks(without_citations(text)).split())


def _table_shape(text: str, line: Range) -> tuple[str, int] | None:
    """What separates the line's cells, and their number unless that is a bar."""
    content = text[slice(*line)]
    if "|" in content:
        return "|", 0
    for mark in "\t;,":
        # In prose a space follows a comma.
        if (
            mark in content
            and (mark == "\t" or f"{mark} " not in content)
            and not _SENTENCE_END.search(content)
        ):
            return mark, len(_cells(text, line, mark))
    return None


def _cells(text: str, line: Range, mark: str) -> list[Range]:
    if mark == "|":
        return bar_cells(text, *line)
    start, end = line[0], line[1] - text.endswith("\n", *line)
    return [stripped(text, *match.span()) for match in _CELL[mark].finditer(text, start, end)]


def _rows(text: str, lines: list[Range], mark: str) -> Iterator[tuple[Range, tuple[Cell, ...]]]:
    header = [_plain(text[a:b]).strip('"') for a, b in _cells(text, lines[0], mark)]
    for line in lines[1:]:
        if not RULER.fullmatch(text, *line):
            places = _cells(text, line, mark)
            written = (_plain(text[a:b]).strip('"') for a, b in places)
            cells = map(
                Cell, header + [""] * len(places), (_SYMBOLS.get(each, each) for each in written), places
            )
            yield stripped(text, *line), tuple(cells)


def _stretches(text: str) -> Iterator[tuple[Range, tuple[Cell, ...]]]:
    """Each sentence, and each row with its cells."""
    prose_from = 0
    lines = (match.span() for match in _LINE.finditer(text))
    for shape, run in groupby(lines, lambda line: _table_shape(text, line)):
        if shape and len(table := list(run)) > 1:
            yield from ((place, ()) for place in prose_sentences(text[prose_from : table[0][0]], prose_from))
            yield from _rows(text, table, shape[0])
            prose_from = table[-1][1]
    yield from ((place, ()) for place in prose_sentences(text[prose_from:], prose_from))


def _text_units(text: Passage, passage: int, first: int) -> list[Unit]:
    units: list[Unit] = []
    heading: tuple[int, ...] = ()
    for (start, end), cells in _stretches(text):
        checkpoint()
        read = f"• {read_cells(cells)}." if cells else _plain(text[start:end])
        opening = (first,) if units and not units[0].cells else ()
        units.append(Unit(read.lstrip("# "), passage, text.id, (start, end), None, cells, opening + heading))
        if _HEADING.match(read):
            heading = (first + len(units) - 1,)
    return units


def data_of(passage: Passage) -> Any:
    """A tool's result often comes as the text of its JSON."""
    if passage.data is None and passage.lstrip()[:1] in "[{":
        with suppress(ValueError, RecursionError):
            return json.loads(passage)
    return passage.data


def cut_into_units(record: Record) -> list[Unit]:
    """The passages, and then what the user stated. What a question asks or presumes is left out."""
    units: list[Unit] = []
    for number, passage in enumerate(addressed(record.evidence)):
        data = data_of(passage)
        units += (
            json_units(data, number, passage.id, len(units))
            if data
            else _text_units(passage, number, len(units))
        )
    stated = (
        place
        for place in prose_sentences(record.question)
        if _STATEMENT.search(record.question[slice(*place)])
    )
    return units + [
        Unit(_plain(record.question[start:end]), None, place=(start, end)) for start, end in stated
    ]


def cell_places(unit: Unit) -> Iterator[tuple[Cell, Range, Range]]:
    """Where each cell's key and value stand in the unit's text. Neighbours may share one value."""
    done = 0
    for cell in unit.cells:
        start = max(unit.text.find(cell.key, done), done)
        done = start + len(cell.key) * unit.text.startswith(cell.key, start)
        value = max(unit.text.find(cell.text, done), done)
        yield cell, (start, done), (value, value + len(cell.text))
        done = value + len(cell.text) if value <= done + 2 else done


def cell_at(unit: Unit, offset: int) -> Cell | None:
    return next((cell for cell, _, (start, end) in cell_places(unit) if start <= offset < end), None)

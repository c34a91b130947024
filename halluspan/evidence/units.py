"""Passages cut into units that keep their address: sentences, table rows and JSON records."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import regex

from halluspan.doc import Cell, Unit
from halluspan.evidence.html_tables import html_tables
from halluspan.evidence.json_units import json_units, read_cells
from halluspan.evidence.notations import spelled_out, without_calls
from halluspan.evidence.tables import Table, line_tables, plain
from halluspan.interruption import checkpoint
from halluspan.records.passages import Passage, addressed
from halluspan.records.python_literal import spelled_value
from halluspan.records.record import Record
from halluspan.text.markup import blanks
from halluspan.text.prose import prose_sentences
from halluspan.text.spans import Range

# A sentence, or a row with its cells.
Stretch = tuple[Range, tuple[Cell, ...]]
_BOM = "\ufeff"
_STATEMENT = regex.compile(r"[.!。！।]\W*$")
_HEADING = regex.compile(r"#+ |.{1,80}[:：]$")
_ENTITY = regex.compile(r"&(?:[a-z]{2,8}\d{0,2}|#\d{2,5}|#x[\da-fA-F]{2,4});")
_HYPHENATED = regex.compile(r"-(?<=\p{Ll}{2}-)\r?\n *(?=\p{Ll}{2})")
# A page's full line that breaks at a number or a hyphen, in a sentence that soon ends. A log's lines do not.
_WRAP_AT_VALUE = regex.compile(
    r"\r?\n(?<=[^\n:=|]{40}\r?\n)"
    r"(?:(?<=[\d%-]\r?\n)(?=\p{Ll})|(?<=[\p{Ll},]\r?\n)(?=\p{Sc}\d|\d[\d,.]*+(?<![.])[ %]))"
    r"(?=[^\n:=|]{0,130}?(?:\n[^\n:=|]{0,130}?)?\.(?:\s|$))"
)


def data_of(passage: Passage) -> Any:
    """A tool's result often comes as the text of its JSON, or as Python prints it."""
    text = passage.removeprefix(_BOM).strip()
    if passage.data is None and text[:1] in "[{":
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if text.endswith(("]", "}")):
            printed = spelled_value(without_calls(text))
            return None if isinstance(printed, str) else printed
    return passage.data


def _tables(text: str, start: int) -> Iterator[Table]:
    done = start
    for table in html_tables(text):
        yield from line_tables(text, done, table.place[0])
        yield table
        done = table.place[1]
    yield from line_tables(text, done, len(text))


class Cutter:
    """A stored model's chooser overrides the first four methods."""

    def data(self, passage: Passage) -> Any:
        return spelled_out(data_of(passage))

    def read(self, sentence: str) -> str:
        return plain(_ENTITY.sub(lambda entity: html.unescape(entity[0]), _HYPHENATED.sub("", sentence)))

    def stretches(self, text: str) -> Iterator[Stretch]:
        def sentences(start: int, end: int) -> Iterator[Stretch]:
            return (
                (place, ()) for place in prose_sentences(_WRAP_AT_VALUE.sub(blanks, text[start:end]), start)
            )

        done = int(text.startswith(_BOM))
        for (start, end), rows in _tables(text, done):
            yield from sentences(done, start)
            yield from rows
            done = end
        yield from sentences(done, len(text))

    def addresses(self, record: Record) -> list[str]:
        """The id of a tool's record is one of its values."""
        passages = addressed(record.evidence)
        ids = [each.id for each in passages if isinstance(each.id, str) and each.data is None]
        return [*ids, *(origin for each in passages for origin in each.origins)]

    def _text_units(self, text: Passage, passage: int, first: int) -> list[Unit]:
        units: list[Unit] = []
        heading: tuple[int, ...] = ()
        for (start, end), cells in self.stretches(text):
            checkpoint()
            read = f"• {read_cells(cells)}." if cells else self.read(text[start:end])
            opening = (first,) if units and not units[0].cells else ()
            units.append(
                Unit(read.lstrip("# "), passage, text.id, (start, end), None, cells, opening + heading)
            )
            if _HEADING.match(read):
                heading = (first + len(units) - 1,)
        return units

    def units(self, record: Record) -> list[Unit]:
        """The passages, and then what the user stated. What a question asks or presumes is left out."""
        units: list[Unit] = []
        for number, passage in enumerate(addressed(record.evidence)):
            if data := self.data(passage):
                units += json_units(data, number, passage.id, len(units))
            else:
                units += self._text_units(passage, number, len(units))
        said = ((record.question[start:end], (start, end)) for start, end in prose_sentences(record.question))
        return units + [
            Unit(plain(text), None, place=place) for text, place in said if _STATEMENT.search(text)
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

"""The chooser whose tables all have a header and a separator, and which reads JSON's values as they stand."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from halluspan.components import component
from halluspan.evidence.context import ContextChooser
from halluspan.evidence.tables import LINE, SENTENCE_END, cell_texts, plain, row_cells, separated_cells
from halluspan.evidence.units import Cutter, Stretch
from halluspan.records.passages import Passage
from halluspan.records.record import Record
from halluspan.text.markup import RULER
from halluspan.text.prose import prose_sentences, stripped
from halluspan.text.spans import Range


def _shape(text: str, line: Range) -> tuple[str, int] | None:
    content = text[slice(*line)]
    if "|" in content:
        return "|", 0
    for mark in "\t;,":
        if (
            mark in content
            and (mark == "\t" or f"{mark} " not in content)
            and not SENTENCE_END.search(content)
        ):
            return mark, len(separated_cells(text, line, mark))
    return None


def _rows(text: str, lines: list[Range], mark: str) -> Iterator[Stretch]:
    header = cell_texts(text, separated_cells(text, lines[0], mark))
    for line in lines[1:]:
        if not RULER.fullmatch(text, *line):
            places = separated_cells(text, line, mark)
            yield stripped(text, *line), row_cells(header, cell_texts(text, places), places)


class _Cutter(Cutter):
    def data(self, passage: Passage) -> Any:
        if passage.data is None and passage.lstrip()[:1] in "[{":
            with suppress(ValueError, RecursionError):
                return json.loads(passage)
        return passage.data

    def addresses(self, record: Record) -> list[str]:
        return []

    def read(self, sentence: str) -> str:
        return plain(sentence)

    def stretches(self, text: str) -> Iterator[Stretch]:
        done = 0
        for shape, run in groupby(
            (match.span() for match in LINE.finditer(text)), lambda at: _shape(text, at)
        ):
            if shape and len(table := list(run)) > 1:
                yield from ((place, ()) for place in prose_sentences(text[done : table[0][0]], done))
                yield from _rows(text, table, shape[0])
                done = table[-1][1]
        yield from ((place, ()) for place in prose_sentences(text[done:], done))


@component("chooser", "context.v1")
class SeparatedTablesChooser(ContextChooser):
    cutter = _Cutter()

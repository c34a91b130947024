"""Tables in a passage's text: with bars, tabs, semicolons or commas, or in aligned columns."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex

from halluspan.doc import Cell
from halluspan.evidence.json_units import UNKNOWN
from halluspan.text.markup import RULER, SIGNS, bar_cells, without_inline_marks
from halluspan.text.matching import without_citations
from halluspan.text.prose import stripped
from halluspan.text.spans import Range, runs

LINE = regex.compile(r"[^\n]*+\n?")
SENTENCE_END = regex.compile(r"[.!?:。]\s*$")
_CELL = {mark: regex.compile(rf'(?<=^\ufeff?|[\n{mark}])(?: *"[^"\n]*" *|[^\n{mark}]*)') for mark in "\t;,"}
_QUOTED = regex.compile(r'"[^"\n]*"')
_PARTING_COMMA = regex.compile(r"(?<!\d),|,(?!\d{3}\b)")
_BOX_RULER = regex.compile(r"\s*+\+?(?:-++\+)++-*+\s*+")
_GUTTER = regex.compile(r"\S {2,}+\S")
_TITLE = regex.compile(r"(?:(?:19|20)\d\d|[\p{L}%][^\s=]{0,23})(?: \S+){0,3}|")
_FIGURE = regex.compile(r"(?!(?:19|20)\d\d$)\W*\d")
_WIDEST_ALIGNED = 400
# Two columns are as often names beside their values.
LEAST_COLUMNS = 3
_HAS_WORD = regex.compile(r"\w")
# A row's range, and those of its cells.
_Row = tuple[Range, list[Range]]


class Table(NamedTuple):
    """`rows` are each one's range and cells."""

    place: Range
    rows: list[tuple[Range, tuple[Cell, ...]]]


def plain(text: str) -> str:
    return " ".join(without_inline_marks(without_citations(text)).split())


def separated_cells(text: str, line: Range, mark: str) -> list[Range]:
    if mark == "|":
        return bar_cells(text, *line)
    start, end = line[0], line[1] - text.endswith("\n", *line)
    return [stripped(text, *match.span()) for match in _CELL[mark].finditer(text, start, end)]


def cell_texts(text: str, places: Sequence[Range]) -> list[str]:
    return [plain(text[start:end]).strip('"') for start, end in places]


def row_cells(header: Sequence[str], written: Sequence[str], places: Sequence[Range]) -> tuple[Cell, ...]:
    values = (SIGNS.get(each, each) or UNKNOWN for each in written)
    return tuple(map(Cell, [*header, *[""] * len(places)], values, places))


def starts_with_data(first: Sequence[str], second: Sequence[str]) -> bool:
    """As in "Joining fee | £15" above "Monthly fee | £30". Bare numbers may head columns, as sizes do."""
    shapes = ([regex.sub(r"\d[\d.,]*", "0", cell) for cell in row] for row in (first, second))
    alike = [cell for cell, a, b in zip(first, *shapes, strict=False) if _FIGURE.match(cell) and a == b]
    return any(len(first) < LEAST_COLUMNS or not cell.isdecimal() for cell in alike)


def table_of(
    place: Range, rows: Sequence[_Row], written: Sequence[list[str]], header: Sequence[str]
) -> Table:
    """The first row is left out if it is the `header`."""
    if header is written[0]:
        rows, written = rows[1:], written[1:]
    return Table(
        place,
        [(row, row_cells(header, own, places)) for (row, places), own in zip(rows, written, strict=True)],
    )


def _shape(text: str, line: Range) -> tuple[str, int] | None:
    """What separates the line's cells, and their number unless that is a bar or a gutter."""
    content = _QUOTED.sub('""', text[slice(*line)])
    # A tab that only indents parts nothing.
    content = content if "\t" in content.lstrip() else content.lstrip()
    if "|" in text[slice(*line)] or _BOX_RULER.fullmatch(text, *line):
        return "|", 0
    if SENTENCE_END.search(content):
        return None
    if "\t" not in content and _GUTTER.search(content) and line[1] - line[0] < _WIDEST_ALIGNED:
        return " ", 0
    # In prose a space follows a comma.
    marks = (mark for mark in "\t;," if mark in content and (mark == "\t" or f"{mark} " not in content))
    return next(((mark, len(separated_cells(text, line, mark))) for mark in marks), None)


def _aligned_cells(text: str, lines: Sequence[Range]) -> list[list[Range]]:
    """Columns part where every line is blank. Lists of options are aligned too, but have no figures."""
    inked = np.zeros((len(lines), _WIDEST_ALIGNED), bool)
    for row, (start, end) in zip(inked, lines, strict=True):
        row[: end - start] = [not letter.isspace() for letter in text[start:end]]
    columns = (
        own
        for own in runs(inked.sum(0) > 0)[1:]
        if all(each[:, slice(*own)].any() for each in (inked[:1], inked[1:]))
    )
    edges = [0, *(start for start, _ in columns), _WIDEST_ALIGNED]
    cells = [
        [stripped(text, min(start + a, end), min(start + b, end)) for a, b in pairwise(edges)]
        for start, end in lines
    ]
    header, *rows = ([text[a:b] for a, b in row] for row in cells)
    has_figures = any(all(map(_FIGURE.match, column)) for column in zip(*rows, strict=True))
    return (
        cells if has_figures and len(header) >= LEAST_COLUMNS and all(map(_TITLE.fullmatch, header)) else []
    )


def _filled_lines(text: str, lines: Sequence[Range], mark: str) -> list[Range]:
    """Without rulers, a spreadsheet's empty rows, and a title in the first cell above its header."""
    kept = [
        line
        for line in lines
        if not RULER.fullmatch(text, *line) and text[slice(*line)].strip(f"{mark} \r\n")
    ]
    title = regex.compile(rf"[^{mark}]*+[{mark}]{{2,}}\s*")
    return list(dropwhile(lambda line: mark in ",;\t" and title.fullmatch(text, *line), kept))


def _line_table(text: str, lines: list[Range], mark: str, above: Sequence[str]) -> Table | None:
    """`above` is the header of a like table that only blank lines part from these."""
    kept = _filled_lines(text, lines, mark)
    if len(kept) < 2 - bool(above) or (
        mark == "," and not (above or _PARTING_COMMA.search(text[slice(*kept[0])]))
    ):
        return None
    cells = (
        _aligned_cells(text, kept) if mark == " " else [separated_cells(text, line, mark) for line in kept]
    )
    if not cells:
        return None
    rows = [(stripped(text, *line), own) for line, own in zip(kept, cells, strict=True)]
    written = [cell_texts(text, own) for own in cells]
    has_title = any(_HAS_WORD.search(text, *line) for line in lines[: lines.index(kept[0])])
    place = kept[0][0] if has_title else lines[0][0], lines[-1][1]
    if above and any(map(_FIGURE.match, written[0])):
        return table_of(place, rows, written, above)
    if len(kept) < 2:
        return None
    is_ruled = lines[lines.index(kept[0]) + 1] != kept[1]
    is_headed = is_ruled or not starts_with_data(*written[:2])
    return table_of(place, rows, written, written[0] if is_headed else [])


def line_tables(text: str, start: int, end: int) -> Iterator[Table]:
    lines = (match.span() for match in LINE.finditer(text, start, end))
    headers: dict[tuple[str, int], list[str]] = {}
    for shape, run in groupby(lines, lambda line: _shape(text, line)):
        own = list(run)
        if shape and (table := _line_table(text, own, shape[0], headers.get(shape, []))):
            yield table
            headers = {shape: [cell.key for cell in table.rows[0][1]]} if shape[1] else {}
        elif text[own[0][0] : own[-1][1]].strip():
            headers = {}

"""Tables in a passage's text: with bars, tabs, semicolons or commas, in aligned columns, or in HTML."""

import html
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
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
_CELL = {mark: regex.compile(rf'(?<=^|[\n{mark}])(?: *"[^"\n]*" *|[^\n{mark}]*)') for mark in "\t;,"}
_QUOTED = regex.compile(r'"[^"\n]*"')
_PARTING_COMMA = regex.compile(r"(?<!\d),|,(?!\d{3}\b)")
_BOX_RULER = regex.compile(r"\s*+\+?(?:-++\+)++-*+\s*+")
_GUTTER = regex.compile(r"\S {2,}+\S")
_TITLE = regex.compile(r"(?:(?:19|20)\d\d|[\p{L}%][^\s=]{0,23})(?: \S+){0,3}|")
_FIGURE = regex.compile(r"(?!(?:19|20)\d\d$)\W*\d")
_WIDEST_ALIGNED = 400
# Two columns are as often names beside their values.
_LEAST_COLUMNS = 3
_HTML_TAG = regex.compile(r"(?i)<(?P<closes>/)?(?P<name>table|tr|t[dh])\b[^<>]*>")
_ANY_TAG = regex.compile(r"</?[a-zA-Z][^<>]*>")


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


def row_cells(header: Sequence[str], written: Sequence[str], places: Sequence[Range]) -> tuple[Cell, ...]:
    values = (SIGNS.get(each, each) or UNKNOWN for each in written)
    return tuple(map(Cell, [*header, *[""] * len(places)], values, places))


def _starts_with_data(first: Sequence[str], second: Sequence[str]) -> bool:
    """As in "Joining fee | £15" above "Monthly fee | £30". Bare numbers may head columns, as sizes do."""
    shapes = ([regex.sub(r"\d[\d.,]*", "0", cell) for cell in row] for row in (first, second))
    alike = [cell for cell, a, b in zip(first, *shapes, strict=False) if _FIGURE.match(cell) and a == b]
    return any(len(first) < _LEAST_COLUMNS or not cell.isdecimal() for cell in alike)


def _table(
    place: Range, rows: Sequence[tuple[Range, list[Range]]], written: list[list[str]], is_headed: bool
) -> Table:
    header = written[0] if is_headed else []
    cells = [(row, row_cells(header, own, places)) for (row, places), own in zip(rows, written, strict=True)]
    return Table(place, cells[is_headed:])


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
        cells if has_figures and len(header) >= _LEAST_COLUMNS and all(map(_TITLE.fullmatch, header)) else []
    )


def _line_table(text: str, lines: list[Range], mark: str) -> Table | None:
    kept = [line for line in lines if not RULER.fullmatch(text, *line)]
    if len(kept) < 2 or (mark == "," and not _PARTING_COMMA.search(text[slice(*kept[0])])):
        return None
    cells = (
        _aligned_cells(text, kept) if mark == " " else [separated_cells(text, line, mark) for line in kept]
    )
    if not cells:
        return None
    rows = [(stripped(text, *line), own) for line, own in zip(kept, cells, strict=True)]
    written = [[plain(text[a:b]).strip('"') for a, b in own] for own in cells]
    is_ruled = lines[lines.index(kept[0]) + 1] != kept[1]
    return _table((lines[0][0], lines[-1][1]), rows, written, is_ruled or not _starts_with_data(*written[:2]))


def _line_tables(text: str, start: int, end: int) -> Iterator[Table]:
    lines = (match.span() for match in LINE.finditer(text, start, end))
    for shape, run in groupby(lines, lambda line: _shape(text, line)):
        if shape and (table := _line_table(text, list(run), shape[0])):
            yield table


def _html_tables(text: str) -> Iterator[Table]:
    """Only simple ones. Where cells span or tables nest, a header's columns are not a row's."""
    tags: list[regex.Match[str]] = []
    for tag in _HTML_TAG.finditer(text):
        is_table = tag["name"].lower() == "table"
        if is_table and not tag["closes"]:
            tags = [tag]
        elif tags:
            tags.append(tag)
        if is_table and tag["closes"]:
            yield from filter(None, [_html_table(text, tags)])
            tags = []


def _html_table(text: str, tags: Sequence[regex.Match[str]]) -> Table | None:
    def read(start: int, end: int) -> str:
        return plain(html.unescape(_ANY_TAG.sub(" ", text[start:end])))

    rows: list[list[Range]] = [[]]
    titles = set()
    for tag, following in pairwise(tags[1:]):
        if tag["name"].lower() == "tr":
            rows.append([])
        elif not tag["closes"]:
            rows[-1].append(stripped(text, tag.end(), following.start()))
            titles |= {rows[-1][-1]} if tag["name"].lower() == "th" else set()
    rows = list(filter(None, rows))
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return None
    written = [[read(*cell) for cell in row] for row in rows]
    is_headed = titles.issuperset(rows[0][1:]) or (
        len(rows[0]) >= _LEAST_COLUMNS and not _starts_with_data(*written[:2])
    )
    # A caption before or after the rows stays prose.
    start = tags[1].start() if read(tags[0].end(), rows[0][0][0]) else tags[0].start()
    end = rows[-1][-1][1] if read(rows[-1][-1][1], tags[-1].start()) else tags[-1].end()
    return _table(
        (start, end),
        [((row[0][0], row[-1][1]), row) for row in rows],
        written,
        is_headed and len(rows[0]) > 1,
    )


def find_tables(text: str, start: int) -> Iterator[Table]:
    done = start
    for table in _html_tables(text):
        yield from _line_tables(text, done, table.place[0])
        yield table
        done = table.place[1]
    yield from _line_tables(text, done, len(text))

"""Tables in a passage's HTML."""

import html
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from halluspan.evidence.tables import LEAST_COLUMNS, Table, plain, starts_with_data, table_of
from halluspan.text.prose import stripped
from halluspan.text.spans import Range

_HTML_TAG = regex.compile(r"(?i)<(?P<closes>/)?(?P<name>table|tr|t[dh])\b[^<>]*>")
_ANY_TAG = regex.compile(r"</?[a-zA-Z][^<>]*>")


def html_tables(text: str) -> Iterator[Table]:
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
        len(rows[0]) >= LEAST_COLUMNS and not starts_with_data(*written[:2])
    )
    # A caption before or after the rows stays prose.
    start = tags[1].start() if read(tags[0].end(), rows[0][0][0]) else tags[0].start()
    end = rows[-1][-1][1] if read(rows[-1][-1][1], tags[-1].start()) else tags[-1].end()
    placed = [((row[0][0], row[-1][1]), row) for row in rows]
    is_headed &= len(rows[0]) > 1
    return table_of((start, end), placed, written, written[0] if is_headed else [])

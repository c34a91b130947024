"""A wiki page's HTML as lines of text. A table's row is one line, with its cells named by their headers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

_VOID = {"area", "br", "col", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_BLOCKS = {"blockquote", "br", "caption", "dd", "div", "dt", "figcaption", "hr", "li", "p", "pre"}
_BLOCKS |= {f"h{level}" for level in range(1, 7)}
# Footnotes, navigation and editors' notices state nothing about the subject.
_LEFT_OUT_CLASSES = {
    "error", "hatnote", "metadata", "mw-editsection", "navbox", "noprint", "reference", "references",
    "reflist", "sidebar", "sortkey", "toc",
}  # fmt: skip
_HIDDEN = re.compile(r"display\s*:\s*none")
_WIDEST_CELL = 100


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Element | str"] = field(default_factory=list)

    @property
    def left_out(self) -> bool:
        return (
            self.tag in ("style", "script")
            or not _LEFT_OUT_CLASSES.isdisjoint(self.attributes.get("class", "").split())
            or bool(_HIDDEN.search(self.attributes.get("style", "")))
        )

    def parts(self, *tags: str) -> list["_Element"]:
        return [each for each in self.children if isinstance(each, _Element) and each.tag in tags]

    def span(self, name: str) -> int:
        given = re.match(r"[1-9]\d{0,3}", self.attributes.get(name, "").strip())
        return int(given[0]) if given else 1


class _Tree(HTMLParser):
    """MediaWiki closes every element, so none of HTML's rules of recovery are needed."""

    def __init__(self) -> None:
        super().__init__()
        self.open = [_Element("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = _Element(tag, {name: value or "" for name, value in attrs})
        if not element.left_out:
            self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if any(element.tag == tag for element in self.open):
            while self.open.pop().tag != tag:
                pass

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data.replace("\n", " "))


def page_text(html: str) -> str:
    tree = _Tree()
    tree.feed(html)
    tree.close()
    return "\n".join(_lines(tree.open[0]))


def _lines(element: _Element) -> list[str]:
    lines = (re.sub(r"[ \t\r]+", " ", line).strip() for line in _text(element).split("\n"))
    return [line for line in lines if line]


def _text(node: _Element | str) -> str:
    if isinstance(node, str):
        return node
    if node.tag == "table":
        return "\n".join(["", *map(_text, node.parts("caption")), *_table_lines(node), ""])
    if node.tag == "img" and "mwe-math" in node.attributes.get("class", ""):
        return node.attributes.get("alt", "")
    inner = "".join(map(_text, node.children))
    if node.tag == "sup" and re.fullmatch(r"[-−]?\d+", inner):
        return f"^{inner}"  # Or ten to the third would read as 103.
    return f"\n{inner}\n" if node.tag in _BLOCKS else inner


@dataclass(frozen=True, eq=False)
class _Cell:
    lines: list[str]
    is_header: bool

    @property
    def text(self) -> str:
        return (" " if self.is_header else ", ").join(self.lines)


def _grid(table: _Element) -> Iterator[dict[int, _Cell]]:
    """Each row's cells by column; one that spans rows or columns is in all of them."""
    held: dict[int, tuple[_Cell, int]] = {}
    sections = [table, *table.parts("thead", "tbody", "tfoot")]
    for row in (row for section in sections for row in section.parts("tr")):
        held = {column: (cell, rows - 1) for column, (cell, rows) in held.items() if rows > 1}
        column = 0
        for element in row.parts("th", "td"):
            cell = _Cell(_lines(element), element.tag == "th")
            for _ in range(min(element.span("colspan"), _WIDEST_CELL)):
                while column in held:
                    column += 1
                held[column] = (cell, element.span("rowspan"))
        yield {column: held[column][0] for column in sorted(held)}


def _table_lines(table: _Element) -> Iterator[str]:
    headers: list[dict[int, _Cell]] = []
    used = False
    for row in _grid(table):
        first_columns = {cell: column for column, cell in reversed(row.items())}
        cells = sorted((cell for cell in first_columns if cell.lines), key=first_columns.__getitem__)
        if len(first_columns) == 1 and not (headers and len(row) == 1):
            # A title across the table, or a cell that only holds another table.
            yield from (line for cell in cells for line in cell.lines)
        elif cells and all(cell.is_header for cell in cells) and _heads_columns(row):
            headers, used = [row] if used else [*headers, row], False
        elif headers:
            used = True
            yield "; ".join(_named(cell, first_columns[cell], headers) for cell in cells)
        elif len(cells) > 1 and cells[0].is_header:
            yield f"{cells[0].text.rstrip(':：')}: " + "; ".join(cell.text for cell in cells[1:])
        else:
            yield "; ".join(cell.text for cell in cells)
    if not used:
        yield from ("; ".join(cell.text for cell in dict.fromkeys(row.values())) for row in headers)


def _heads_columns(row: dict[int, _Cell]) -> bool:
    """An infobox's label beside an empty value does not."""
    return all(cell.is_header for cell in list(row.values())[1:])


def _named(cell: _Cell, column: int, headers: list[dict[int, _Cell]]) -> str:
    above = dict.fromkeys(row[column] for row in headers if column in row)
    name = " ".join(header.text for header in above).strip()
    return f"{name}: {cell.text}" if name else cell.text

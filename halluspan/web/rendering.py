"""An answer's Markdown as a tree whose leaves are ranges of the answer, so that marks land on its characters.

A node is an element, `{"tag", "children", ...}`; a range, `[start, end]`; a range that reads as other text,
as an entity does, `[start, end, text]`; or white space that has no range.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from halluspan.text.spans import Range

Element = dict[str, Any]
Node = Element | Range | tuple[int, int, str] | str
# Where each character of a block's content stands in the answer.
_Places = list[int | None]
_InlineRule = Callable[[StateInline, bool], bool]

_LINE = regex.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")
_CELL = regex.compile(r"(?:\\\||[^|])++")


def _noting_its_end(rule: _InlineRule) -> _InlineRule:
    """A link's token does not say how long its address was as written."""

    def noting(state: StateInline, silent: bool) -> bool:
        if (found := rule(state, silent)) and not silent:
            state.tokens[-1].meta["end"] = state.pos
        return found

    return noting


# Indented text and a link's definition are checked as prose, so they are shown as prose.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["code", "reference", "autolink", "text_join"])
)
_PARSER.inline.ruler.at("link", _noting_its_end(rules_inline.link))
_PARSER.inline.ruler.at("image", _noting_its_end(rules_inline.image))


def rendered(answer: str) -> list[Node]:
    """If the parser would lose text, as it does in blocks nested too deeply, the answer is shown as typed."""
    try:
        return _Blocks(answer).nodes()
    except ValueError:
        return [_element("p", [(0, len(answer))])]


def _element(tag: str, children: Sequence[Node] = (), **details: Any) -> Element:
    return {"tag": tag, "children": list(children), **details}


def _nest(open_elements: list[Element], token: Token) -> None:
    if token.nesting < 0:
        open_elements.pop()
        return
    element = _element(token.tag)
    if "href" in token.attrs:
        element = _element("link", address=token.attrs["href"])
    elif "start" in token.attrs:
        element["start"] = token.attrs["start"]
    elif "style" in token.attrs:
        element["align"] = str(token.attrs["style"]).removeprefix("text-align:")
    open_elements[-1]["children"].append(element)
    open_elements.append(element)


def _leaves(text: str, places: _Places) -> Iterator[Node]:
    shifts = (None if place is None else place - at for at, place in enumerate(places))
    start = 0
    for shift, run in groupby(shifts):
        end = start + len(list(run))
        yield text[start:end] if shift is None else (start + shift, end + shift)
        start = end


class _Blocks:
    """The parser gives a block's lines, and its content without the marks that open each line."""

    def __init__(self, answer: str) -> None:
        self._text = answer.replace("\0", "\ufffd")
        self._lines = [match.span() for match in _LINE.finditer(self._text)]
        self._cells: Iterator[Range] = iter(())

    def nodes(self) -> list[Node]:
        open_elements = [_element("")]
        tokens = _PARSER.parse(self._text)
        for at, token in enumerate(tokens):
            parent, lines = open_elements[-1], self._lines[slice(*token.map)] if token.map else []
            if token.level >= _PARSER.options["maxNesting"] - 1:
                raise ValueError("nested too deeply")
            if token.type == "tr_open":
                self._cells = (match.span() for match in _CELL.finditer(self._text, *lines[0]))
            elif token.type == "tr_close":
                parent["children"] += self._surplus_cells()
            if token.nesting:
                _nest(open_elements, token)
            elif token.type == "inline":
                places = self._places(token.content, tokens[at - 1], lines)
                parent["children"] += _Inline(token, places).nodes()
            elif token.type == "fence":
                code = token.content.removesuffix("\n")
                parent["children"].append(_element("pre", [*_leaves(code, self._in_lines(code, lines[1:]))]))
            else:
                parent["children"].append(_element(token.tag))
        return open_elements[0]["children"]

    def _places(self, content: str, opening: Token, lines: list[Range]) -> _Places:
        if opening.tag in ("th", "td"):
            written = content.replace("|", r"\|")
            start = self._start_of(written, self._cells)
            return [start + at for at in range(len(written)) if not written.startswith(r"\|", at)]
        if opening.markup.startswith("#"):
            start = self._text.index(content, self._text.index("#", *lines[0]) + len(opening.markup))
            return list(range(start, start + len(content)))
        return self._in_lines(content, lines)

    def _in_lines(self, content: str, lines: list[Range]) -> _Places:
        places: _Places = []
        remaining = iter(lines)
        for line in content.split("\n"):
            written, after = line.strip(), len(line) - len(line.rstrip())
            start = self._start_of(written, remaining)
            places += [None] * (len(line) - len(written) - after)
            places += [*range(start, start + len(written)), *[None] * (after + 1)]
        return places[:-1]

    def _start_of(self, written: str, stretches: Iterator[Range]) -> int:
        """Where `written` starts, in the next line or cell that ends with it."""
        if not written:
            return 0
        for start, end in stretches:
            if (stretch := self._text[start:end].rstrip()).endswith(written):
                return start + len(stretch) - len(written)
        raise ValueError("not found")

    def _surplus_cells(self) -> list[Element]:
        """The parser drops cells that have no header, but they were checked."""
        return [_element("td", [cell]) for cell in self._cells if self._text[slice(*cell)].strip(" \t\r\n>")]


class _Inline:
    """Inline tokens have no offsets, but their text and marks, in order, spell the block's content."""

    def __init__(self, block: Token, places: _Places) -> None:
        self._tokens, self._places = block.children or [], places
        # In code, a line's end reads as a space.
        self._written, self._flat = block.content, block.content.replace("\n", " ")
        self._at = 0

    def nodes(self) -> list[Node]:
        open_elements = [_element("")]
        for token in self._tokens:
            if token.nesting:
                self._pass("[" if token.type == "link_open" else token.markup)
                _nest(open_elements, token)
            else:
                open_elements[-1]["children"] += self._content(token)
            self._at = token.meta.get("end", self._at)
        return open_elements[0]["children"]

    def _content(self, token: Token) -> list[Node]:
        if token.type in ("softbreak", "hardbreak"):
            self._at = self._written.index("\n", self._at) + 1
            return ["\n"]
        if token.type == "text_special" and token.content != token.markup:
            places = [place for place in self._places[self._pass(token.markup)] if place is not None]
            return [(places[0], places[-1] + 1, token.content)]
        if token.type == "image":
            self._pass("![")
            return [_element("image", self._text(token.content), address=token.attrs["src"])]
        if token.type == "code_inline":
            self._pass(token.markup)
            code = self._text(token.content)
            self._pass(token.markup)
            return [_element("code", code)]
        return self._text(token.content)

    def _text(self, text: str) -> list[Node]:
        return list(_leaves(text, self._places[self._pass(text)]))

    def _pass(self, text: str) -> slice:
        start = self._flat.index(text.replace("\n", " "), self._at)
        self._at = start + len(text)
        return slice(start, self._at)

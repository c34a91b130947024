"""Markdown's inline marks, citation marks and table rows, found in place so that offsets hold."""

from itertools import pairwise

import regex

from halluspan.text.prose import stripped
from halluspan.text.spans import Range

_INLINE = regex.compile(
    r"\*{2,3}|~~|`+|(?<!\w)__|__(?!\w)|(?<![\w*])\*(?=\S)|(?<=\S)\*(?![\w*])|(?<!\S)_(?=\p{L})|(?<=[\p{L}.])_(?!\S)"
    r"|!?\[(?=[^\[\]\n]{1,200}\]\()|\](?=\()|\\(?=[\p{P}$|])"
    r"|</?(?:br|b|i|u|em|strong|p|li|[uo]l|sup|sub|code|span|div|details|summary) ?/?>"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]"
)
YES, NO = "yes", "no"
SIGNS = dict.fromkeys(["✓", "✔", "✔️", "✅"], YES) | dict.fromkeys(["✗", "✘", "❌", "×"], NO)
_BAR = regex.compile(r"(?<!\\)\|")
RULER = regex.compile(r"[\s|:+]*+-[\s|:+-]*+")
BULLET = regex.compile(r"[ \t>]*+(?:(?:[-+*–]|\d{1,2}[.)])\s+|[•◦▪·・]\s*|\d{1,2}[.、）](?=\p{Han}))")


def blanks(match: regex.Match[str]) -> str:
    return " " * len(match[0])


def without_inline_marks(text: str) -> str:
    return _INLINE.sub(blanks, text)


def bar_cells(text: str, start: int, end: int) -> list[Range]:
    """The cells of a table row, with or without its outer bars."""
    start, end = stripped(text, start, end)
    bars = [match.start() for match in _BAR.finditer(text, start, end)]
    edges = [start - 1] * (start not in bars[:1]) + bars + [end] * (end - 1 not in bars[-1:])
    return [stripped(text, left + 1, right) for left, right in pairwise(edges)]

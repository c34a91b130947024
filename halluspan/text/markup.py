"""Markdown's inline marks, citation marks and table rows, found in place so that offsets hold."""

from collections.abc import Iterable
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
SIGNS = dict.fromkeys(["✓", "✔", "✔️", "✅"], "yes") | dict.fromkeys(["✗", "✘", "❌", "×"], "no")
# A URL, a file or a chunk's id is a citation anywhere. A title is one only in brackets, or after a label.
_ADDRESS = regex.compile(r"(?=.*\p{L})(?=.*\w[./_:#-]+\w)\S{5,500}")
_SCHEME = regex.compile(r"^https?://(?:www\.)?")
_LABEL = r"\b(?i:sources?|quelle|fuente|fonte): "
_CITED_ADDRESS = (
    rf"[(\[<]?(?:{_LABEL})?(?<![\w./-])\L<names>/?(?![\w/-]|\.\w)(?:\?utm_[\w=&.-]+)?(?:#[\w-]+)?[)\]>]?"
)
_CITED_TITLE = rf"[(\[](?:{_LABEL})?\L<names>[)\]]|{_LABEL}\L<names>(?=[.)]?\s*(?:\n|$))"
_BAR = regex.compile(r"(?<!\\)\|")
RULER = regex.compile(r"[\s|:+]*+-[\s|:+-]*+")
BULLET = regex.compile(r"[ \t>]*+(?:(?:[-+*–]|\d{1,2}[.)])\s+|[•◦▪·・]\s*|\d{1,2}[.、）](?=\p{Han}))")


def blanks(match: regex.Match[str]) -> str:
    return " " * len(match[0])


def without_inline_marks(text: str) -> str:
    return _INLINE.sub(blanks, text)


def without_addresses(written: str, blanked: str, addresses: Iterable[str]) -> str:
    """Blanks each that the answer cites, with a link's brackets and a label such as "Source:"."""
    forms = (form.rstrip("/") for each in addresses for form in (each, _SCHEME.sub("", each)))
    names = [form for form in forms if len(form) > 2 and form in written]
    letters = list(blanked)
    for pattern, own in ((_CITED_ADDRESS, list(filter(_ADDRESS.fullmatch, names))), (_CITED_TITLE, names)):
        for match in regex.finditer(pattern, written, names=own) if own else ():
            letters[slice(*match.span())] = blanks(match)
    return "".join(letters)


def bar_cells(text: str, start: int, end: int) -> list[Range]:
    """The cells of a table row, with or without its outer bars."""
    start, end = stripped(text, start, end)
    bars = [match.start() for match in _BAR.finditer(text, start, end)]
    edges = [start - 1] * (start not in bars[:1]) + bars + [end] * (end - 1 not in bars[-1:])
    return [stripped(text, left + 1, right) for left, right in pairwise(edges)]

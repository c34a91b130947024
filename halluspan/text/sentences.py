"""Sentence ranges in any script, without a model."""

import regex

from halluspan.text.spans import Range

_CLOSERS = r"""(?:["'”’»)」』*_]|\[\d{1,3}\])*+"""
# A full stop after an initial, a title or an ordinal ("J. Smith", "Dr. Rao", "3. Mai") ends nothing.
_ABBREVIATION = r"(?<!(?<![\p{L}\p{M}\d'’°])(?:\p{L}\p{M}*|\p{Lu}[bcdfghj-np-tv-xz]{1,2}|Prof|Sra|vs|ca|bzw))"
_ORDINAL = r"(?<!(?:^|\n|\b(?i:am|der|den|dem|des|im|vom|zum|bis|dne|ab|seit|und) ) *\d{1,2})"
_END = regex.compile(
    rf"(?=[.!?…؟])(?:{_ABBREVIATION}{_ORDINAL}\.|[!?…؟]){_CLOSERS}(?=\s++\P{{Ll}})"
    # Scraped pages often lose the space between paragraphs.
    r"""|(?<=\p{Ll}{2}|\d|[)'"’”])(?<!Mrs|Prof)[.!?](?=['"‘“]?(?:\p{Lu}\p{Ll}|[AI] )|['"’”]\p{Lu})"""
    rf"|[。！？।॥۔]++{_CLOSERS}|\n"
)
_HAS_WORD = regex.compile(r"[\p{L}\p{N}]")


def split_sentences(text: str) -> list[Range]:
    """Ranges without outer white space. Stray punctuation joins the sentence before it."""
    ranges: list[Range] = []
    start = 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        piece = text[start:end]
        first, last = end - len(piece.lstrip()), start + len(piece.rstrip())
        if first < last:
            if ranges and not _HAS_WORD.search(piece):
                first = ranges.pop()[0]
            ranges.append((first, last))
        start = end
    return ranges


def split_long(text: str, ranges: list[Range], longest: int) -> list[Range]:
    """Cut each range over `longest` characters into even pieces, at a clause or a space if possible."""
    pieces = []
    for start, end in ranges:
        while end - start > longest:
            size = (end - start) // -((start - end) // longest)
            window = text[start + size // 2 : start + size]
            breaks = (window.rfind(mark) for mark in ("; ", "；", ", ", "，", " "))
            cut = start + size // 2 + next((at + 1 for at in breaks if at >= 0), len(window))
            pieces.append((start, cut))
            start = cut + text[cut].isspace()
        pieces.append((start, end))
    return pieces

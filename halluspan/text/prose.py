"""Sentences of prose as people and assistants type it: wrapped lines, abbreviations, dotted names."""

import regex

from halluspan.text.sentences import split_long, split_sentences
from halluspan.text.spans import Range

_LONGEST_SENTENCE = 480
_WRAP = regex.compile(
    r"(?<=[\p{Ll},])(?:\r?\n(?= *\p{Ll})|(?<=[^\n:]{30})\r?\n(?= *[\p{L}(][^\n:]*[.,] *(?:\s|$)))"
)
_INNER_STOP = regex.compile(
    r"(?<=\b(?i:no|nr|approx|fig|art|sec|vol|ca|inc|ltd|co|jan|feb|aug|sept?|oct|nov|dec))\.(?= ?[\d(])"
    r"|(?<=\b(?:Gov|Sen|Rep|Gen|Rev|Capt|e\.g|i\.e))\."
    r"|\.(?=\w++(?:\.\w|[(/_]))|(?<=\w\.\w{1,40})\.(?=\w)"
)
# A price, a unit or a time may end a sentence, though it looks like an initial.
_END_AFTER_LETTER = regex.compile(r"(?<=\d ?(?:[ap]\.m|[AP]M|[a-zA-Z]))\.(?= \p{Lu}\p{Ll}*\b(?!\.))")


def prose_sentences(text: str, offset: int = 0) -> list[Range]:
    plain = _WRAP.sub(lambda match: " " * len(match[0]), text)
    plain = _END_AFTER_LETTER.sub("!", _INNER_STOP.sub("_", plain))
    ranges = split_long(plain, split_sentences(plain), _LONGEST_SENTENCE)
    return [(start + offset, end + offset) for start, end in ranges]


def stripped(text: str, start: int, end: int) -> Range:
    piece = text[start:end]
    first = end - len(piece.lstrip())
    return first, max(first, start + len(piece.rstrip()))

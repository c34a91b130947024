"""Normalised copies of text, for comparing words. Offsets never point into them."""

import unicodedata
from functools import lru_cache

import regex

from halluspan.text.emphasis import SEAM
from halluspan.text.words import SPACED_THOUSANDS, UNSPACED

_STEM_LENGTH = 6
_LONGEST_CACHED = 1000
_IGNORED = regex.compile(rf"[\u0300-\u036f\u064b-\u065f\u0670\u0640\p{{Cf}}{SEAM}]")
_SAME_LETTER = str.maketrans("يىكة٫٬", "ییکه.,")
_TERM = regex.compile(
    rf"([[\p{{L}}\p{{M}}]--{UNSPACED}]+)|({SPACED_THOUSANDS}(?:[.,]\d+)?|\d+(?:[.,]\d+)*)|({UNSPACED}+)",
    regex.V1,
)
_GROUPED = regex.compile(r"([1-9]\d{0,2}(?:([ .,])(?:\d{2}\2)*\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_CITATION = regex.compile(r"\[\d{1,3}\]")

_NUMBERS = r"\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,20}"
SOURCE_WORD = (
    r"(?i:sources?|doc(?:ument)?s?|ref|passage|chunk|context|quelle|fuente|fonte|pp?\.|page)[ :#_]{0,3}"
)
ANY_CITATION = regex.compile(
    rf"\[(?:\^|{SOURCE_WORD})?{_NUMBERS}\]|\({SOURCE_WORD}{_NUMBERS}\)|【[\d:]{{1,9}}(?:†[^】\n]{{0,80}})?】"
)
_LIST_NUMBER = regex.compile(r"^[ \t]*\d{1,2}[.)](?=\s)", regex.MULTILINE)
_UNSPACED_RUN = regex.compile(rf"{UNSPACED}+", regex.V1)


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        digit = unicodedata.decimal(chr(code), None)
        plain = _IGNORED.sub("", unicodedata.normalize("NFKD", chr(code))).casefold()
        self[code] = plain.translate(_SAME_LETTER) if digit is None else str(digit)
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case, ASCII digits, and no accents or invisible characters."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def ascii_digits(text: str) -> str:
    """The same length as `text`, so its offsets hold."""
    return _OTHER_DIGIT.sub(lambda match: str(unicodedata.decimal(match[0], 0)), text)


def without_citations(evidence: str) -> str:
    """Only the plainest form, since in evidence `[38, 40]` may be data."""
    return _CITATION.sub("", evidence)


def hide_citations(answer: str, filler: str) -> str:
    """Overwrite every style of citation mark in place, so that offsets hold."""
    return ANY_CITATION.sub(lambda match: filler * len(match[0]), answer)


def without_markers(answer: str) -> str:
    """Turn citation marks and list numbers into punctuation of the same length: they claim nothing."""
    return _LIST_NUMBER.sub(lambda match: "#" * len(match[0]), hide_citations(answer, "#"))


def estimated_tokens(text: str) -> float:
    return len(text) / 3.6 + (0 if text.isascii() else 0.45 * sum(map(len, _UNSPACED_RUN.findall(text))))


@lru_cache(maxsize=4096)
def _number_terms(written: str) -> tuple[str, ...]:
    """One spelling per value: `42,000` and `42 000` agree, as do `3,50` and `3.5`. A date gives its parts."""
    if grouped := _GROUPED.fullmatch(written):
        parts = [grouped[1].replace(grouped[2], ""), grouped[3] or ""]
    else:
        parts = written.replace(",", " ").replace(".", " ").split(" ")
    if len(parts) == 2:
        return (f"{parts[0].lstrip('0') or 0}.{parts[1]}".rstrip("0").rstrip("."),)
    return tuple(part.lstrip("0") or "0" for part in parts)


@lru_cache(maxsize=512)
def _short_runs(text: str) -> list[tuple[str, str, str]]:
    return _TERM.findall(fold(text))


def _runs(text: str) -> list[tuple[str, str, str]]:
    """Sentence by sentence, since each is read several times in one check, alone and among others."""
    if text.isascii() and text.isalpha():
        return [(text.lower(), "", "")]
    found: list[tuple[str, str, str]] = []
    for piece in text.rstrip(".").split(". "):
        found += _short_runs(piece) if len(piece) <= _LONGEST_CACHED else _TERM.findall(fold(piece))
    return found


def terms(text: str) -> list[str]:
    """Folded words and numbers in order; single characters for scripts without spaces."""
    found: list[str] = []
    for word, number, unspaced in _runs(text):
        found += (word,) if word else unspaced or _number_terms(number)
    return found


def search_terms(text: str) -> list[str]:
    """What a search matches on: word stems, numbers, and character pairs for scripts without spaces."""
    found: list[str] = []
    for word, number, unspaced in _runs(text):
        if word:
            found.append(word[:_STEM_LENGTH])
        elif number:
            found += _number_terms(number)
        else:
            found += [unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1))]
    return found

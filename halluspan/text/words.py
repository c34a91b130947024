"""Words: the rows of the feature table. Never part of a grapheme; one character where spaces are not used."""

import numpy as np
import regex

# A set in regex.V1 syntax. The range spares most characters seven lookups of their script.
UNSPACED = r"[[\u0e00-\U0010ffff]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
SPACED_THOUSANDS = r"\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?![\d\p{M}])"

_LETTER_OR_DIGIT = rf"(?=[[\p{{L}}\p{{N}}]--{UNSPACED}])\X"
# The first way is a shortcut for the commonest words, since \X is slow.
_WORD = regex.compile(
    r" ?([A-Za-z]++|[.,])(?=[ .,])"
    rf"|(?=\s)\X|((?:{SPACED_THOUSANDS}(?<=\d)(?![\u200c\u200d])|{_LETTER_OR_DIGIT})"
    rf"(?:{_LETTER_OR_DIGIT}|(?<=\d)[.,٫٬](?=\d))*|\X)",
    regex.V1,
)
# At each half of a flag, \X counts back to the start of the run. So all but a run's last flag are swapped
# for a symbol and a joining character, which make a cluster of the same length and no word.
_FLAGS = regex.compile(r"[\U0001f1e6-\U0001f1ff]{4,}")
_STAND_IN = "$\u200c"


def _without_long_runs_of_flags(run: regex.Match[str]) -> str:
    swapped = len(run[0]) // 2 - 1
    return _STAND_IN * swapped + run[0][2 * swapped :]


def split_words(text: str) -> np.ndarray:
    """The range of every word and punctuation mark, shape n × 2."""
    text = _FLAGS.sub(_without_long_runs_of_flags, text)
    ranges = [match.span(match.lastindex) for match in _WORD.finditer(text) if match.lastindex]
    return np.array(ranges, dtype=np.int64).reshape(-1, 2)

"""What a word looks like and where it stands."""

from functools import lru_cache

import numpy as np
import regex

from halluspan.evidence.claims import Claims
from halluspan.features.windows import Columns, opens_sentence, per_sentence
from halluspan.text.matching import hide_citations
from halluspan.text.words import UNSPACED

_KINDS = {
    "number": regex.compile(r"\d"),
    "year": regex.compile(r"^\d{4}$"),
    "capital": regex.compile(r"^\p{Lu}"),
    "punctuation": regex.compile(r"^[^\p{L}\p{N}\p{Sc}%°]"),
    "stop": regex.compile(r"^[.!?。！？।؟]"),
    "comma": regex.compile(r"^[,;:，、；：،]"),
    "bracket": regex.compile(r"^[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"]"),
    "unspaced": regex.compile(rf"^{UNSPACED}", regex.V1),
    "cased": regex.compile(r"^[\p{Lu}\p{Ll}]"),
}
_LIST_NUMBER = regex.compile(r"^[ \t]*\d{1,2}[.)](?=\s)", regex.MULTILINE)


@lru_cache(maxsize=20_000)
def _kinds(word: str) -> tuple[bool, ...]:
    return tuple(bool(pattern.search(word)) for pattern in _KINDS.values())


def without_markers(answer: str) -> str:
    """Turn citation marks and list numbers into punctuation of the same length: they claim nothing."""
    return _LIST_NUMBER.sub(lambda match: "#" * len(match[0]), hide_citations(answer, "#"))


def shape_signals(claims: Claims) -> Columns:
    answer = without_markers(claims.record.answer)
    kinds = np.array([_kinds(answer[start:end]) for start, end in claims.words.tolist()], dtype=float)
    signals = dict(zip(_KINDS, kinds.T, strict=True))
    signals["name"] = signals["capital"] * ~opens_sentence(claims.sentence_of)
    signals["length"] = claims.words[:, 1] - claims.words[:, 0]
    signals["joined"] = claims.words[:, 0] == np.append(-1, claims.words[:-1, 1])
    return signals


def position_signals(claims: Claims) -> Columns:
    count = len(claims.words)
    index = np.arange(count)
    from_start = index - per_sentence(np.minimum, index, claims.sentence_of)
    to_end = per_sentence(np.maximum, index, claims.sentence_of) - index
    seen: dict[str, int] = {}
    words = (claims.record.answer[start:end].casefold() for start, end in claims.words.tolist())
    return {
        "index": index,
        "words_left": count - 1 - index,
        "relative": index / count,
        "words": np.full(count, count),
        "sentence": claims.sentence_of,
        "sentences_left": claims.sentence_of[-1] - claims.sentence_of,
        "in_sentence": from_start,
        "left_in_sentence": to_end,
        "relative_in_sentence": from_start / (from_start + to_end + 1),
        "repeated": np.array([seen.setdefault(word, at) < at for at, word in enumerate(words)]),
    }

"""What a word looks like and where it stands."""

from functools import lru_cache

import numpy as np
import regex

from halluspan.doc import Doc
from halluspan.features.windows import Columns, opens_sentence
from halluspan.text.matching import without_markers
from halluspan.text.words import UNSPACED

_DIGIT, _YEAR = regex.compile(r"\d"), regex.compile(r"^\d{4}$")
_INITIALS = {
    "capital": regex.compile(r"^\p{Lu}"),
    "punctuation": regex.compile(r"^[^\p{L}\p{N}\p{Sc}%°]"),
    "stop": regex.compile(r"^[.!?。！？।؟]"),
    "comma": regex.compile(r"^[,;:，、；：،]"),
    "bracket": regex.compile(r"^[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"]"),
    "unspaced": regex.compile(rf"^{UNSPACED}", regex.V1),
    "cased": regex.compile(r"^[\p{Lu}\p{Ll}]"),
}
_KINDS = ("number", "year", *_INITIALS)


@lru_cache(maxsize=20_000)
def _of_initial(letter: str) -> tuple[bool, ...]:
    return tuple(bool(pattern.search(letter)) for pattern in _INITIALS.values())


def _kinds(word: str) -> bytes:
    is_number = not word.isalpha() and bool(_DIGIT.search(word))
    return bytes([is_number, is_number and bool(_YEAR.search(word)), *_of_initial(word[:1])])


def shape_signals(doc: Doc) -> Columns:
    answer = without_markers(doc.record.answer)
    joined = b"".join(_kinds(answer[start:end]) for start, end in doc.words.tolist())
    kinds = np.frombuffer(joined, np.uint8).reshape(-1, len(_KINDS)).astype(float)
    signals = dict(zip(_KINDS, kinds.T, strict=True))
    signals["name"] = signals["capital"] * ~opens_sentence(doc.claim_of)
    signals["length"] = doc.words[:, 1] - doc.words[:, 0]
    signals["joined"] = doc.words[:, 0] == np.append(-1, doc.words[:-1, 1])
    return signals


def position_signals(doc: Doc) -> Columns:
    count = len(doc.words)
    index = np.arange(count)
    from_start = index - doc.claim_of.searchsorted(doc.claim_of)
    to_end = doc.claim_of.searchsorted(doc.claim_of, "right") - 1 - index
    seen: dict[str, int] = {}
    words = map(str.casefold, doc.spellings)
    return {
        "index": index,
        "words_left": count - 1 - index,
        "relative": index / count,
        "words": np.full(count, count),
        "sentence": doc.claim_of,
        "sentences_left": doc.claim_of[-1] - doc.claim_of,
        "in_sentence": from_start,
        "left_in_sentence": to_end,
        "relative_in_sentence": from_start / (from_start + to_end + 1),
        "repeated": np.array([seen.setdefault(word, at) < at for at, word in enumerate(words)]),
    }

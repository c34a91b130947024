"""Whether each word also occurs in the question, and in the evidence."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from halluspan.doc import Doc
from halluspan.features.windows import Columns
from halluspan.text.matching import search_terms, terms, without_citations

_MATCHES = ("exact", "fuzzy", "pair_before", "pair_after")
EVIDENCE_SIGNALS = (*_MATCHES, "anywhere", "coverage", "best_coverage")
_UNRELATED = "the evidence shares almost no words with the answer, so this model cannot check it; use full"
_LEAST_COVERAGE = 0.15


def unrelated_warning(doc: Doc) -> tuple[str, ...]:
    """For a judge that only compares words."""
    return (_UNRELATED,) if doc.evidence and max(s.coverage for s in doc.selections) < _LEAST_COVERAGE else ()


@lru_cache(maxsize=20_000)
def _terms(word: str) -> tuple[str, ...]:
    return tuple(terms(word))


def _matches(words: Sequence[tuple[str, ...]], text: str) -> np.ndarray:
    """`_MATCHES` for each word, given as its terms; NaN for punctuation."""
    result = np.full((len(_MATCHES), len(words)), np.nan)
    rows = [at for at, word in enumerate(words) if word]
    if not rows:
        return result
    source = terms(text)
    known, pairs = set(source), set(pairwise(source))
    exact = [known.issuperset(words[at]) for at in rows]
    linked = [(words[left][-1], words[right][0]) in pairs for left, right in pairwise(rows)]
    places = np.array(rows)
    result[:2, places] = exact
    result[2, places[1:]] = result[3, places[:-1]] = np.array(linked, float)
    # A number that is nearly right is wrong.
    missing = [at for at, held in zip(rows, exact, strict=True) if not (held or words[at][0][0].isdigit())]
    if missing and known:
        spelled = [words[at][0] for at in missing]
        result[1, missing] = cdist(spelled, [*known], scorer=Indel.normalized_similarity).max(1)
    return result


def _word_terms(doc: Doc) -> list[tuple[str, ...]]:
    return list(map(_terms, doc.spellings))


def question_signals(doc: Doc) -> Columns:
    return dict(zip(_MATCHES, _matches(_word_terms(doc), doc.record.question), strict=True))


def evidence_signals(doc: Doc) -> Columns:
    """`anywhere` looks at all the evidence, the others at what was chosen for the word's sentence."""
    signals = np.full((len(EVIDENCE_SIGNALS), len(doc.words)), np.nan)
    if (evidence := doc.evidence) is not None:
        words = _word_terms(doc)
        bounds = np.searchsorted(doc.claim_of, np.arange(len(doc.claims) + 1)).tolist()
        for selection, (start, end) in zip(doc.selections, pairwise(bounds), strict=True):
            signals[: len(_MATCHES), start:end] = _matches(
                words[start:end], without_citations(selection.text)
            )
            signals[-2:, start:end] = [[selection.coverage], [selection.best_coverage]]
        held = {word: all(map(evidence.__contains__, _stems(word))) for word in set(words) if word}
        anywhere = [held.get(word, np.nan) for word in words]
        signals[len(_MATCHES)] = np.fmax(anywhere, signals[0])
    return dict(zip(EVIDENCE_SIGNALS, signals, strict=True))


@lru_cache(maxsize=20_000)
def _stems(word: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(search_terms(" ; ".join(word)))

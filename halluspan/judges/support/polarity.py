"""What is affirmed and denied: by the answer's words, and by the yes, no or unknown under a key they name."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import regex

from halluspan.doc import Doc
from halluspan.evidence.json_units import UNKNOWN
from halluspan.features.windows import Columns, per_sentence
from halluspan.text.markup import NO, YES
from halluspan.text.matching import terms
from halluspan.text.spans import mask_of, pool

_STATES = (YES, NO, UNKNOWN)
_NEGATION = regex.compile(
    r"(?i)\b(?:no|not|never|without|nor|neither|cannot|lacks?|unavailable|nicht|kein\w*|ohne|ne|pas|sans|sin"
    r"|non|senza|não|sem|inte|ingen|utan|ei|ilman|niet|geen|nie|не|нет|без|لا|ليس|لم|नहीं)\b|\b\w+n['’]t\b"
    r"|[不没无未]|ない|ません"
)
_SILENCE = regex.compile(r"(?i)\b(?:unknown|unclear|information|specif\w+|mention\w*|listed|whether)\b")
_TURN = regex.compile(r"(?i)\b(?:but|however|although|though|while|aber|mais|pero)\b|[;但]")
_STEM = 6
_NEGATION_REACH, _FAR = 10, 30


def _spellings(key: str) -> set[str]:
    """Takeout, take out and take-out share one. A short word counts only as the whole key."""
    words = terms(key)
    spelled = (*words, *map("".join, pairwise(words)))
    return {each[:_STEM] for each in spelled if len(each) > (4 if words[1:] and each.isascii() else 1)}


def _states(doc: Doc) -> dict[str, set[str]]:
    """For each word of a key, the values under it in the chosen records. Any other than the three is ""."""
    units = doc.evidence.units if doc.evidence else []
    chosen = {at for each in doc.selections for at in each.units}
    # A record may be cut into several units.
    near = {at + step for at in chosen for step in (-2, -1, 1, 2) if units[at].path is not None}
    records = {(units[at].passage, units[at].path) for at in chosen}
    chosen |= {at for at in near if 0 <= at < len(units) and (units[at].passage, units[at].path) in records}
    states = defaultdict(set)
    for key, text in {cell[:2] for at in chosen for cell in units[at].cells}:
        for spelling in _spellings(key):
            states[spelling].add(text.lower() if text.lower() in _STATES else "")
    return states


def _words_since(doc: Doc, pattern: regex.Pattern[str]) -> np.ndarray:
    """How many words back in its claim the pattern last matched."""
    marked = mask_of(len(doc.text), (match.span() for match in pattern.finditer(doc.text)))
    index = np.arange(len(doc.words))
    last = np.maximum.accumulate(np.where(pool(np.maximum, marked, doc.words), index, -1))
    return np.where(
        last >= per_sentence(np.minimum, index, doc.claim_of), np.minimum(index - last, _FAR), _FAR
    )


def polarity_signals(doc: Doc) -> Columns:
    """`clash` is a word that names a key with only unknown under it, or with the opposite of what is said."""
    states, named = _states(doc), np.zeros((len(_STATES), len(doc.words)))
    words = [
        (at, own) for at, (a, b) in enumerate(doc.words.tolist()) if states and (own := terms(doc.text[a:b]))
    ]
    for run in (*zip(words, strict=True), *pairwise(words)):
        spelling = "".join(term for _, own in run for term in own)
        is_whole = len(run) == 1 or len(run[0][1][0]) < _STEM - 1
        if is_whole and len(values := states.get(spelling[:_STEM], set())) == 1:
            named[:, run[0][0] : run[-1][0] + 1] = [[state in values] for state in _STATES]
    since_negation = _words_since(doc, _NEGATION)
    denied = since_negation < np.minimum(_words_since(doc, _TURN), _NEGATION_REACH)
    hedged = per_sentence(np.minimum, _words_since(doc, _SILENCE), doc.claim_of) < _FAR
    yes, no, unknown = named
    units = doc.evidence.units if doc.evidence else []
    best_denies = [any(_NEGATION.search(units[at].text) for at in each.units[:1]) for each in doc.selections]
    return dict(zip(_STATES, named, strict=True)) | {
        "since_negation": since_negation,
        "hedged": hedged,
        "clash": np.where(denied, yes, no) + unknown * ~hedged,
        "claim_denies": per_sentence(np.minimum, since_negation, doc.claim_of) < _FAR,
        "best_unit_denies": np.array(best_denies or [False] * len(doc.claims))[doc.claim_of],
    }

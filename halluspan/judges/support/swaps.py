"""Words that the evidence lacks, standing where it has others: "born in München" against "born in Bonn"."""

from collections import defaultdict
from itertools import pairwise, takewhile
from operator import eq

import numpy as np
import regex

from halluspan.doc import Doc
from halluspan.features.windows import Columns
from halluspan.text.matching import terms
from halluspan.text.spans import runs

_SIGNALS = ("before", "after", "both", "same_kind", "spare_of_kind")
_LONGEST = 4
_NAME = regex.compile(r"\p{Lu}[\p{L}\p{M}]+")


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(eq, one, other))))


def _fits(length: int, before: list[str], after: list[str], source: list[str], at: int) -> tuple[int, int]:
    """How many terms on each side of a run also stand around the source's words from `at`."""
    right = max(_shared(after, source[end : end + 2]) for end in range(at + 1, at + length + 3))
    return _shared(before, source[max(at - 2, 0) : at][::-1]), right


def swap_signals(doc: Doc, missing: np.ndarray, is_name: np.ndarray) -> Columns:
    """For each short run of `missing` words, from the place in its evidence whose sides match best.

    `same_kind` is a name for a name or a number for a number. `spare_of_kind` counts such terms, wherever
    they stand, that the answer does not use.
    """
    signals = np.full((len(_SIGNALS), len(doc.words)), np.nan)
    words = [terms(doc.text[start:end]) for start, end in doc.words.tolist()]
    used = {term for word in words for term in word}
    bounds = np.searchsorted(doc.claim_of, np.arange(len(doc.claims) + 1)).tolist()
    for selection, (first, stop) in zip(doc.selections, pairwise(bounds), strict=True):
        if not (short := [(a + first, b + first) for a, b in runs(missing[first:stop]) if b - a <= _LONGEST]):
            continue
        source, names = terms(selection.text), set(terms(" ".join(_NAME.findall(selection.text))))
        kinds = ["number" if t[0].isdigit() else "name" if t in names else "" for t in source]
        beside: dict[str, set[int]] = defaultdict(set)
        for at in (at for at, term in enumerate(source) if term not in used):
            for term in source[max(at - 1, 0) : at + 2]:
                beside[term].add(at)
        for start, end in short:
            run, before, after = (
                [term for word in words[a:b] for term in word]
                for a, b in ((start, end), (max(start - 4, first), start), (end, min(end + 4, stop)))
            )
            kind = "number" if run and run[0][0].isdigit() else "name" if is_name[start:end].any() else ""
            sides = before[:-3:-1], after[:2]
            places = sorted({at for side in sides for term in side[:1] for at in beside[term]})
            left, right, same = max(
                ((*_fits(len(run), *sides, source, at), bool(kind) and kinds[at] == kind) for at in places),
                key=sum,
                default=(0, 0, False),
            )
            spare = {t for t, its in zip(source, kinds, strict=True) if kind and its == kind} - used
            signals[:, start:end] = np.array([[left, right, min(left, right), same, len(spare)]]).T
    return dict(zip(_SIGNALS, signals, strict=True))

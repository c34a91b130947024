"""The generator's own scores, pooled onto words."""

import numpy as np

from halluspan.doc import Doc
from halluspan.features.windows import Columns
from halluspan.text.spans import pool, pool_mean

_SIGNALS = ("mean", "lowest", "first", "tokens")


def logit_signals(doc: Doc) -> Columns:
    """Scores are ranked within the answer, because every generator has a scale of its own."""
    generation = doc.record.generation
    scores = np.array(generation.scores if generation else [])
    known = np.sort(scores[~np.isnan(scores)])
    if generation is None or not len(known) or known[0] == known[-1]:
        return {name: np.full(len(doc.words), np.nan) for name in _SIGNALS}
    ranks = (np.searchsorted(known, scores) + np.searchsorted(known, scores, "right")) / (2 * len(known))
    # Token -1, which stands for "none", takes the NaN at the end.
    ranks = np.append(np.where(np.isnan(scores), np.nan, ranks), np.nan)
    tokens = generation.align(doc.record.answer)
    per_character = np.fmin(ranks[tokens.first], ranks[tokens.last])
    first, last = tokens.first[doc.words[:, 0]], tokens.last[doc.words[:, 1] - 1]
    return {
        "mean": pool_mean(per_character, doc.words),
        "lowest": pool(np.fmin, per_character, doc.words),
        "first": ranks[first],
        "tokens": np.where((first < 0) | (last < 0), np.nan, last - first + 1),
    }

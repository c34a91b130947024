"""The generator's own scores, pooled onto words."""

import numpy as np

from halluspan.evidence.claims import Claims
from halluspan.features.windows import Columns
from halluspan.text.spans import pool, pool_mean

_SIGNALS = ("mean", "lowest", "first", "tokens")


def logit_signals(claims: Claims) -> Columns:
    """Scores are ranked within the answer, because every generator has a scale of its own."""
    generation = claims.record.generation
    scores = np.array(generation.scores if generation else [])
    known = np.sort(scores[~np.isnan(scores)])
    if generation is None or not len(known) or known[0] == known[-1]:
        return {name: np.full(len(claims.words), np.nan) for name in _SIGNALS}
    ranks = (np.searchsorted(known, scores) + np.searchsorted(known, scores, "right")) / (2 * len(known))
    # Token -1, which stands for "none", takes the NaN at the end.
    ranks = np.append(np.where(np.isnan(scores), np.nan, ranks), np.nan)
    tokens = generation.align(claims.record.answer)
    per_character = np.fmin(ranks[tokens.first], ranks[tokens.last])
    first, last = tokens.first[claims.words[:, 0]], tokens.last[claims.words[:, 1] - 1]
    return {
        "mean": pool_mean(per_character, claims.words),
        "lowest": pool(np.fmin, per_character, claims.words),
        "first": ranks[first],
        "tokens": np.where((first < 0) | (last < 0), np.nan, last - first + 1),
    }

"""Where in the evidence the encoder looked when it read some words of the answer."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from halluspan.text.spans import Range


class Gaze(NamedTuple):
    """Rows of a unit, a range of its text, and a share of the attention. From `of`, they add up to 1."""

    rows: np.ndarray

    @classmethod
    def of(cls, looks: np.ndarray, first: int, weights: np.ndarray, copies: float = 1.0) -> "Gaze":
        """For the words from `first`, each counting by its weight. A word's own copies count by `copies`."""
        own = looks[slice(*looks[:, 0].searchsorted([first, first + len(weights)]))]
        words = own[:, 0].astype(int) - first
        shares = own[:, 4] * np.where(own[:, 5], copies, 1) * weights[words] / np.bincount(words)[words]
        return cls(np.column_stack([own[:, 1:4], shares / (shares.sum() or 1)]))

    def plus(self, other: "Gaze", weight: float) -> "Gaze":
        return Gaze(np.vstack([self.rows, other.rows * [1, 1, 1, weight]]))

    def units(self) -> list[tuple[int, float]]:
        """Each unit's number and share, the greatest first."""
        shares: Counter[int] = Counter()
        for unit, *_, share in self.rows.tolist():
            shares[int(unit)] += share
        return [(unit, share) for unit, share in shares.most_common() if share]

    def share(self, unit: int, place: Range) -> float:
        units, starts, ends, shares = self.rows.T
        return float(shares[(units == unit) & (starts < place[1]) & (place[0] < ends)].sum())

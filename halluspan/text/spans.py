"""Character ranges of the untouched answer: the one coordinate system."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

Range = tuple[int, int]


def paint(length: int, ranges: Iterable[Range], values: Iterable[float], fill: float = 0.0) -> np.ndarray:
    """One value per character; a later range overwrites an earlier one."""
    painted = np.full(length, fill)
    for (start, end), value in zip(ranges, values, strict=True):
        painted[start:end] = value
    return painted


def mask_of(length: int, ranges: Iterable[Range]) -> np.ndarray:
    mask = np.zeros(length, bool)
    for start, end in ranges:
        mask[start:end] = True
    return mask


def runs(values: np.ndarray) -> list[Range]:
    """The ranges over which `values` is constant and not zero."""
    padded = np.concatenate([[0], values, [0]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [(start, end) for start, end in pairwise(edges) if values[start]]


def pool_mean(per_character: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The mean over each of `ranges` (shape n × 2), skipping NaN; NaN where nothing is left."""
    known = ~np.isnan(per_character)
    sums = np.concatenate([[0], np.cumsum(np.where(known, per_character, 0), dtype=float)])
    counts = np.concatenate([[0], np.cumsum(known)])
    with np.errstate(invalid="ignore", divide="ignore"):
        return (sums[ranges[:, 1]] - sums[ranges[:, 0]]) / (counts[ranges[:, 1]] - counts[ranges[:, 0]])


def pool(reduce: np.ufunc, per_character: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """`reduce` over each of `ranges`, none of which is empty."""
    return reduce.reduceat(np.concatenate([per_character, per_character[:1]]), ranges.ravel())[::2]

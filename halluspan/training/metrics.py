"""The contest's two scores per item, their means per language, and per-word classification metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from halluspan.records.labels import Labels


def iou(gold: np.ndarray, predicted: np.ndarray) -> float:
    union = np.count_nonzero(gold | predicted)
    return float(np.count_nonzero(gold & predicted) / union) if union else 1.0


def cor(gold: np.ndarray, predicted: np.ndarray) -> float:
    """Spearman's rho; if either side is constant, 1 when both are and 0 otherwise."""
    constant = [len(np.unique(side.round(8))) <= 1 for side in (gold, predicted)]
    if any(constant):
        return float(all(constant))
    return float(np.corrcoef(rankdata(gold), rankdata(predicted))[0, 1])


def auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives or not negatives:
        return 0.5
    return float((rankdata(scores)[truth].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def classification(truth: np.ndarray, marked: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    hits = np.count_nonzero(truth & marked)
    return {
        "f1": float(2 * hits / max(truth.sum() + marked.sum(), 1)),
        "precision": float(hits / max(marked.sum(), 1)),
        "recall": float(hits / max(truth.sum(), 1)),
        "accuracy": float(np.mean(truth == marked)),
        "auroc": auroc(truth, scores),
    }


@dataclass(frozen=True)
class ItemScores:
    """One value per item, kept apart from the mean so that the bootstrap is free."""

    langs: np.ndarray
    values: np.ndarray

    def of(self, lang: str) -> "ItemScores":
        return ItemScores(self.langs[self.langs == lang], self.values[self.langs == lang])

    def _by_language(self) -> list[np.ndarray]:
        return [self.values[self.langs == lang] for lang in np.unique(self.langs)]

    def mean(self) -> float:
        """The mean over languages of each language's mean."""
        return float(np.mean([values.mean() for values in self._by_language()]))

    def interval(self, resamples: int = 1000, seed: int = 0) -> tuple[float, float]:
        """A 95% bootstrap interval of `mean`, resampling items within each language."""
        random = np.random.default_rng(seed)
        means = [[random.choice(v, len(v)).mean() for _ in range(resamples)] for v in self._by_language()]
        low, high = np.percentile(np.mean(means, axis=0), [2.5, 97.5])
        return float(low), float(high)


def score_items(
    langs: Sequence[str], gold: Sequence[Labels], predicted: Sequence[Labels]
) -> dict[str, ItemScores]:
    pairs = list(zip(gold, predicted, strict=True))
    return {
        "iou": ItemScores(np.array(langs), np.array([iou(g.hard, p.hard) for g, p in pairs])),
        "cor": ItemScores(np.array(langs), np.array([cor(g.soft, p.soft) for g, p in pairs])),
    }

"""How well whole answers are judged: per-answer statistics, their figures, and intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from halluspan.records.labels import labels_of
from halluspan.records.record import Record
from halluspan.training.metrics import auroc
from halluspan.training.mix import is_wrong, source_of

_CALIBRATION_BINS = 10


def _share(flags: np.ndarray) -> float:
    return float(flags.mean()) if len(flags) else np.nan


def _f1(hits: float, sizes: float) -> float:
    return float(2 * hits / sizes) if sizes else np.nan


@dataclass(frozen=True)
class AnswerStats:
    """An item per answer. The last three count characters; `labelled` is NaN without spans."""

    tasks: np.ndarray
    sources: np.ndarray
    wrong: np.ndarray
    scores: np.ndarray
    labelled: np.ndarray
    marked: np.ndarray
    hit: np.ndarray

    @classmethod
    def of(cls, records: Sequence[Record], scores: Sequence[float], marks: Sequence[np.ndarray]) -> Self:
        counts = []
        for record, marked in zip(records, marks, strict=True):
            gold = labels_of(record)
            counts.append(
                (gold.hard.sum(), marked.sum(), (gold.hard & marked).sum())
                if gold
                else (np.nan, marked.sum(), np.nan)
            )
        return cls(
            np.array([record.fields.get("task", "") for record in records]),
            np.array(list(map(source_of, records))),
            np.array(list(map(is_wrong, records))),
            np.array(scores),
            *np.array(counts, float).T,
        )

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))

    def flagging_everything(self, lengths: Sequence[int]) -> Self:
        return replace(self, scores=np.ones(len(lengths)), marked=np.array(lengths, float), hit=self.labelled)

    def figures(self) -> dict[str, float]:
        """An answer is flagged if it has any mark. AUROC is the mean over the tasks."""
        flagged, has_spans = self.marked > 0, not np.isnan(self.labelled).any()
        bins = np.minimum(self.scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        by_task = (self.tasks == task for task in np.unique(self.tasks))
        return {
            "right marked": _share(flagged[~self.wrong]),
            "wrong marked": _share(flagged[self.wrong]),
            "marked on the error": _share(self.hit[self.wrong] > 0) if has_spans else np.nan,
            "answer F1": _f1(np.sum(flagged & self.wrong), flagged.sum() + self.wrong.sum()),
            "span F1": _f1(self.hit.sum(), self.marked.sum() + self.labelled.sum()),
            "AUROC": float(np.mean([auroc(self.wrong[own], self.scores[own]) for own in by_task])),
            "calibration error": float(abs(np.bincount(bins, self.scores - self.wrong)).sum() / len(bins)),
        }

    def resamples(self, count: int) -> Iterator[np.ndarray]:
        """The rows of bootstrap samples. Answers that share a source err together, so sources are drawn."""
        random = np.random.default_rng(0)
        groups = [np.flatnonzero(self.sources == source) for source in np.unique(self.sources)]
        for _ in range(count):
            yield np.concatenate([groups[at] for at in random.integers(len(groups), size=len(groups))])

    def intervals(self, resamples: int = 400) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals."""
        samples = [self[draw].figures() for draw in self.resamples(resamples)]
        known = {name: [each[name] for each in samples if not np.isnan(each[name])] for name in samples[0]}
        return {name: tuple(np.percentile(values, [2.5, 97.5])) for name, values in known.items() if values}

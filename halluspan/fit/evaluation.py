"""How a detector does on labelled answers: its figures, other thresholds, and its worst mistakes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halluspan.console import progress
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.fit.figures import Figure, figures_of, too_few_labels
from halluspan.records.record import Record, RecordId
from halluspan.result import Result
from halluspan.training.answer_metrics import AnswerStats

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Rates:
    false_alarms: float | None
    catches: float | None


@dataclass(frozen=True)
class AtThreshold:
    """`marks` is what `--threshold` would flag; `score`, what `--fail-over` would."""

    threshold: float
    in_use: bool
    marks: Rates
    score: Rates


@dataclass(frozen=True)
class Mistake:
    """`spans` are the texts marked in a false alarm, or labelled in a miss."""

    id: RecordId
    where: str
    score: float
    answer: str
    spans: list[str]


@dataclass(frozen=True)
class Evaluation:
    right: int
    hallucinated: int
    figures: dict[str, Figure | None]
    thresholds: list[AtThreshold]
    worst_false_alarms: list[Mistake]
    worst_misses: list[Mistake]
    warnings: list[str]


def evaluation_of(detector: Detector, records: Sequence[Record], mistakes: int) -> Evaluation:
    results = []
    for outcome in progress(detector.detect_many(records), "Checking answers", len(records)):
        if not isinstance(outcome, Result):
            raise HalluspanError(outcome.error)
        results.append(outcome)
    stats = AnswerStats.of(records, [r.score for r in results], [r._labels.hard for r in results])
    flagged, by_score = stats.marked > 0, np.argsort(stats.scores, kind="stable").tolist()
    false_alarms = [at for at in reversed(by_score) if flagged[at] and not stats.wrong[at]]
    misses = [at for at in by_score if stats.wrong[at] and not flagged[at]]
    warned = Counter(warning for result in results for warning in result.warnings)
    return Evaluation(
        int(np.sum(~stats.wrong)),
        int(np.sum(stats.wrong)),
        figures_of(stats),
        _thresholds(stats, results),
        [_mistake(records[at], results[at]) for at in false_alarms[:mistakes]],
        [_mistake(records[at], results[at]) for at in misses[:mistakes]],
        too_few_labels(stats) + [f"{n} of {len(results)} answers: {text}" for text, n in warned.items()],
    )


def _thresholds(stats: AnswerStats, results: Sequence[Result]) -> list[AtThreshold]:
    def rates(flagged: np.ndarray) -> Rates:
        sides = flagged[~stats.wrong], flagged[stats.wrong]
        return Rates(*(round(float(side.mean()), 4) if len(side) else None for side in sides))

    peaks = np.array([max((word.prob for word in result.words), default=0.0) for result in results])
    # Without evidence, each answer has a threshold of its own.
    in_use = {result._threshold for result in results if result.grounded and result.words}
    return [
        AtThreshold(cut, cut in in_use, rates(peaks > cut), rates(stats.scores > cut))
        for cut in sorted({*_THRESHOLDS, *in_use})
    ]


def _mistake(record: Record, result: Result) -> Mistake:
    places = [span[:2] for span in result.spans] or record.fields.get("hard_labels", [])
    spans = [record.answer[start:end] for start, end in places]
    return Mistake(record.id, record.where, result.score, record.answer, spans)

"""Fitting the checker on synthetic pairs and val, so that a supported answer comes back clean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halluspan.console import progress
from halluspan.features.sentences import sentence_columns, sentence_starts
from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns
from halluspan.model.calibration import Calibration
from halluspan.model.checker import Checker
from halluspan.training.corpus import LabelledRow
from halluspan.training.metrics import auroc
from halluspan.training.word_metrics import wrong_words
from tabular.families import TrainingSet, fit
from tabular.tables import Featuriser, word_targets
from tabular.validation import Fold, calibrate

_JUDGE = {
    "rounds": 250,
    "rate": 0.04,
    "columns": 0.4,
    "l2": 20.0,
    "leaves": 6,
    "leaf_rows": 50,
    "random": False,
}
_LOCATOR = {
    "rounds": 200,
    "rate": 0.06,
    "columns": 0.4,
    "l2": 10.0,
    "leaves": 24,
    "leaf_rows": 40,
    "random": False,
}
# Nothing about the whole answer or a word's place in it, which would tell val from real answers.
_LOCATOR_COLUMNS = (
    *(
        f"shape.{name}"
        for name in ("number", "year", "name", "capital", "punctuation", "unspaced", "length", "joined")
    ),
    *(f"shape.{name}.{step}" for name in ("number", "name") for step in ("lag1", "lead1")),
    *(f"question.{name}" for name in ("exact", "fuzzy")),
    *(f"evidence.{name}" for name in ("exact", "fuzzy", "anywhere", "pair_before", "pair_after", "coverage")),
    *(f"{name}.{step}" for name in ("evidence.fuzzy", "encoder.fact") for step in ("lag1", "lead1")),
    *(f"encoder.{name}" for name in ("fact", "check", "evidence_match", "contradiction", "neutral")),
)
_VAL_WEIGHT = 0.3


@dataclass(frozen=True)
class _Case:
    row: LabelledRow
    columns: Columns
    sentences: TrainingSet
    words: TrainingSet


def _case(row: LabelledRow, columns: Columns, judge_columns: list[str], locator_columns: list[str]) -> _Case:
    sentence_of, targets = row.claims.sentence_of, word_targets(row)
    starts, weight = (
        sentence_starts(sentence_of),
        1.0 if row.source == "synthetic" else _VAL_WEIGHT * row.weight,
    )
    wrong = np.logical_or.reduceat(wrong_words(row), starts)
    # A sentence that only some annotators doubted teaches neither way.
    clear = wrong | (np.maximum.reduceat(targets, starts) < 0.25)
    table = as_matrix(sentence_columns(columns, sentence_of), judge_columns)
    sentences = TrainingSet(table, wrong.astype(float), np.full(len(starts), weight))[clear]
    sizes = np.diff(starts, append=len(targets))
    # Otherwise sentences that are wrong throughout would drown those with one wrong word.
    wrong_counts = np.add.reduceat(targets, starts).clip(1).repeat(sizes)
    words = TrainingSet(as_matrix(columns, locator_columns), targets, weight / np.sqrt(wrong_counts))
    return _Case(row, columns, sentences, words[wrong.repeat(sizes)])


def _joined(sets: Sequence[TrainingSet]) -> TrainingSet:
    return TrainingSet(
        *(np.concatenate(parts) for parts in zip(*(vars(each).values() for each in sets), strict=True))
    )


def fit_checker(
    rows: Sequence[LabelledRow],
    folds: Sequence[Fold],
    final: Sequence[int],
    featuriser: Featuriser,
    threshold: float | None,
    seed: int,
) -> tuple[Checker, dict[str, float]] | None:
    """The checker and its out-of-fold figures on the synthetic pairs; None if there are no pairs."""
    usable = [number for number, row in enumerate(rows) if row.record.evidence and row.source != "extra"]
    pairs = [
        n for fold in folds for n in fold.scored if rows[n].source == "synthetic" and rows[n].record.evidence
    ]
    if not pairs:
        return None
    first = featuriser.columns(rows[usable[0]])
    judge_columns = list(sentence_columns(first, rows[usable[0]].claims.sentence_of))
    locator_columns = [name for name in _LOCATOR_COLUMNS if name in first]
    cases = {
        number: _case(rows[number], featuriser.columns(rows[number]), judge_columns, locator_columns)
        for number in progress(usable, "Making the checker's features")
    }

    def fitted(numbers: Sequence[int]) -> Checker:
        chosen = [cases[number] for number in numbers if number in cases]
        judge = fit("lightgbm", _JUDGE | {"rising": True}, _joined([case.sentences for case in chosen]), seed)
        locator = fit("lightgbm", _LOCATOR, _joined([case.words for case in chosen]), seed)
        return Checker(judge, judge_columns, locator, locator_columns, 0.5, Calibration())

    probs = []
    for fold in progress(folds, "Fitting the checker"):
        checker, scored = fitted(fold.train), set(fold.scored)
        probs += [
            checker.probabilities(cases[n].columns, rows[n].claims.sentence_of) for n in pairs if n in scored
        ]
    pair_rows = [rows[number] for number in pairs]
    wrong, highest = (
        np.array([row.labels.hard.any() for row in pair_rows]),
        np.array([p.max() for p in probs]),
    )
    if threshold is None:
        thresholds = np.arange(0.2, 0.9, 0.025).round(3).tolist()
        threshold = max(thresholds, key=lambda each: np.mean((highest > each) == wrong))
    figures = {
        "auroc": auroc(wrong, highest),
        "right_clean": float(np.sum(~wrong & (highest <= threshold)) / max(np.sum(~wrong), 1)),
        "wrong_marked": float(np.sum(wrong & (highest > threshold)) / max(np.sum(wrong), 1)),
        "threshold": threshold,
    }
    return replace(fitted(final), threshold=threshold, calibration=calibrate(pair_rows, probs)), figures

"""Predictions for rows whose question the trees never saw, and the choices that are made from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from halluspan.features.table import as_matrix
from halluspan.model.calibration import Calibration, log_odds
from halluspan.model.decoding import Decoding, per_character
from halluspan.model.trees import Trees
from halluspan.training.corpus import LabelledRow, rows_by_part
from halluspan.training.metrics import ItemScores, cor, iou
from halluspan.training.splits import Scheme, Splits
from halluspan.training.word_metrics import wrong_words
from tabular.tables import WordTables

Probs = Sequence[np.ndarray]
_THRESHOLDS = [round(0.15 + 0.025 * step, 3) for step in range(25)]
# Smaller gains than this are noise, and not worth a second rule.
_LEAST_GAIN = 0.002


class Objective(StrEnum):
    iou = "iou"
    f1 = "f1"
    precision = "precision"
    recall = "recall"


# Recall alone is best served by marking everything, and precision by marking one word; so F2 and F0.5.
_BETA = {Objective.f1: 1.0, Objective.recall: 2.0, Objective.precision: 0.5}


@dataclass(frozen=True)
class Fold:
    """Row numbers. `unseen` are all that `train` leaves out; `scored` are those that choices are made on."""

    train: list[int]
    unseen: list[int]
    scored: list[int]


def make_folds(rows: Sequence[LabelledRow], splits: Splits) -> list[Fold]:
    """In the paper's split, choices are made on dev, and the held-out tenth is kept for the final figures."""
    folds = []
    for fold in splits.folds:
        parts = rows_by_part(rows, splits, fold)
        paper = splits.scheme is Scheme.paper
        train, unseen = (
            (parts["train"], parts["dev"]) if paper else (parts["train"] + parts["dev"], parts["held_out"])
        )
        folds.append(Fold(train, unseen, [number for number in unseen if rows[number].source != "extra"]))
    return folds


@dataclass(frozen=True)
class OutOfFold:
    """The trees' word probabilities by row number, for each row as it is and without its evidence."""

    grounded: dict[int, np.ndarray]
    ungrounded: dict[int, np.ndarray]


def fold_by_fold(
    tables: WordTables, folds: Sequence[Fold], fit: Callable[[np.ndarray], Trees]
) -> Iterator[OutOfFold]:
    """After each fold, the predictions so far. `fit` is given a mask of the training lines."""
    so_far = OutOfFold({}, {})
    for fold in folds:
        trees = fit(np.isin(tables.row_of, fold.train))
        for columns, probs in ((tables.grounded, so_far.grounded), (tables.ungrounded, so_far.ungrounded)):
            matrices = [as_matrix(columns[number], tables.names) for number in fold.scored]
            ends = np.cumsum([len(matrix) for matrix in matrices])
            probs.update(
                zip(fold.scored, np.split(trees.predict(np.vstack(matrices)), ends[:-1]), strict=True)
            )
        yield so_far


class DecodingSearch:
    """Scores decodings of word probabilities for one list of rows."""

    def __init__(self, rows: Sequence[LabelledRow], objective: Objective) -> None:
        self._rows, self._objective = rows, objective
        self._truth = np.concatenate([wrong_words(row) for row in rows])

    def _mean(self, values: list[float]) -> float:
        return ItemScores(np.array([row.record.lang for row in self._rows]), np.array(values)).mean()

    def _spread(self, values: Probs) -> Iterator[tuple[LabelledRow, np.ndarray]]:
        for row, each in zip(self._rows, values, strict=True):
            yield row, per_character(row.doc.words, each, len(row.record.answer))

    def value(self, probs: Probs, decoding: Decoding) -> float:
        marked = [decoding.marked(each) for each in probs]
        if self._objective is Objective.iou:
            return self._mean([iou(row.labels.hard, mask) for row, mask in self._spread(marked)])
        weight, joined = _BETA[self._objective] ** 2, np.concatenate(marked)
        return float(
            (1 + weight) * (joined & self._truth).sum() / max(weight * self._truth.sum() + joined.sum(), 1)
        )

    def best_threshold(self, probs: Probs) -> tuple[float, Decoding]:
        return self._best(probs, map(Decoding, _THRESHOLDS))

    def _best(self, probs: Probs, decodings: Iterator[Decoding]) -> tuple[float, Decoding]:
        return max(
            ((self.value(probs, decoding), decoding) for decoding in decodings), key=lambda pair: pair[0]
        )

    def best_decoding(self, probs: Probs) -> Decoding:
        plain_value, plain = self.best_threshold(probs)
        relative_value, relative = self._best(
            probs,
            (
                Decoding(round(plain.threshold + rise, 3), share, nothing_below)
                for rise in (0, 0.025, 0.05)
                for share in (0.7, 0.85)
                for nothing_below in (0.15, 0.3)
            ),
        )
        hard = relative if relative_value > plain_value + _LEAST_GAIN else plain
        roundings = [
            replace(hard, floor=floor, step=step) for floor in (0.1, 0.15, 0.2) for step in (0.02, 0.1, 0.2)
        ]
        return max(roundings, key=lambda decoding: self._correlation(probs, decoding))

    def _correlation(self, probs: Probs, decoding: Decoding) -> float:
        return self._mean(
            [cor(row.labels.soft, soft) for row, soft in self._spread(list(map(decoding.soft, probs)))]
        )


def calibrate(rows: Sequence[LabelledRow], doubts: Sequence[float]) -> Calibration:
    """For even odds of a right and a wrong answer: in val nearly all are wrong, and in use few are."""
    from sklearn.linear_model import LogisticRegression

    wrong = [bool(row.labels.hard.any()) for row in rows]
    if len(set(wrong)) < 2:
        return Calibration()
    fitted = LogisticRegression(class_weight="balanced").fit([[log_odds(each)] for each in doubts], wrong)
    slope = float(fitted.coef_[0, 0])
    return Calibration(round(slope, 4), round(float(fitted.intercept_[0]), 4)) if slope > 0 else Calibration()

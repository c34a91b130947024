"""Fitting the checker on synthetic pairs and val, so that a supported answer comes back clean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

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

# Strong, so that the weight spreads over all signals and not just the one that the generator's pairs favour.
_SHRINKAGE = 0.04
_VAL_WEIGHT = 0.15
_LOCATOR = {
    "rounds": 200,
    "rate": 0.06,
    "columns": 0.4,
    "l2": 10,
    "leaves": 24,
    "leaf_rows": 40,
    "random": False,
}
# Nothing about the whole answer or a word's place in it, which would tell val from real answers.
_LOCATOR_PREFIXES = ("values.", "shape.")
_LOCATOR_COLUMNS = (
    *(f"question.{name}" for name in ("exact", "fuzzy")),
    *(f"evidence.{name}" for name in ("exact", "fuzzy", "anywhere", "pair_before", "pair_after", "coverage")),
    *(f"{name}.{step}" for name in ("evidence.fuzzy", "encoder.fact") for step in ("lag1", "lead1")),
    *(
        f"encoder.{name}"
        for name in ("fact", "fact.minmax", "check", "evidence_match", "contradiction", "neutral")
    ),
)


@dataclass(frozen=True)
class _Case:
    columns: Columns
    sentences: TrainingSet
    words: TrainingSet


def _case(row: LabelledRow, columns: Columns, locator_columns: list[str]) -> _Case:
    sentence_of, targets = row.claims.sentence_of, word_targets(row)
    starts, weight = sentence_starts(sentence_of), row.weight if row.source == "synthetic" else _VAL_WEIGHT
    wrong = np.logical_or.reduceat(wrong_words(row), starts)
    # A sentence that only some annotators doubted teaches neither way.
    clear = wrong | (np.maximum.reduceat(targets, starts) < 0.25)
    table = np.nan_to_num(np.column_stack(list(sentence_columns(columns, sentence_of).values())))
    sentences = TrainingSet(table, wrong.astype(float), np.full(len(starts), float(weight)))[clear]
    sizes = np.diff(starts, append=len(targets))
    # Otherwise sentences that are wrong throughout would drown those with one wrong word.
    wrong_counts = np.add.reduceat(targets, starts).clip(1).repeat(sizes)
    words = TrainingSet(as_matrix(columns, locator_columns), targets, weight / np.sqrt(wrong_counts))
    return _Case(columns, sentences, words[wrong.repeat(sizes)])


def _logistic(data: TrainingSet, shrinkage: float) -> tuple[np.ndarray, float]:
    """Logistic regression with no negative weight, which scikit-learn does not offer."""
    spread, share = data.table.std(0) + 1e-3, data.weights / data.weights.sum()
    table = data.table / spread

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, odds = point[1:], table @ point[1:] + point[0]
        errors = (expit(odds) - data.targets) * share
        loss = share @ (np.logaddexp(0, odds) - data.targets * odds) + shrinkage * weights @ weights
        return loss, np.append(errors.sum(), errors @ table + 2 * shrinkage * weights)

    bounds = [(None, None), *[(0, None)] * len(spread)]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return best[1:] / spread, float(best[0])


def _fit(cases: Sequence[_Case], names: list[str], locator_columns: list[str], seed: int) -> Checker:
    sentences = TrainingSet.joined([case.sentences for case in cases])
    weights, _ = _logistic(sentences, _SHRINKAGE)
    # Shrinking sets the proportions but flattens the probabilities; a second fit restores their scale.
    (scale,), bias = _logistic(replace(sentences, table=(sentences.table @ weights)[:, None]), 1e-5)
    locator = fit("lightgbm", _LOCATOR, TrainingSet.joined([case.words for case in cases]), seed)
    named = dict(zip(names, (scale * weights).round(4).tolist(), strict=True))
    # Without an NLI verdict many right answers are near even odds, and raising a short one's would mark it.
    usual_words, least_discount = (40, 0.85) if named.get("not_entailed") else (30, 1.0)
    return Checker(
        weights=named,
        bias=round(bias, 4),
        locator=locator,
        locator_columns=locator_columns,
        threshold=0.5,
        calibration=Calibration(),
        usual_words=usual_words,
        least_discount=least_discount,
        share_power=0.5,
        lesser_doubts=0.3,
    )


def fit_checker(
    rows: Sequence[LabelledRow],
    folds: Sequence[Fold],
    final: Sequence[int],
    featuriser: Featuriser,
    seed: int,
) -> tuple[Checker, dict[str, float]] | None:
    """The checker and its out-of-fold figures on the synthetic pairs; None if there are no pairs."""
    usable = [number for number, row in enumerate(rows) if row.record.evidence and row.source != "extra"]
    pairs = {number for number in usable if rows[number].source == "synthetic"}
    if not any(pairs.intersection(fold.scored) for fold in folds):
        return None
    first = featuriser.columns(rows[usable[0]])
    names = list(sentence_columns(first, rows[usable[0]].claims.sentence_of))
    locator_columns = [
        name for name in first if name in _LOCATOR_COLUMNS or name.startswith(_LOCATOR_PREFIXES)
    ]
    cases = {
        number: _case(rows[number], featuriser.columns(rows[number]), locator_columns)
        for number in progress(usable, "Making the checker's features")
    }
    checked: dict[int, tuple[np.ndarray, float]] = {}
    for fold in progress(folds, "Fitting the checker"):
        checker = _fit([cases[n] for n in fold.train if n in cases], names, locator_columns, seed)
        for number in sorted(pairs.intersection(fold.scored)):
            checked[number] = checker.check(cases[number].columns, rows[number].claims.sentence_of)
    checker = _fit([cases[number] for number in final if number in cases], names, locator_columns, seed)
    wrong = np.array([rows[number].labels.hard.any() for number in checked])
    marked = np.array([probs.max() > checker.threshold for probs, _ in checked.values()])
    doubts = [doubt for _, doubt in checked.values()]
    figures = {
        "auroc": auroc(wrong, np.array(doubts)),
        "right_clean": float(np.sum(~wrong & ~marked) / max(np.sum(~wrong), 1)),
        "wrong_marked": float(np.sum(wrong & marked) / max(np.sum(wrong), 1)),
    }
    return replace(checker, calibration=calibrate([rows[number] for number in checked], doubts)), figures

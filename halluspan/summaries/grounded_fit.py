"""Fitting the grounded model: ever less regularised, until dev stops improving."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from halluspan.console import note, progress
from halluspan.summaries.columns import Columns
from halluspan.summaries.examples import LABELS, Example, label_numbers
from halluspan.summaries.features import features_of
from halluspan.summaries.grounded import GroundedModel
from halluspan.summaries.marks import MarkSource
from halluspan.summaries.scores import History, class_weights, score

_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01)


def _log_probabilities(matrix: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    return log_softmax(matrix @ weights[:-1] + weights[-1], axis=1)


def fit_weights(
    matrix: sparse.csr_array, truth: np.ndarray, scales: np.ndarray, penalty: float
) -> np.ndarray:
    """Class-weighted logistic regression, with an L2 penalty that a column's scale weakens."""
    scaled = matrix @ sparse.diags_array(scales)
    targets, row_weights = np.eye(len(LABELS))[truth], class_weights(truth)[truth, None]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(LABELS))
        logs = _log_probabilities(scaled, weights)
        errors = row_weights * (np.exp(logs) - targets)
        loss = penalty / 2 * (weights[:-1] ** 2).sum() - (row_weights * targets * logs).sum()
        return loss, np.vstack([scaled.T @ errors + penalty * weights[:-1], errors.sum(0)]).ravel()

    start = np.zeros((len(scales) + 1) * len(LABELS))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return best.reshape(-1, len(LABELS)) * np.append(scales, 1)[:, None]


def fit_grounded(
    train: list[Example], dev: list[Example], detector: str, cache: Path
) -> tuple[GroundedModel, History]:
    source = MarkSource(detector, cache)
    note(f"Running the detector '{detector}' on {len(train) + len(dev)} summaries.")
    rows = [features_of(example, source.marks(example)) for example in progress(train + dev, "detecting")]
    columns = Columns.fit(rows[: len(train)])
    matrix, dev_matrix = columns.matrix(rows[: len(train)]), columns.matrix(rows[len(train) :])
    truth, dev_truth = np.array(label_numbers(train)), np.array(label_numbers(dev))
    history: History = []
    for penalty in _PENALTIES:
        weights = fit_weights(matrix, truth, columns.importances(), penalty)
        logs = _log_probabilities(dev_matrix, weights)
        loss, f1 = -float(logs[np.arange(len(dev)), dev_truth].mean()), score(dev_truth, logs.argmax(1))["f1"]
        history.append({"penalty": penalty, "dev_loss": loss, "dev_f1": f1})
        note(f"penalty {penalty}: dev_loss {loss:.3f}, dev_f1 {f1:.3f}")
        if len(history) > 1 and loss >= history[-2]["dev_loss"]:
            note(f"Stopping early: dev is no better. Keeping penalty {history[-2]['penalty']}.")
            break
        best = weights
    return GroundedModel(source, columns, best), history

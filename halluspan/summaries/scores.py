"""Macro precision, recall and F1, accuracy and the confusion matrix, overall and per language."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from halluspan.console import print_table
from halluspan.summaries.examples import LABELS, Example, label_numbers
from halluspan.summaries.prediction import Prediction

OVERALL = "all"
MEASURES = ("precision", "recall", "f1", "accuracy")

History = list[dict[str, float]]


def class_weights(truth: Sequence[int] | np.ndarray) -> np.ndarray:
    """Inverse frequencies, with a mean of 1 over the rows."""
    return len(truth) / len(LABELS) / np.maximum(np.bincount(truth, minlength=len(LABELS)), 1)


def score(truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """Macro means are over the classes that either side holds, as in scikit-learn."""
    confusion = np.zeros((len(LABELS), len(LABELS)), int)
    np.add.at(confusion, (truth, predicted), 1)
    hits, actual, claimed = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    seen = actual + claimed > 0
    return {
        "rows": len(truth),
        "precision": float(np.mean(hits / np.maximum(claimed, 1), where=seen)),
        "recall": float(np.mean(hits / np.maximum(actual, 1), where=seen)),
        "f1": float(np.mean(2 * hits / np.maximum(actual + claimed, 1), where=seen)),
        "accuracy": float(hits.sum() / len(truth)),
        "confusion": confusion.tolist(),
    }


def score_by_language(examples: list[Example], predictions: list[Prediction]) -> dict[str, dict[str, Any]]:
    truth = np.array(label_numbers(examples))
    predicted = np.array([LABELS.index(prediction.label) for prediction in predictions])
    langs = np.array([example.lang for example in examples])
    by_language = {
        str(lang): score(truth[langs == lang], predicted[langs == lang]) for lang in np.unique(langs)
    }
    return by_language | {OVERALL: score(truth, predicted)}


def print_scores(scores: dict[str, dict[str, Any]], title: str) -> None:
    shown = {lang: each for lang, each in scores.items() if lang != OVERALL or len(scores) > 2}
    print_table(
        ["language", "rows", "macro precision", "macro recall", "macro F1", "accuracy"],
        ([lang, each["rows"], *(each[name] for name in MEASURES)] for lang, each in shown.items()),
        title,
    )
    for lang, each in shown.items():
        rows = ([label, *counts] for label, counts in zip(LABELS, each["confusion"], strict=True))
        print_table(["true \\ predicted", *LABELS], rows, f"Confusion matrix: {lang}")

"""Word probabilities scored against labelled rows."""

from collections.abc import Sequence

import numpy as np

from halluspan.model.decoding import Decoding
from halluspan.text.spans import pool_mean
from halluspan.training.corpus import LabelledRow
from halluspan.training.metrics import classification, score_items


def wrong_words(row: LabelledRow) -> np.ndarray:
    return pool_mean(row.labels.hard.astype(float), row.doc.words) >= 0.5


def word_metrics(
    rows: Sequence[LabelledRow], probs: Sequence[np.ndarray], decoding: Decoding
) -> dict[str, float]:
    """F1, precision, recall, accuracy and AUROC over all words; IoU and Cor as the contest averages them."""
    truth = np.concatenate([wrong_words(row) for row in rows])
    marked = np.concatenate([decoding.marked(each) for each in probs])
    predicted = [
        decoding.labels(row.doc.words, each, len(row.record.answer))
        for row, each in zip(rows, probs, strict=True)
    ]
    scores = score_items([row.record.lang for row in rows], [row.labels for row in rows], predicted)
    return classification(truth, marked, np.concatenate(probs)) | {
        name: s.mean() for name, s in scores.items()
    }

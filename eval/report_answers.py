"""The report's answers: each with its labels and scores, and laid out word by word over its logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import regex
from scipy.stats import rankdata

from eval.measure import submitted_labels
from halluspan.errors import HalluspanError
from halluspan.records.labels import Labels, labels_of
from halluspan.records.record import Record
from halluspan.result import Result
from halluspan.text.spans import pool, pool_mean
from halluspan.training.metrics import iou

_WORST_SHOWN = 12
_EXAMPLE_WORDS = range(8, 61)
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")


@dataclass(frozen=True)
class Scored:
    """`words` holds each word's range, and `logits` the lowest logit of its tokens, or NaN."""

    record: Record
    gold: Labels
    result: Result
    predicted: Labels
    words: np.ndarray
    logits: np.ndarray

    @staticmethod
    def gold_of(record: Record) -> Labels:
        if (labels := labels_of(record)) is None:
            raise HalluspanError(f"{record.where}: no labels to report on; use --split test or val")
        return labels

    @classmethod
    def of(cls, record: Record, gold: Labels, result: Result) -> Self:
        words = np.array([(word.start, word.end) for word in result.words], int).reshape(-1, 2)
        logits = np.full(len(words), np.nan)
        if record.generation and len(words):
            scores, tokens = (
                np.append(record.generation.scores, np.nan),
                record.generation.align(record.answer),
            )
            logits = pool(np.fmin, np.fmin(scores[tokens.first], scores[tokens.last]), words)
        return cls(record, gold, result, submitted_labels(result), words, logits)

    @property
    def iou(self) -> float:
        return iou(self.gold.hard, self.predicted.hard)

    @property
    def wrong_words(self) -> np.ndarray:
        return pool_mean(self.gold.hard.astype(float), self.words) >= 0.5

    @property
    def annotator_shares(self) -> np.ndarray:
        return pool_mean(self.gold.soft, self.words)

    @property
    def logit_ranks(self) -> np.ndarray:
        """From 0 to 1 within the answer, because every generator has a scale of its own."""
        known = self.logits[~np.isnan(self.logits)]
        if len(np.unique(known)) < 2:
            return np.full(len(self.words), np.nan)
        return (rankdata(self.logits, nan_policy="omit") - 0.5) / len(known)


def logit_examples(answers: Sequence[Scored]) -> list[Scored]:
    """Per language, the answer of median IoU among those with logits, of a readable length if possible."""
    with_logits = [answer for answer in answers if not np.isnan(answer.logit_ranks).all()]
    examples = []
    for lang in sorted({answer.record.lang for answer in with_logits}):
        own = [answer for answer in with_logits if answer.record.lang == lang]
        own = [answer for answer in own if len(answer.words) in _EXAMPLE_WORDS] or own
        examples.append(sorted(own, key=lambda answer: answer.iou)[len(own) // 2])
    return examples


def worst_errors(answers: Sequence[Scored]) -> list[Scored]:
    """The lowest IoU first; among equals, the most characters in dispute."""
    errors = [answer for answer in answers if answer.iou < 1]
    errors.sort(key=lambda each: (each.iou, -np.count_nonzero(each.gold.hard ^ each.predicted.hard)))
    return errors[:_WORST_SHOWN]


def drawn(answer: Scored) -> dict[str, Any]:
    text, words = answer.record.answer, answer.result.words
    next_starts = [*(word.start for word in words), len(text)][1:]
    columns = zip(words, next_starts, answer.wrong_words, answer.logits, answer.logit_ranks, strict=True)
    return {
        "record": answer.record,
        "iou": answer.iou,
        "direction": "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) else "ltr",
        "words": [
            {
                "text": word.text,
                "gap": text[word.end : next_start],
                "prob": word.prob,
                "marked": answer.predicted.hard[word.start],
                "wrong": wrong,
                "logit": None if np.isnan(rank) else logit,
                "rank": rank,
            }
            for word, next_start, wrong, logit, rank in columns
        ],
    }

"""Labelled rows as training examples: one pass each, with a target for each of its answer tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from encoder.settings import LabelKind, Settings
from halluspan.console import progress
from halluspan.network.backbone import Backbone, Reading
from halluspan.passes.sentences import Pass, PassMaker
from halluspan.text.spans import pool_mean
from halluspan.training.corpus import LabelledRow

_PASSES_PER_SAVE = 64
_ANNOTATED_FACT_WEIGHT = 0.4
_SENTENCE_WEIGHT = 2.0


@dataclass
class Example:
    """`output` is the head's output that this trains. `reading` is set where the backbone is frozen.

    `sentence_weight` is that of a loss on the likeliest token alone, by which the checker judges a sentence.
    """

    row: int
    read: Pass
    output: str
    targets: np.ndarray
    weights: np.ndarray
    sentence_weight: float = 0.0
    reading: Reading | None = None


def make_examples(rows: Sequence[LabelledRow], maker: PassMaker, settings: Settings) -> list[Example]:
    return [example for number, row in enumerate(rows) for example in _of_row(number, row, maker, settings)]


def _of_row(number: int, row: LabelledRow, maker: PassMaker, settings: Settings) -> list[Example]:
    labels = row.labels.soft if settings.labels is LabelKind.soft else row.labels.hard
    labels = np.where([character.isspace() for character in row.record.answer], np.nan, labels)
    examples = []
    for read in maker.passes(row.doc):
        # A changed fact only shows against the evidence.
        if not settings.evidence if read.is_check else row.source == "synthetic":
            continue
        output = "fact" if row.source == "synthetic" else "check" if read.is_check else "answer"
        targets = pool_mean(labels, read.ranges)
        weights = np.zeros(len(targets), np.float32)
        weights[read.own] = ~np.isnan(targets[read.own]) * row.weight
        targets = np.nan_to_num(targets).astype(np.float32)
        sentence_weight = _SENTENCE_WEIGHT * row.weight if output == "fact" else 0.0
        examples.append(Example(number, read, output, targets, weights, sentence_weight))
        if output == "check":
            # Real hallucinations keep the fact head from learning only the generator's habits.
            examples.append(Example(number, read, "fact", targets, weights * _ANNOTATED_FACT_WEIGHT))
    # The scores are means over answers, so a long answer must not count as many.
    tokens = Counter[str]()
    for example in examples:
        tokens[example.output] += len(example.targets)
    for example in examples:
        example.weights /= tokens[example.output] ** 0.5
    return examples


def attach_readings(examples: Sequence[Example], backbone: Backbone) -> None:
    for start in progress(range(0, len(examples), _PASSES_PER_SAVE), "Running the backbone"):
        batch = examples[start : start + _PASSES_PER_SAVE]
        for example, reading in zip(batch, backbone.read([example.read for example in batch]), strict=True):
            example.reading = reading

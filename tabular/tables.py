"""Labelled rows as word tables, with evidence and logits withheld at random so that one model serves all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from halluspan.console import progress
from halluspan.features.table import as_matrix, word_columns
from halluspan.features.tracks import Tracks
from halluspan.features.windows import Columns
from halluspan.text.spans import pool_mean
from halluspan.training.corpus import LabelledRow
from tabular.families import TrainingSet

BASE_GROUPS = ["logits", "shape", "position", "question", "evidence", "values"]
_KEPT_SHARE = 0.6
_MOST_WORDS = 60


@dataclass(frozen=True)
class Featuriser:
    """`tracks` holds the encoder's out-of-fold output by row key; it is empty without an encoder."""

    groups: list[str]
    window: int
    tracks: Mapping[str, Tracks]

    def columns(
        self, row: LabelledRow, evidence: bool = True, logits: bool = True, syntax: bool = True
    ) -> Columns:
        record = row.record
        record = replace(
            record, generation=record.generation if logits else None, fields=record.fields if syntax else {}
        )
        doc = replace(row.doc, record=record)
        if not evidence:
            doc = doc.without_evidence()
        return word_columns(doc, self.tracks.get(row.key, {}), self.groups, self.window)


def word_targets(row: LabelledRow) -> np.ndarray:
    return pool_mean(row.labels.soft, row.doc.words)


@dataclass(frozen=True)
class WordTables:
    """`training` holds two views of every row, and `row_of` the row behind each of its lines.

    `grounded` and `ungrounded` hold the columns of each row as it is, and without its evidence.
    """

    rows: Sequence[LabelledRow]
    names: list[str]
    training: TrainingSet
    row_of: np.ndarray
    grounded: list[Columns]
    ungrounded: list[Columns]

    @classmethod
    def of(
        cls, rows: Sequence[LabelledRow], featuriser: Featuriser, groups: Sequence[str], seed: int
    ) -> Self:
        """The trees see only the columns of `groups`."""
        random = np.random.default_rng(seed)
        grounded = [featuriser.columns(row) for row in progress(rows, "Making features")]
        ungrounded = [featuriser.columns(row, evidence=False) for row in rows]
        names = [name for name in grounded[0] if name.partition(".")[0] in groups]
        tables, targets, weights, row_of = [], [], [], []
        for number, row in enumerate(rows):
            lengths = np.diff(row.doc.words)[:, 0] + 1
            for evidence in (True, False) if row.record.evidence else (False,):
                logits, syntax = random.random(2) < _KEPT_SHARE
                # The scores are means over answers: a long one gives a sample, and little more weight.
                words = random.permutation(len(lengths))[:_MOST_WORDS]
                tables.append(as_matrix(featuriser.columns(row, evidence, logits, syntax), names)[words])
                targets.append(word_targets(row)[words])
                weights.append(
                    np.sqrt(lengths / lengths.mean())[words] * row.weight * len(lengths) ** 0.3 / len(words)
                )
                row_of += [number] * len(words)
        training = TrainingSet(np.vstack(tables), np.concatenate(targets), np.concatenate(weights))
        return cls(rows, names, training, np.array(row_of), grounded, ungrounded)

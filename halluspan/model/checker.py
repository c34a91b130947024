"""The model for real use: is each sentence supported by its evidence, and if not, which words are wrong."""

from dataclasses import dataclass

import numpy as np

from halluspan.features.sentences import sentence_columns, sentence_starts
from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns, per_sentence
from halluspan.model.calibration import Calibration
from halluspan.model.decoding import within_neighbours
from halluspan.model.trees import Trees


@dataclass(frozen=True)
class Checker:
    """The judge gives a sentence's probability of error; the locator says which words would hold it."""

    judge: Trees
    judge_columns: list[str]
    locator: Trees
    locator_columns: list[str]
    threshold: float
    calibration: Calibration

    def probabilities(self, columns: Columns, sentence_of: np.ndarray) -> np.ndarray:
        """A sentence's likeliest word takes the sentence's probability, and the others a share of it."""
        judged = self.judge.predict(as_matrix(sentence_columns(columns, sentence_of), self.judge_columns))
        punctuation = columns["shape.punctuation"] > 0
        located = self.locator.predict(as_matrix(columns, self.locator_columns))
        likeliest = per_sentence(np.maximum, np.where(punctuation, 1e-9, located), sentence_of)
        sizes = np.diff(sentence_starts(sentence_of), append=len(sentence_of))
        return within_neighbours(judged.repeat(sizes) * np.minimum(located / likeliest, 1), punctuation)

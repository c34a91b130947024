"""The contest's model: how likely an annotator is to mark each word. It needs no evidence."""

from dataclasses import dataclass

import numpy as np

from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns
from halluspan.model.calibration import Calibration
from halluspan.model.decoding import Decoding, within_neighbours
from halluspan.model.trees import Trees

_CHECK_SHARE = 0.7


@dataclass(frozen=True)
class Marker:
    """`encoder_share` of a word's probability comes straight from the encoder, the rest from the trees."""

    trees: Trees
    columns: list[str]
    encoder_share: float
    grounded_decoding: Decoding
    ungrounded_decoding: Decoding
    calibration: Calibration

    def probabilities(self, columns: Columns) -> np.ndarray:
        return blended(self.trees.predict(as_matrix(columns, self.columns)), columns, self.encoder_share)


def encoder_probabilities(columns: Columns) -> np.ndarray:
    answer, check = columns["encoder.answer"], columns["encoder.check"]
    return np.where(np.isnan(check), answer, _CHECK_SHARE * check + (1 - _CHECK_SHARE) * answer)


def blended(from_trees: np.ndarray, columns: Columns, encoder_share: float) -> np.ndarray:
    probs = from_trees
    if encoder_share:
        mixed = (1 - encoder_share) * from_trees + encoder_share * encoder_probabilities(columns)
        probs = np.where(np.isnan(mixed), from_trees, mixed)
    return within_neighbours(probs, columns["shape.punctuation"] > 0)

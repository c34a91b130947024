"""The checker of format 1 and 2: is each sentence supported, and if not, which words are wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns, opens_sentence, per_sentence
from halluspan.legacy.sentence_features import sentence_columns
from halluspan.model.calibration import Calibration
from halluspan.model.decoding import within_neighbours
from halluspan.model.trees import Trees

_MOST_DISCOUNT = 6
_SENTENCES_IN_SCORE = 3


@dataclass(frozen=True)
class Checker:
    """`weights` and `bias` judge each sentence; the locator's trees say which of its words are at fault."""

    weights: dict[str, float]
    bias: float
    locator: Trees
    locator_columns: list[str]
    threshold: float
    calibration: Calibration
    usual_words: int
    least_discount: float
    share_power: float
    lesser_doubts: float

    def check(self, columns: Columns, sentence_of: np.ndarray) -> tuple[np.ndarray, float]:
        """Each word's probability, and the doubt about the whole answer, before calibration.

        A sentence's likeliest word takes the sentence's probability, and the others a share of it, which a
        `share_power` under 1 raises: where the locator wavers, its runner-up is often the wrong word.
        """
        judged = self._judged(columns, sentence_of)
        punctuation = columns["shape.punctuation"] > 0
        located = self.locator.predict(as_matrix(columns, self.locator_columns))
        likeliest = per_sentence(np.maximum, np.where(punctuation, 1e-9, located), sentence_of)
        of_sentence = judged[opens_sentence(sentence_of).cumsum() - 1]
        shares = np.minimum(located / likeliest, 1) ** self.share_power
        return within_neighbours(of_sentence * shares, punctuation), self._doubt(judged)

    def doubt(self, columns: Columns, sentence_of: np.ndarray) -> float:
        """As from `check`, without the cost of the locator."""
        return self._doubt(self._judged(columns, sentence_of))

    def _judged(self, columns: Columns, sentence_of: np.ndarray) -> np.ndarray:
        table = as_matrix(sentence_columns(columns, sentence_of), list(self.weights))
        table[np.isnan(table)] = 0
        words = np.sum(1 - columns["shape.punctuation"] - 0.4 * columns["shape.unspaced"])
        # The chances of a false alarm grow with the answer's length.
        discount = min(max(words / self.usual_words, self.least_discount), _MOST_DISCOUNT)
        return expit(table @ np.array(list(self.weights.values())) + self.bias - np.log(discount))

    def _doubt(self, judged: np.ndarray) -> float:
        """An answer's sentences are not independent, so all but the worst count only by `lesser_doubts`."""
        *lesser, worst = np.sort(judged)[-_SENTENCES_IN_SCORE:]
        return float(1 - (1 - worst) * np.prod(1 - self.lesser_doubts * np.array(lesser)))

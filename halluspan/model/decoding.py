"""The one decoding function: word probabilities to marked words and character probabilities."""

from dataclasses import dataclass

import numpy as np

from halluspan.records.labels import Labels


@dataclass(frozen=True)
class Decoding:
    """A word is marked when its probability is over `threshold`.

    With `relative`, an answer whose likeliest word is over `nothing_below` also has those words marked that
    reach that share of the likeliest. Soft labels under `floor` become 0 and the rest are rounded to `step`:
    annotators' probabilities have many ties, and a rank correlation rewards matching them.
    """

    threshold: float = 0.5
    relative: float | None = None
    nothing_below: float = 0.0
    floor: float = 0.05
    step: float = 0.01

    def cut(self, probs: np.ndarray) -> float:
        likeliest = float(probs.max(initial=0))
        if self.relative is not None and likeliest > self.nothing_below:
            return min(self.threshold, self.relative * likeliest)
        return self.threshold

    def marked(self, probs: np.ndarray) -> np.ndarray:
        return probs > self.cut(probs)

    def soft(self, probs: np.ndarray) -> np.ndarray:
        steps = np.maximum(np.round(probs / self.step), 1)
        return np.where(probs < self.floor, 0, np.minimum(steps * self.step, 1)).round(4)

    def labels(self, words: np.ndarray, probs: np.ndarray, length: int) -> Labels:
        return Labels(
            per_character(words, self.marked(probs), length), per_character(words, self.soft(probs), length)
        )


def per_character(words: np.ndarray, values: np.ndarray, length: int) -> np.ndarray:
    """Each word's value on its characters; the space between two words takes the lower of theirs."""
    pieces = np.zeros(2 * len(words) + 1, values.dtype)
    pieces[1::2] = values
    pieces[2:-1:2] = np.minimum(values[:-1], values[1:])
    return pieces.repeat(np.diff(np.concatenate([[0], words.ravel(), [length]])))


def within_neighbours(probs: np.ndarray, punctuation: np.ndarray) -> np.ndarray:
    """Cap punctuation at the words on either side, so that no span ever starts or ends with it."""
    padded = np.concatenate([[0], probs[~punctuation], [0]])
    words_before = np.cumsum(~punctuation)
    of_gap = np.minimum(padded[:-1], padded[1:])
    np.minimum.at(of_gap, words_before[punctuation], probs[punctuation])
    return np.where(punctuation, of_gap[words_before], probs)

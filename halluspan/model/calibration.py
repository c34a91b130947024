"""From an answer's likeliest word to the probability that the answer holds any hallucination."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit


def highest_logit(probs: np.ndarray) -> float:
    return float(logit(np.clip(probs.max(initial=0), 1e-3, 1 - 1e-3)))


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = 0.0

    def score(self, probs: np.ndarray) -> float:
        return float(expit(self.slope * highest_logit(probs) + self.intercept))

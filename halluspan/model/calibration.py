"""From a model's strongest doubt to the probability that the answer holds any hallucination."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit


def log_odds(doubt: float) -> float:
    return float(logit(np.clip(doubt, 1e-4, 1 - 1e-4)))


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = 0.0

    def score(self, doubt: float) -> float:
        return float(expit(self.slope * log_odds(doubt) + self.intercept))

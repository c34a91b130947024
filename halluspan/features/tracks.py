"""The encoder's output as values over character ranges, and those values pooled onto words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from halluspan.doc import Doc
from halluspan.features.windows import Columns
from halluspan.text.spans import paint, pool_mean

# The head's outputs: as annotators would mark the answer, the same given the evidence, and the changed fact.
HEAD_OUTPUTS = ("answer", "check", "fact")
VERDICTS = ("entailment", "neutral", "contradiction")
UNGROUNDED_TRACKS = ("answer", "question_match", "question_similarity")
GROUNDED_TRACKS = ("check", "fact", "evidence_match", "evidence_similarity", *VERDICTS)


@dataclass(frozen=True)
class Track:
    ranges: np.ndarray
    values: np.ndarray

    def per_character(self, length: int) -> np.ndarray:
        return paint(length, self.ranges.tolist(), self.values.tolist(), np.nan)


Tracks = Mapping[str, Track]


def encoder_signals(doc: Doc, tracks: Tracks) -> Columns:
    available = UNGROUNDED_TRACKS + (GROUNDED_TRACKS if doc.evidence else ())
    signals = {name: np.full(len(doc.words), np.nan) for name in UNGROUNDED_TRACKS + GROUNDED_TRACKS}
    for name in tracks.keys() & available:
        signals[name] = pool_mean(tracks[name].per_character(len(doc.record.answer)), doc.words)
    return signals

"""What a model says about one summary."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from halluspan.records.record import RecordId
from halluspan.summaries.examples import LABELS, Example


@dataclass(frozen=True)
class Prediction:
    id: RecordId
    label: str
    probabilities: dict[str, float]
    lang: str
    spans: list[dict[str, Any]] | None
    """The detector's spans of the summary; None from a model that runs no detector."""
    warnings: list[str]

    @classmethod
    def of(
        cls,
        example: Example,
        probabilities: np.ndarray,
        warnings: list[str],
        spans: list[dict[str, Any]] | None = None,
    ) -> Self:
        by_label = {label: round(float(p), 8) for label, p in zip(LABELS, probabilities, strict=True)}
        return cls(example.id, LABELS[probabilities.argmax()], by_label, example.lang, spans, warnings)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

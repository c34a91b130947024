"""What a detector says about one answer."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from halluspan.records.labels import Labels
from halluspan.records.record import RecordId


class Word(NamedTuple):
    start: int
    end: int
    text: str
    prob: float


class Span(NamedTuple):
    """`prob` is that of the span's likeliest word; `evidence` is the text it was checked against, if any."""

    start: int
    end: int
    text: str
    prob: float
    evidence: str | None


@dataclass(frozen=True)
class Result:
    """Offsets count code points of `answer`, end exclusive.

    `score` is the probability that the answer holds any hallucination; `grounded`, whether evidence was used.
    """

    id: RecordId
    answer: str
    spans: list[Span]
    words: list[Word] = field(repr=False)
    score: float
    grounded: bool
    warnings: list[str]
    _labels: Labels = field(repr=False, compare=False)
    _question: str = field(default="", repr=False)
    _threshold: float = field(default=0.5, repr=False)
    # Each sentence's start and end, and the evidence chosen for it.
    _checks: list[tuple[int, int, str]] = field(default_factory=list, repr=False)

    # So that one test tells a result from a row that could not be scored.
    error: ClassVar[None] = None

    def to_dict(self) -> dict[str, Any]:
        """The output row, which is valid in a Mu-SHROOM submission."""
        return {
            "id": self.id,
            **self._labels.as_fields(),
            "spans": [span._asdict() for span in self.spans],
            "score": self.score,
            "grounded": self.grounded,
            "warnings": self.warnings,
        }

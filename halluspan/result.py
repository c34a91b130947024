"""What a detector says about one answer."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

from halluspan.records.labels import Labels
from halluspan.records.record import RecordId

SpanType = Literal["contradicted", "unsupported"]
Verdict = Literal["supported", "contradicted", "unsupported", "not_a_claim", "unchecked"]


class Word(NamedTuple):
    start: int
    end: int
    text: str
    prob: float


@dataclass(frozen=True)
class Source:
    """A stretch of the evidence: `start` to `end` of a passage, or the value at `path` if that is JSON.

    `passage` is its place in the row's evidence, from 0, or None for what the user stated in the question.
    """

    passage: int | None
    text: str
    start: int | None = None
    end: int | None = None
    path: tuple[str | int, ...] | None = None
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        address = {"start": self.start, "end": self.end} if self.path is None else {"path": list(self.path)}
        return {"passage": self.passage, **address, "text": self.text} | (
            {} if self.id is None else {"id": self.id}
        )


class _SpanValues(NamedTuple):
    start: int
    end: int
    text: str
    prob: float
    evidence: str | None


class Span(_SpanValues):
    """`prob` is that of the span's likeliest word; `evidence` is the text it was checked against, if any.

    It unpacks into those five values. Besides, it has a `type` if there was evidence, its `sources`, best
    first, and a `correction` if the evidence plainly has other words for it.
    """

    type: SpanType | None = None
    sources: tuple[Source, ...] = ()
    correction: str | None = None

    def _explained(self, type: SpanType, sources: tuple[Source, ...], correction: str | None) -> Self:
        self.type, self.sources, self.correction = type, sources, correction
        return self

    def to_dict(self) -> dict[str, Any]:
        sources = [source.to_dict() for source in self.sources]
        return self._asdict() | {"type": self.type, "sources": sources, "correction": self.correction}


@dataclass(frozen=True)
class Claim:
    """A sentence, list item or table row. `prob` is how likely it is to be wrong."""

    start: int
    end: int
    prob: float
    verdict: Verdict
    sources: tuple[Source, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"sources": [source.to_dict() for source in self.sources]}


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
    # Each claim's start and end, and the evidence chosen for it.
    _checks: list[tuple[int, int, str]] = field(default_factory=list, repr=False)
    claims: list[Claim] = field(default_factory=list, repr=False)
    _evidence: tuple[str, ...] = field(default=(), repr=False, compare=False)

    # So that one test tells a result from a row that could not be scored.
    error: ClassVar[None] = None

    @property
    def support(self) -> float | None:
        """The share of the claims that are supported; None if the answer makes none, or had no evidence."""
        verdicts = [
            claim.verdict for claim in self.claims if claim.verdict not in ("not_a_claim", "unchecked")
        ]
        return round(verdicts.count("supported") / len(verdicts), 4) if verdicts else None

    @property
    def corrected(self) -> str:
        """The answer with every `correction` made. Spans that have none stay as they are."""
        pieces, done = [], 0
        for span in self.spans:
            if span.correction is not None:
                pieces += [self.answer[done : span.start], span.correction]
                done = span.end
        return "".join(pieces) + self.answer[done:]

    def to_dict(self) -> dict[str, Any]:
        """The output row, which is valid in a Mu-SHROOM submission."""
        return {
            "id": self.id,
            **self._labels.as_fields(),
            "spans": [span.to_dict() for span in self.spans],
            "claims": [claim.to_dict() for claim in self.claims],
            "support": self.support,
            "score": self.score,
            "grounded": self.grounded,
            "warnings": self.warnings,
        }

"""The API's bodies, for OpenAPI. Requests are parsed by the same code as files, not by these models."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from halluspan.records.generation import Logprob
from halluspan.records.names import ANSWER_FIELDS, EVIDENCE_FIELDS, QUESTION_FIELDS
from halluspan.result import SpanType, Verdict

Probability = Annotated[float, Field(ge=0, le=1)]
THRESHOLD = "Mark the words whose probability is over this, in place of the server's threshold."


def _also(names: tuple[str, ...], shown: str) -> str:
    return f"Also accepted as {', '.join(name for name in names if name != shown)}."


class Logprobs(BaseModel):
    content: list[Logprob] | None


class Record(BaseModel):
    """One answer to check. Only the answer or `messages` is required, and unknown fields are ignored."""

    model_config = ConfigDict(
        protected_namespaces=(),
        json_schema_extra={
            "anyOf": [{"required": [name]} for name in (*ANSWER_FIELDS, "messages")],
            "examples": [{"answer": "The bridge opened in 1958.", "evidence": "The bridge opened in 1931."}],
        },
    )

    id: str | int | None = Field(None, description="Default: the record's place in the request, from 1.")
    answer: str | None = Field(None, description=_also(ANSWER_FIELDS, "answer"))
    question: str | None = Field(None, description=_also(QUESTION_FIELDS, "question"))
    evidence: Any = Field(
        None,
        description=f"Text, a list of passages, or a tool's JSON value. {_also(EVIDENCE_FIELDS, 'evidence')}",
    )
    messages: list[dict[str, Any]] | None = Field(
        None,
        description="As OpenAI or Anthropic take them. The last assistant message is the answer.",
    )
    system: str | list[dict[str, Any]] | None = Field(None, description="Anthropic's, beside `messages`.")
    threshold: Probability | None = Field(
        None, description=f"{THRESHOLD} The same in every record of a list."
    )
    lang: str | None = None
    logprobs: Logprobs | list[Logprob] | None = Field(None, description="As OpenAI's chat API returns them.")
    model_output_tokens: list[str] | None = None
    model_output_logits: list[float | None] | None = None


class SoftLabel(BaseModel):
    start: int
    end: int
    prob: Probability


class _Source(BaseModel):
    passage: int | None = Field(description="Its place in the evidence, from 0; null for the question.")
    text: str
    id: str | int | None = Field(None, description="The passage's id. Absent if it had none.")


class TextSource(_Source):
    """A stretch of a passage."""

    start: int
    end: int


class JsonSource(_Source):
    """A value in a passage that is JSON."""

    path: list[str | int] = Field(description="The keys and indexes that lead to the value.")


Sources = Annotated[list[TextSource | JsonSource], Field(description="What decides it, best first.")]


class Span(SoftLabel):
    text: str
    evidence: str | None = Field(description="The text that the span was checked against.")
    type: SpanType | None = Field(description="Null without evidence.")
    sources: Sources
    correction: str | None = Field(
        description="The evidence's own words for the span, if it plainly has any."
    )


class Claim(SoftLabel):
    """A sentence, list item or table row. `prob` is how likely it is to be wrong."""

    verdict: Verdict = Field(description="`unchecked` without evidence.")
    sources: Sources


class Row(BaseModel):
    """A checked answer. Offsets count Unicode code points, end exclusive."""

    id: str | int
    hard_labels: list[tuple[int, int]]
    soft_labels: list[SoftLabel]
    spans: list[Span]
    claims: list[Claim]
    support: Probability | None = Field(
        description="The share of the claims that are supported; null if there are none, or no evidence."
    )
    score: Probability = Field(description="The probability that the answer holds any hallucination.")
    grounded: bool = Field(description="Whether evidence was used.")
    warnings: list[str]


class ErrorRow(BaseModel):
    """A record of a list that could not be checked."""

    id: str | int
    error: str


class Refusal(BaseModel):
    error: str


class Health(BaseModel):
    status: str
    model: str
    pending: int = Field(description="Requests that are being received, waiting or being checked.")
    queue_size: int

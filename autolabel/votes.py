"""Replies to votes, and votes to labels. A vote that failed is left out; it never counts as "clean"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from autolabel.prompt import Reply
from autolabel.quotes import place_quotes
from autolabel.rows import Outcome
from halluspan.records.labels import Labels
from halluspan.text.spans import Range, mask_of


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class Vote:
    """`spans` is None if the vote failed. `problem` says why, or what a counted vote lost."""

    spans: list[Range] | None
    problem: str | None = None


def reply_in(body: Any) -> dict[str, Any] | None:
    """The part of a chat completion that is cached, or None if `body` is not a chat completion."""
    try:
        choice = _Completion.model_validate(body).choices[0]
    except ValidationError:
        return None
    return {**choice.message.model_dump(), "finish_reason": choice.finish_reason}


def read_vote(reply: dict[str, Any], answer: str) -> Vote:
    if reply["refusal"]:
        return Vote(None, f"refused: {reply['refusal']}")
    if reply["finish_reason"] in ("length", "content_filter"):
        return Vote(None, f"the reply was cut off ({reply['finish_reason']})")
    try:
        quotes = Reply.model_validate_json(reply["content"] or "").spans
    except ValidationError:
        return Vote(None, "the reply is not the JSON that was asked for")
    places = place_quotes(answer, quotes)
    spans = [place for place in places if place]
    if missing := [quote.quote for quote, place in zip(quotes, places, strict=True) if not place]:
        return Vote(spans or None, f"quoted but not in the answer: {', '.join(map(repr, missing))}")
    return Vote(spans)


def count_votes(answer: str, votes: Sequence[tuple[str, Vote]]) -> Outcome:
    """A character's probability is the share of counted votes, each given with its model, that mark it."""
    problems = list(dict.fromkeys(f"{model}: {vote.problem}" for model, vote in votes if vote.problem))
    counted = [(model, vote.spans) for model, vote in votes if vote.spans is not None]
    if not counted:
        return Outcome(error=f"no usable vote: {'; '.join(problems)}")
    shares = np.mean([mask_of(len(answer), spans) for _, spans in counted], axis=0)
    models = list(dict.fromkeys(model for model, _ in counted))
    return Outcome(Labels.from_soft(shares.round(6)), models, len(counted), problems)

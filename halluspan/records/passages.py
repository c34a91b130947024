"""A row's evidence as passages that remember where they came from."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, Self
from uuid import UUID

from halluspan.errors import HalluspanError

_TEXT_KEYS = ("text", "content", "page_content")
_RETRIEVER_KEYS = frozenset({"id", "score", "metadata", "meta", "source", "url", "distance", "rank", "type"})


class Passage(str):
    """A passage as text, with its `places` in the row's evidence, its `id`, and its `data` if it is JSON."""

    places: tuple[int, ...] = ()
    id: str | int | None = None
    data: Any = None

    @classmethod
    def of(cls, text: str, places: tuple[int, ...], id: str | int | None = None, data: Any = None) -> Self:
        passage = cls(text)
        passage.places, passage.id, passage.data = places, id, data
        return passage


def is_blank(value: Any) -> bool:
    """Null, an empty cell, or the NaN that pandas puts in one."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (isinstance(value, str) and not value.strip())


def _flatten(value: Any) -> str:
    """A tool's JSON as text that reads like prose, without its braces and quotes."""
    if isinstance(value, Mapping) and isinstance(value.get("page_content"), str):
        return value["page_content"]
    if isinstance(value, Mapping):
        return "; ".join(f"{str(key).replace('_', ' ')}: {_flatten(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, Mapping | list | tuple) for item in value)
        return ("\n" if nested else ", ").join(map(_flatten, value))
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str | Number | date | time | timedelta | UUID):
        raise HalluspanError(f"evidence must be text, a list of passages or JSON, not {type(value).__name__}")
    return str(value)


def _passage(item: Any, place: int) -> Passage:
    if isinstance(item, Passage):
        return Passage.of(item, (place,), item.id, item.data)
    if not isinstance(item, Mapping):
        return Passage.of(_flatten(item), (place,), data=item if isinstance(item, list | tuple) else None)
    named = item.get("id") if isinstance(item.get("id"), str | int) else None
    for key in _TEXT_KEYS:
        # A retriever's id, score and metadata are no evidence.
        if isinstance(item.get(key), str) and (
            key == "page_content" or item.keys() - {key} <= _RETRIEVER_KEYS
        ):
            return Passage.of(item[key], (place,), named)
    return Passage.of(_flatten(item), (place,), named, item)


def passages_of(evidence: Any) -> tuple[Passage, ...]:
    items = evidence if isinstance(evidence, list | tuple) else [evidence]
    try:
        passages = [_passage(item, place) for place, item in enumerate(items) if not is_blank(item)]
    except RecursionError:
        raise HalluspanError("the evidence is nested too deeply") from None
    return tuple(passage for passage in passages if passage.strip())


def addressed(passages: Iterable[str]) -> list[Passage]:
    """Plain text gets its place in the list."""
    return [
        each if isinstance(each, Passage) else Passage.of(each, (at,)) for at, each in enumerate(passages)
    ]


def joined(*lists: Iterable[str]) -> tuple[Passage, ...]:
    """Each list's places go on from those before it. A repeated passage is kept once, with all its places."""
    kept: dict[str, Passage] = {}
    for passages in lists:
        before = max((passage.places[-1] + 1 for passage in kept.values()), default=0)
        earlier = set(kept)
        for passage in (each for each in addressed(passages) if each not in earlier):
            first = kept.get(passage, passage)
            places = first.places * (passage in kept) + tuple(before + place for place in passage.places)
            kept[passage] = Passage.of(first, places, first.id, first.data)
    return tuple(kept.values())

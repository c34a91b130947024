"""A row's evidence as passages that remember where they came from."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, Self
from uuid import UUID

from halluspan.errors import HalluspanError

_TEXT_KEYS = ("text", "content", "page_content", "context")
_ID_KEYS = ("id", "id_", "_id", "chunk_id", "doc_id", "document_id", "source", "url", "file_id")
_ORIGIN_KEYS = (*_ID_KEYS, "filename", "file_name", "title")
_RETRIEVER_KEYS = frozenset({
    *_ID_KEYS, "score", "_score", "relevance_score", "rerank_score", "similarity", "distance", "rank",
    "metadata", "meta", "attributes", "type", "page", "page_number", "chunk_index", "filename", "embedding",
})  # fmt: skip


class Passage(str):
    """A passage as text, with its `places` in the row's evidence, its `id`, and its `data` if it is JSON.

    `origins` are the ids, URLs, file names and titles that its retriever gave.
    """

    places: tuple[int, ...] = ()
    id: str | int | None = None
    data: Any = None
    origins: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, places: tuple[int, ...], id: str | int | None = None, data: Any = None) -> Self:
        passage = cls(text)
        passage.places, passage.id, passage.data = places, id, data
        passage.origins = text.origins if isinstance(text, Passage) else ()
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


def _unwrapped(item: Any) -> Any:
    """The document of a (document, score) pair, or of a LlamaIndex node that was saved as JSON."""
    if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[1], Number):
        return item[0] if _text_key(item[0]) else item
    if isinstance(item, Mapping) and isinstance(node := item.get("node", item), Mapping):
        is_node = "id_" in node and isinstance(node.get("text"), str)
        return {"text": node["text"], "id": node["id_"]} if is_node else item
    return item


def _text_key(item: Any) -> str | None:
    """Where a retriever's passage has its text. With other fields than a retriever's, it is a tool's JSON."""
    for key in _TEXT_KEYS if isinstance(item, Mapping) else ():
        if isinstance(item.get(key), str) and (
            key == "page_content"
            or {name for name, value in item.items() if value is not None} <= {key, "title", *_RETRIEVER_KEYS}
        ):
            return key
    return None


def is_retrieved(item: Any) -> bool:
    return _text_key(_unwrapped(item)) is not None


def _ids_of(item: Mapping[str, Any], keys: tuple[str, ...]) -> list[str | int]:
    holders = [item, item["metadata"]] if isinstance(item.get("metadata"), Mapping) else [item]
    return [each for holder in holders for key in keys if isinstance(each := holder.get(key), str | int)]


def _id_of(item: Mapping[str, Any], keys: tuple[str, ...]) -> str | int | None:
    return next(iter(_ids_of(item, keys)), None)


def _passage(item: Any, place: int) -> Passage:
    if isinstance(item, Passage):
        return Passage.of(item, (place,), item.id, item.data)
    if not isinstance(item := _unwrapped(item), Mapping):
        return Passage.of(_flatten(item), (place,), data=item if isinstance(item, list | tuple) else None)
    if not (key := _text_key(item)):
        return Passage.of(_flatten(item), (place,), _id_of(item, ("id",)), item)
    # A retriever's id, score and metadata are no evidence. A title is.
    is_bare = key == "page_content" or is_blank(item.get("title"))
    titled = None if is_bare else {"title": item["title"], key: item[key]}
    passage = Passage.of(_flatten(titled or item[key]), (place,), _id_of(item, _ID_KEYS), titled)
    passage.origins = tuple(map(str, _ids_of(item, _ORIGIN_KEYS)))
    return passage


def passages_of(evidence: Any) -> tuple[Passage, ...]:
    evidence = _unwrapped(evidence)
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

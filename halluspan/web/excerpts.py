"""A result's passages as the page shows them, and each source as a range in one of them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from halluspan.doc import JsonPath
from halluspan.evidence.units import data_of
from halluspan.records.passages import Passage, addressed
from halluspan.result import Result, Source
from halluspan.text.spans import Range


class _JsonLayout:
    """Indented JSON, with the range of each value."""

    def __init__(self, data: Any) -> None:
        self.ranges: dict[JsonPath, Range] = {}
        self.text = self._laid_out(data, (), 0)

    def _laid_out(self, value: Any, path: JsonPath, start: int) -> str:
        if isinstance(value, Mapping | list | tuple) and value:
            keyed, indent = isinstance(value, Mapping), "\n" + "  " * len(path)
            text = "{" if keyed else "["
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                text += f"{indent}  {_json(str(key))}: " if keyed else f"{indent}  "
                text += self._laid_out(item, (*path, key), start + len(text)) + ","
            text = text[:-1] + indent + ("}" if keyed else "]")
        else:
            text = _json(value)
        self.ranges[path] = start, start + len(text)
        return text


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


class Excerpts:
    def __init__(self, result: Result) -> None:
        self._passages = addressed(result._evidence)
        self._layouts: dict[int | None, _JsonLayout] = {}
        as_text = {
            source.passage for claim in result.claims for source in claim.sources if source.path is None
        }
        for passage in self._passages:
            if passage.places[0] not in as_text and (data := data_of(passage)):
                with suppress(RecursionError):
                    self._layouts[passage.places[0]] = _JsonLayout(data)

    def passages(self) -> list[dict[str, Any]]:
        return list(map(self._passage, self._passages))

    def _passage(self, passage: Passage) -> dict[str, Any]:
        shown: dict[str, Any] = {"places": passage.places, "text": str(passage)}
        if passage.id is not None:
            shown["id"] = str(passage.id)
        if layout := self._layouts.get(passage.places[0]):
            shown |= {"text": layout.text, "json": True}
            # JSON that came as text is exported as that text.
            shown |= {} if passage.data else {"given": str(passage)}
        return shown

    def source(self, source: Source) -> dict[str, Any]:
        if source.path is None:
            return {"passage": source.passage, "start": source.start, "end": source.end}
        layout = self._layouts.get(source.passage)
        start, end = layout.ranges[source.path] if layout else (0, 0)
        return {"passage": source.passage, "start": start, "end": end, "path": list(map(str, source.path))}

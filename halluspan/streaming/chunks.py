"""The text in a chunk: plain, or from OpenAI's chat or Responses API, as an object or a dict."""

from collections.abc import Mapping
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.records.encodable import check_encodable


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def text_of(chunk: Any) -> str:
    # `delta.content` is None in the chunks that open and close a stream.
    text = chunk if chunk is None or isinstance(chunk, str) else _delta(chunk)
    if not isinstance(text, str | None):
        raise HalluspanError(f"a chunk's content must be text, not {type(text).__name__}")
    check_encodable(text)
    return text or ""


def _delta(chunk: Any) -> Any:
    kind, choices = str(_field(chunk, "type")), _field(chunk, "choices")
    if kind in ("error", "response.failed"):
        cause = _field(_field(_field(chunk, "response"), "error") or chunk, "message")
        raise HalluspanError(f"the stream failed before the answer was whole: {cause}")
    if kind.startswith("response."):
        return _field(chunk, "delta") if kind == "response.output_text.delta" else None
    if not isinstance(choices, list) or any(_field(c, "message") or _field(c, "text") for c in choices):
        raise HalluspanError(
            f"a chunk must be text or part of an OpenAI chat stream, not {type(chunk).__name__}"
        )
    if any(_field(choice, "index") for choice in choices):
        raise HalluspanError("the stream holds several answers; ask for n=1, or pass the text of one choice")
    return _field(_field(choices[0], "delta"), "content") if choices else None

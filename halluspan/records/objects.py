"""Other libraries' objects as plain data. They are known by their attributes, so none is imported."""

from collections.abc import Mapping
from types import GeneratorType
from typing import Any

from pydantic import BaseModel

_TEST_CASE_FIELDS = ("input", "actual_output", "context", "retrieval_context", "tools_called")


def row_in(value: Any) -> Mapping[str, Any] | None:
    """The fields of a dict, a DataFrame's row, a DeepEval test case or a LlamaIndex response."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "to_dict") and hasattr(value, "iloc") and not hasattr(value, "columns"):
        return value.to_dict()
    if hasattr(value, "actual_output"):
        return {name: getattr(value, name, None) for name in _TEST_CASE_FIELDS}
    if hasattr(value, "source_nodes"):
        whole = value.get_response() if hasattr(value, "get_response") else value
        return {"answer": getattr(whole, "response", None), "evidence": value.source_nodes}
    return None


def plain(value: Any, depth: int = 2) -> Any:
    """What pandas, numpy, pydantic and the RAG libraries hand over, as lists, dicts and None."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(getattr(value, "page_content", None), str):
        origin = {name: getattr(value, name, None) for name in ("id", "metadata")}
        return {"page_content": value.page_content, **origin}
    if hasattr(value, "get_content") and hasattr(value, "node_id"):
        return {"text": value.get_content(), "id": value.node_id}
    # DeepEval's passage would dump its source into its text.
    if isinstance(getattr(value, "context", None), str) and hasattr(value, "source"):
        return {"context": value.context, "source": value.source}
    if isinstance(value, BaseModel):
        return value.model_dump(warnings=False)
    value = value.tolist() if hasattr(value, "tolist") else value
    if depth and isinstance(value, list | tuple | GeneratorType):
        return [item if type(item) in (str, float, int) else plain(item, depth - 1) for item in value]
    return value

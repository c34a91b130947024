"""Find the hallucinated character spans in an LLM's answer, in any language."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from halluspan.errors import HalluspanError

if TYPE_CHECKING:
    from halluspan.detector import Detector
    from halluspan.result import Result
    from halluspan.testing import assert_grounded

# onnxruntime reads this when it is imported. Every process that runs a model, Ray's too, comes here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Detector", "HalluspanError", "Result", "assert_grounded"]
_MODULE_OF = {
    "Detector": "halluspan.detector",
    "Result": "halluspan.result",
    "assert_grounded": "halluspan.testing",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `--help` and the scorer start quickly."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'halluspan' has no attribute '{name}'")
    return getattr(import_module(_MODULE_OF[name]), name)

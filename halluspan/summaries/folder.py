"""The files of a summary model's folder."""

import hashlib
import json
from pathlib import Path
from typing import Any, Protocol

from halluspan.storage import write_json
from halluspan.summaries.examples import Example
from halluspan.summaries.prediction import Prediction

KIND, VERSION = "summary-model", 2
WEIGHTS = "weights.safetensors"
_VOCABULARY = "vocabulary.json"


class Model(Protocol):
    def predict(self, examples: list[Example]) -> list[Prediction]: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the model's files, and return its part of the manifest."""


def write_vocabulary(folder: Path, vocabulary: Any) -> None:
    write_json(folder / _VOCABULARY, vocabulary)


def read_vocabulary(folder: Path) -> Any:
    return json.loads((folder / _VOCABULARY).read_text(encoding="utf-8"))


def digest(value: Any) -> str:
    """What tells whether stored work was done on the same input."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()

"""The default model: logistic regression on the detector's marks and on text features."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy.special import softmax

from halluspan.summaries.columns import Columns
from halluspan.summaries.examples import Example
from halluspan.summaries.features import features_of
from halluspan.summaries.folder import WEIGHTS, read_vocabulary, write_vocabulary
from halluspan.summaries.marks import Marks, MarkSource, detector_as_trained, detector_files
from halluspan.summaries.prediction import Prediction

_DETECTOR = "detector"
_COLUMN_ARRAYS = ("means", "deviations", "rarities")


@dataclass(frozen=True)
class GroundedModel:
    source: MarkSource
    columns: Columns
    weights: np.ndarray
    """A row per column, then the intercepts."""
    warnings: tuple[str, ...] = ()

    def predict(self, examples: list[Example]) -> list[Prediction]:
        return self.classify(examples, [self.source.marks(example) for example in examples])

    def classify(self, examples: list[Example], marks: list[Marks]) -> list[Prediction]:
        matrix = self.columns.matrix(list(map(features_of, examples, marks)))
        probabilities = softmax(matrix @ self.weights[:-1] + self.weights[-1], axis=1)
        return [
            Prediction.of(example, row, [*self.warnings, *marked.warnings], marked.spans)
            for example, row, marked in zip(examples, probabilities, marks, strict=True)
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        arrays = {name: getattr(self.columns, name) for name in _COLUMN_ARRAYS}
        # Not `save_file`, which leaves the file readable by its owner alone.
        (folder / WEIGHTS).write_bytes(save(arrays | {"weights": self.weights}))
        write_vocabulary(folder, {"measures": self.columns.measures, "terms": self.columns.terms})
        (folder / _DETECTOR).mkdir()
        for file in detector_files(self.source.name):
            shutil.copyfile(file, folder / _DETECTOR / file.name)
        return {"detector": {"name": self.source.name, "digest": self.source.digest, "carried": True}}

    @classmethod
    def load(cls, folder: Path, manifest: Mapping[str, Any], detector: str | None) -> Self:
        arrays: dict[str, Any] = load_file(folder / WEIGHTS)
        columns = Columns(**read_vocabulary(folder), **{name: arrays[name] for name in _COLUMN_ARRAYS})
        trained = manifest["detector"]
        own = str(folder / _DETECTOR) if trained.get("carried") else trained["name"]
        source = MarkSource(detector_as_trained(detector or own, trained["digest"]))
        changed = f"the detector '{source.name}' is not the one this model was trained with; train it again"
        warnings = () if source.digest == trained["digest"] else (changed,)
        return cls(source, columns, arrays["weights"], warnings)

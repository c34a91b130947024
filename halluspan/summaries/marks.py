"""What the detector marks in a summary, with the article as evidence, and a cache of it on disk."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from halluspan.detector import Detector
from halluspan.model.folder import SHIPPED, model_folder, retired_folders
from halluspan.storage import read_stamped, stamp, write_json
from halluspan.summaries.examples import Example
from halluspan.summaries.folder import digest

_KIND, _VERSION = "summary-marks", 1


@dataclass(frozen=True)
class Marks:
    words: list[tuple[int, int, float]]
    spans: list[dict[str, Any]]
    score: float
    warnings: list[str]


def detector_files(detector: str) -> list[Path]:
    return sorted(
        path for path in model_folder(detector).iterdir() if path.is_file() and path.suffix != ".md"
    )


def detector_digest(detector: str) -> str:
    """Covers the weights, and through the manifest the components' versions."""
    return digest(
        {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in detector_files(detector)}
    )


def detector_as_trained(name: str, trained_digest: str) -> str:
    """The earlier release's folder, if the shipped model of this name has been replaced since."""
    retired = map(str, retired_folders(name))
    return next((folder for folder in retired if detector_digest(folder) == trained_digest), name)


class MarkSource:
    def __init__(self, detector: str, cache: Path | None = None) -> None:
        self._detector, self._cache = Detector.load(detector), cache
        self.digest = detector_digest(detector)
        # A folder must be found again from another working directory.
        self.name = detector if detector in SHIPPED else str(Path(detector).resolve())

    def _detect(self, example: Example) -> Marks:
        result = self._detector.detect(example.summary, evidence=[example.article])
        words = [(word.start, word.end, word.prob) for word in result.words]
        return Marks(words, result.to_dict()["spans"], result.score, result.warnings)

    def marks(self, example: Example) -> Marks:
        if self._cache is None:
            return self._detect(example)
        path = self._cache / f"{digest([self.digest, example.article, example.summary])}.json"
        if not path.exists():
            write_json(path, {**stamp(_KIND, _VERSION), "marks": asdict(self._detect(example))})
        return Marks(**read_stamped(path, _KIND, _VERSION)["marks"])

"""Boosted trees from three libraries behind one interface, stored in each library's own format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Protocol

import numpy as np

from halluspan.errors import HalluspanError, require_extra

Family = Literal["lightgbm", "xgboost", "catboost"]
_SUFFIXES = {"lightgbm": ".txt", "xgboost": ".ubj", "catboost": ".cbm"}


class Trees(Protocol):
    def predict(self, table: np.ndarray) -> np.ndarray: ...

    def importance(self) -> np.ndarray: ...

    def save(self, folder: Path, stem: str) -> dict[str, Any]:
        """Write the files, and return the manifest entry from which `load_trees` reads them."""


@dataclass(frozen=True)
class Booster:
    family: Family
    native: Any

    def predict(self, table: np.ndarray) -> np.ndarray:
        if self.family == "lightgbm":
            # A table is one answer or a few, for which starting threads costs more than it saves.
            return self.native.predict(table, num_threads=1)
        if self.family == "xgboost":
            return self.native.inplace_predict(table).astype(float)
        return self.native.predict(table, prediction_type="Probability", thread_count=1)[:, 1]

    def importance(self) -> np.ndarray:
        """Each column's share of the gain."""
        if self.family == "lightgbm":
            gains = self.native.feature_importance("gain")
        elif self.family == "xgboost":
            scores = self.native.get_score(importance_type="total_gain")
            gains = np.array([scores.get(f"f{column}", 0.0) for column in range(self.native.num_features())])
        else:
            gains = self.native.get_feature_importance()
        return gains / (gains.sum() or 1)

    def save(self, folder: Path, stem: str) -> dict[str, Any]:
        name = stem + _SUFFIXES[self.family]
        self.native.save_model(str(folder / name))
        return {"family": self.family, "file": name}


@dataclass(frozen=True)
class TwoStage:
    """The screener passes the words that it puts at `cut` or over on to the refiner."""

    screener: Trees
    refiner: Trees
    cut: float

    def predict(self, table: np.ndarray) -> np.ndarray:
        return two_stage(self.screener.predict(table), self.refiner.predict(table), self.cut)

    def importance(self) -> np.ndarray:
        return (self.screener.importance() + self.refiner.importance()) / 2

    def save(self, folder: Path, stem: str) -> dict[str, Any]:
        return {
            "screener": self.screener.save(folder, f"{stem}-screener"),
            "refiner": self.refiner.save(folder, f"{stem}-refiner"),
            "cut": self.cut,
        }


@dataclass(frozen=True)
class Unparsed:
    """LightGBM's trees as text, until they are needed: its import can take half of a start."""

    path: str
    text: str

    @cached_property
    def parsed(self) -> Booster:
        return _read("lightgbm", self.path, lambda library: library.Booster(model_str=self.text))

    def predict(self, table: np.ndarray) -> np.ndarray:
        return self.parsed.predict(table)

    def importance(self) -> np.ndarray:
        return self.parsed.importance()

    def save(self, folder: Path, stem: str) -> dict[str, Any]:
        return self.parsed.save(folder, stem)


def parsed(trees: Trees) -> Trees:
    return trees.parsed if isinstance(trees, Unparsed) else trees


def two_stage(screened: np.ndarray, refined: np.ndarray, cut: float) -> np.ndarray:
    return np.where(screened >= cut, refined, screened)


def load_trees(folder: Path, entry: dict[str, Any]) -> Trees:
    return parsed(stored_trees(folder, entry))


def stored_trees(folder: Path, entry: dict[str, Any]) -> Trees:
    """For a judge that may never start."""
    if "screener" in entry:
        return TwoStage(
            load_trees(folder, entry["screener"]), load_trees(folder, entry["refiner"]), entry["cut"]
        )
    family, path = entry["family"], str(folder / entry["file"])
    if family == "xgboost":
        return _read(family, path, lambda library: library.Booster(model_file=path))
    if family == "catboost":
        return _read(family, path, lambda library: library.CatBoost().load_model(path))
    try:
        # Read here, so that a checkout that turned the line ends into CRLF still loads.
        return Unparsed(path, _checked_lightgbm(Path(path).read_text(encoding="utf-8")))
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error


def _read(family: Family, path: str, read: Callable[[ModuleType], Any]) -> Booster:
    library = tree_library(family)
    try:
        return Booster(family, read(library))
    except Exception as error:  # Each library has an error class of its own.
        raise _unreadable(path, error) from error


def _unreadable(path: str, error: Exception) -> HalluspanError:
    return HalluspanError(f"{path}: cannot read these trees: {error}")


def tree_library(family: Family) -> ModuleType:
    require_extra("train", family)
    try:
        return import_module(family)
    except (OSError, ValueError) as error:  # XGBoost's is a ValueError.
        raise HalluspanError(
            f"cannot load {family}: {error}\nIt needs the system's OpenMP: `apt-get install libgomp1` on "
            "Debian or Ubuntu, `dnf install libgomp` on Fedora, `brew install libomp` on macOS."
        ) from error


def _checked_lightgbm(text: str) -> str:
    """LightGBM aborts the process on a damaged file, or reads only some of its trees."""
    sizes = re.search(r"^tree_sizes=([\d ]*)\n\n", text, re.MULTILINE)
    if (
        not sizes
        or not text.startswith("end of trees\n", sizes.end() + sum(map(int, sizes[1].split())))
        or not re.search(r"\npandas_categorical:.+\s*\Z", text)
        or "\0" in text
    ):
        raise ValueError("the file is cut off or damaged; copy or install the model again")
    # Given the sizes it parses on several threads, where an error cannot be caught.
    return text[: sizes.start()] + text[sizes.end() - 1 :]

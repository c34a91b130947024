"""A model, and the folder that holds it: a JSON manifest, native tree files and safetensors."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from halluspan.errors import HalluspanError
from halluspan.model.calibration import Calibration
from halluspan.model.checker import Checker
from halluspan.model.decoding import Decoding
from halluspan.model.marker import Marker
from halluspan.model.trees import load_trees
from halluspan.network.spec import EncoderSpec
from halluspan.storage import MANIFEST, atomic_folder, read_manifest, write_manifest
from halluspan.text.values import NEWEST_LEXICON

KIND, VERSION = "model", 2
SHIPPED = ("fast", "full")
_SHIPPED_FOLDER = Path(__file__).resolve().parent.parent / "models"


def model_folder(model: str | Path) -> Path:
    """A shipped model's name wins over a folder of that name, which `./fast` reaches."""
    folder = _SHIPPED_FOLDER / model if model in SHIPPED else Path(model)
    if not folder.is_dir():
        raise HalluspanError(f"no model '{model}': give {', '.join(SHIPPED)} or a model folder")
    return folder


def retired_folders(name: str) -> list[Path]:
    """Earlier releases' models of this name, which what users trained on their output still needs."""
    return sorted((_SHIPPED_FOLDER / "retired").glob(f"{name}-*")) if name in SHIPPED else []


@dataclass(frozen=True)
class Model:
    """`groups` are the signals to compute, with this edition of the `lexicon`; `training` is its history."""

    groups: list[str]
    window: int
    marker: Marker
    checker: Checker | None
    encoder: EncoderSpec | None
    training: dict[str, Any]
    lexicon: int = NEWEST_LEXICON

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND, VERSION)
        try:
            manifest = _from_version_1(manifest) if manifest["version"] == 1 else manifest
            return cls(
                manifest["groups"],
                manifest["window"],
                _read_marker(folder, manifest["marker"]),
                manifest["checker"] and _read_checker(folder, manifest["checker"]),
                manifest["encoder"] and EncoderSpec(folder, **manifest["encoder"]),
                manifest["training"],
                manifest["lexicon"],
            )
        except (KeyError, TypeError) as error:
            raise HalluspanError(f"{folder / MANIFEST}: damaged, at {error}") from error

    def save(self, folder: Path) -> None:
        with atomic_folder(folder, KIND) as scratch:
            for file in self.encoder.weight_files if self.encoder else ():
                shutil.copyfile(file, scratch / file.name)
            manifest = {
                "groups": self.groups,
                "window": self.window,
                "lexicon": self.lexicon,
                "encoder": self.encoder and self.encoder.entry(),
                "marker": _entry(self.marker, scratch),
                "checker": self.checker and _entry(self.checker, scratch),
                "training": self.training,
            }
            write_manifest(scratch, KIND, VERSION, manifest)


def _from_version_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Spell out what was fixed in the code then."""
    fixed = {"usual_words": 30, "share_power": 1.0, "lesser_doubts": 1.0}
    return manifest | {"lexicon": 1, "checker": manifest["checker"] and manifest["checker"] | fixed}


def _entry(part: Marker | Checker, folder: Path) -> dict[str, Any]:
    entry = dict(vars(part))
    for name, value in entry.items():
        if isinstance(value, Decoding | Calibration):
            entry[name] = asdict(value)
        elif hasattr(value, "save"):
            entry[name] = value.save(folder, name)
    return entry


def _read_marker(folder: Path, entry: dict[str, Any]) -> Marker:
    return Marker(
        load_trees(folder, entry["trees"]),
        entry["columns"],
        entry["encoder_share"],
        Decoding(**entry["grounded_decoding"]),
        Decoding(**entry["ungrounded_decoding"]),
        Calibration(**entry["calibration"]),
    )


def _read_checker(folder: Path, entry: dict[str, Any]) -> Checker:
    return Checker(
        entry["weights"],
        entry["bias"],
        load_trees(folder, entry["locator"]),
        entry["locator_columns"],
        entry["threshold"],
        Calibration(**entry["calibration"]),
        entry["usual_words"],
        entry["least_discount"],
        entry["share_power"],
        entry["lesser_doubts"],
    )

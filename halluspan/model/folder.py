"""A model, and the folder that holds it: a JSON manifest, lexicons, native tree files and safetensors."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from halluspan.components import KINDS, find, upgraded_manifest
from halluspan.errors import HalluspanError, first_problem
from halluspan.model.judge import Entry, Judge
from halluspan.pipeline import Pipeline, Role
from halluspan.storage import MANIFEST, atomic_folder, read_manifest, write_manifest
from halluspan.text.lexicon import Lexicon

KIND, VERSION = "model", 6
SHIPPED = ("fast", "full")
_SHIPPED_FOLDER = Path(__file__).resolve().parent.parent / "models"


def model_folder(model: str | Path) -> Path:
    """A shipped model's name wins over a folder of that name, which `./fast` reaches."""
    folder = _SHIPPED_FOLDER / model if model in SHIPPED else Path(model)
    if not folder.is_dir():
        raise HalluspanError(f"no model '{model}': give {', '.join(SHIPPED)} or a model folder")
    return folder


def retired_folders(name: str) -> list[Path]:
    """Earlier models of this name, which summary models that do not carry their detector still need."""
    return sorted((_SHIPPED_FOLDER / "retired").glob(f"{name}-*")) if name in SHIPPED else []


class _JudgeEntry(Entry):
    judge: str
    segmenter: str
    chooser: str
    value_reader: str
    pass_maker: str
    lexicon: str
    settings: dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)


class _Manifest(Entry):
    format: str
    version: int
    judges: dict[Role, _JudgeEntry]


@dataclass(frozen=True)
class Model:
    judges: Mapping[Role, Judge]

    def role(self, has_evidence: bool, contest: bool) -> Role:
        """Which judge an answer goes to."""
        return (
            Role.support if has_evidence and not contest and Role.support in self.judges else Role.annotator
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_manifest(folder, KIND, VERSION)
        try:
            manifest = _Manifest.model_validate(
                stored if stored["version"] > 2 else upgraded_manifest(stored)
            )
        except ValidationError as error:
            raise HalluspanError(f"{folder / MANIFEST}: damaged, at {first_problem(error)}") from None
        if Role.annotator not in manifest.judges:
            raise HalluspanError(f"{folder / MANIFEST}: damaged, at judges.annotator: Field required")
        return cls({role: _read_judge(folder, role, entry) for role, entry in manifest.judges.items()})

    def save(self, folder: Path) -> None:
        with atomic_folder(folder, KIND) as scratch:
            judges = {role: _written_judge(scratch, role, judge) for role, judge in self.judges.items()}
            write_manifest(scratch, KIND, VERSION, {"judges": judges})


def _read_judge(folder: Path, role: Role, entry: _JudgeEntry) -> Judge:
    for kind in KINDS:
        try:
            find(kind, getattr(entry, kind))
        except HalluspanError as error:
            raise HalluspanError(f"{folder / MANIFEST}: judges.{role}.{kind}: {error}") from None
    judge: type[Judge] = find("judge", entry.judge)
    try:
        settings = judge.Settings.model_validate(entry.settings)
    except ValidationError as error:
        problem = first_problem(error, "judges", role, "settings")
        raise HalluspanError(f"{folder / MANIFEST}: damaged, at {problem}") from None
    lexicon = Lexicon.load(folder / entry.lexicon)
    pipeline = Pipeline(entry.segmenter, entry.chooser, entry.value_reader, entry.pass_maker, lexicon)
    return judge.load(pipeline, entry.training, settings, folder)


def _written_judge(folder: Path, role: Role, judge: Judge) -> dict[str, Any]:
    judge.pipeline.lexicon.save(folder / (lexicon := f"{role}-lexicon.json"))
    named = vars(judge.pipeline) | {"lexicon": lexicon}
    return {"judge": judge.name, **named, "settings": judge.save(folder), "training": judge.training}

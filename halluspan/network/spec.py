"""An encoder as a manifest describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from halluspan.network.backbone import BackboneFiles

HEAD_FILE = "head.safetensors"
TUNED_FILE = "tuned.safetensors"


@dataclass(frozen=True)
class EncoderSpec:
    """Our own weights are in `folder`; `tuned` says whether they include changes to the backbone."""

    folder: Path
    backbone: str
    revision: str | None
    layers: list[int]
    tuned: bool
    reads_evidence: bool
    signature: str

    def entry(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "folder"}

    @property
    def files(self) -> BackboneFiles:
        return BackboneFiles(self.backbone, self.revision)

    @property
    def weight_files(self) -> list[Path]:
        return [self.folder / name for name in (HEAD_FILE, TUNED_FILE)[: 1 + self.tuned]]

"""An encoder as a manifest describes it, and the choice of what runs its backbone."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Any, Self

from halluspan.errors import HalluspanError, require_extra
from halluspan.network.backbone import Backbone, BackboneFiles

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

    def with_backbone(self, folder: Path | str) -> Self:
        files = BackboneFiles(str(folder))
        if not Path(folder).is_dir():
            raise files.unavailable("no such folder")
        if files.signature != self.signature:
            raise files.unavailable(
                f"it holds a '{files.signature}' model, not {self.backbone} ('{self.signature}')"
            )
        return replace(self, backbone=str(folder), revision=None)

    def runtime(self, device: str = "auto") -> str:
        """What will run the backbone. Each has a precision of its own."""
        from halluspan.network import deberta_graph

        device = _chosen_device(device)
        if device == "cpu" and not self.tuned and deberta_graph.is_supported(self.files.config):
            return "OnnxBackbone"
        return f"TorchBackbone on {device}"

    def open_backbone(self, device: str = "auto") -> Backbone:
        if self.runtime(device) == "OnnxBackbone":
            from halluspan.network.onnx_backbone import OnnxBackbone

            return OnnxBackbone(self.files, self.layers)
        require_extra("torch", "torch", "transformers")
        from halluspan.network.torch_backbone import TorchBackbone, load_pretrained

        network = load_pretrained(self.files, self.folder / TUNED_FILE if self.tuned else None)
        return TorchBackbone(network.to(_chosen_device(device)), self.files, self.layers)


def _chosen_device(asked: str) -> str:
    if asked == "cuda":
        require_extra("torch", "torch", "transformers")
    # Importing torch takes seconds, so it is only asked where there is a driver.
    elif asked == "cpu" or not (which("nvidia-smi") and find_spec("torch") and find_spec("transformers")):
        return "cpu"
    import torch

    if asked == "cuda" and not torch.cuda.is_available():
        raise HalluspanError("the device cuda was asked for, but torch finds no CUDA GPU")
    return "cuda" if torch.cuda.is_available() else "cpu"

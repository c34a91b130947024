"""Where a detector's networks run. Judges that name the same encoder share it."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import TypeVar

from halluspan.errors import HalluspanError, require_extra
from halluspan.network.backbone import Backbone, BackboneFiles
from halluspan.network.deberta import is_supported
from halluspan.network.encoder import Encoder
from halluspan.network.spec import TUNED_FILE, EncoderSpec
from halluspan.network.tuned import Adapter, Classifier

Spec = TypeVar("Spec", EncoderSpec, Adapter)


class Runtime:
    """`backbone` is a folder to use in place of the hub."""

    def __init__(self, device: str = "auto", backbone: str | Path | None = None) -> None:
        self._device, self._backbone = device, backbone
        self._encoders: dict[str, Encoder] = {}

    def encoder(self, spec: EncoderSpec, pass_maker: str) -> Encoder:
        spec = self._located(spec)
        if (key := repr((spec, pass_maker))) not in self._encoders:
            self._encoders[key] = Encoder(spec, self.open_backbone(spec), pass_maker)
        return self._encoders[key]

    def engine(self, spec: EncoderSpec) -> str:
        """What will run the backbone. Each has a precision of its own."""
        if self.device == "cpu" and not spec.tuned and is_supported(spec.files.config):
            return "OnnxBackbone"
        return f"TorchBackbone on {self.device}"

    def open_backbone(self, spec: EncoderSpec) -> Backbone:
        if self.engine(spec) == "OnnxBackbone":
            from halluspan.network.onnx_backbone import OnnxBackbone

            return OnnxBackbone(spec.files, spec.layers)
        require_extra("torch", "torch", "transformers")
        from halluspan.network.torch_backbone import TorchBackbone, load_pretrained

        network = load_pretrained(spec.files, spec.folder / TUNED_FILE if spec.tuned else None)
        return TorchBackbone(network.to(self.device), spec.files, spec.layers)

    def files(self, adapter: Adapter) -> BackboneFiles:
        return self._located(adapter).files

    def classifier(self, adapter: Adapter) -> Classifier:
        if self.device == "cpu":
            from halluspan.network.tuned_onnx import OnnxClassifier

            return OnnxClassifier(self._located(adapter))
        from halluspan.network.tuned_torch import TorchClassifier

        return TorchClassifier(self._located(adapter), self.device)

    def _located(self, spec: Spec) -> Spec:
        if not self._backbone:
            return spec
        files = BackboneFiles(str(self._backbone))
        if not Path(files.name).is_dir():
            raise files.unavailable("no such folder")
        if files.signature != spec.signature:
            raise files.unavailable(
                f"it holds a '{files.signature}' model, not {spec.backbone} ('{spec.signature}')"
            )
        return replace(spec, backbone=files.name, revision=None)

    @property
    def device(self) -> str:
        if self._device == "cuda":
            require_extra("torch", "torch", "transformers")
        # Importing torch takes seconds, so it is only asked where there is a driver.
        elif self._device == "cpu" or not (
            which("nvidia-smi") and find_spec("torch") and find_spec("transformers")
        ):
            return "cpu"
        import torch

        if self._device == "cuda" and not torch.cuda.is_available():
            raise HalluspanError("the device cuda was asked for, but torch finds no CUDA GPU")
        return "cuda" if torch.cuda.is_available() else "cpu"

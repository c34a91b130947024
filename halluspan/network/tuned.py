"""The tuned token classifier: a backbone, and an adapter that holds our changes to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from halluspan.errors import HalluspanError
from halluspan.network.backbone import BackboneFiles
from halluspan.passes.context import ContextPass

ADAPTER_FILE = "adapter.safetensors"
# Per token, the log-odds that it is wrong; that a wrong one is contradicted; that it claims nothing.
OUTPUTS = ("wrong", "contradicted", "aside")


@dataclass(frozen=True)
class Adapter:
    """The backbone's first `frozen_layers` run as they are, the rest up to `layers` with our changes.

    The file holds NAME.up and NAME.down for each changed linear layer, whose product is the change; `hints`,
    added to the tokens before the first changed layer; and the head.
    """

    path: Path
    backbone: str
    revision: str | None
    signature: str
    frozen_layers: int
    layers: int

    @property
    def files(self) -> BackboneFiles:
        return BackboneFiles(self.backbone, self.revision)

    @property
    def identity(self) -> str:
        own = sha256(self._stored()).hexdigest()
        return f"{self.files.identity} {self.frozen_layers} {self.layers} {own}"

    def entry(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "path"}

    def weights(self) -> dict[str, np.ndarray]:
        try:
            return {name: values.astype(np.float32) for name, values in load(self._stored()).items()}
        except SafetensorError as error:
            raise HalluspanError(f"{self.path}: cannot read the adapter: {error}") from error

    def _stored(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise HalluspanError(f"{self.path}: cannot read the adapter: {error}") from error


class Classifier(Protocol):
    def logits(self, passes: Sequence[ContextPass]) -> list[np.ndarray]:
        """For each pass, OUTPUTS for each token from its `first`."""

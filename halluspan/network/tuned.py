"""The tuned token classifier: a backbone, and an adapter that holds our changes to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from halluspan.errors import HalluspanError
from halluspan.network.backbone import BackboneFiles, check_finite
from halluspan.passes.context import ContextPass

ADAPTER_FILE = "adapter.safetensors"
# Per token, the log-odds that it is wrong; that a wrong one is contradicted; that it claims nothing.
OUTPUTS = ("wrong", "contradicted", "aside")
_MOST_LOOKS = 5


@dataclass(frozen=True)
class Adapter:
    """The backbone's first `frozen_layers` run as they are, the rest up to `layers` with our changes.

    The file holds NAME.up and NAME.down for each changed linear layer, whose product is the change; `hints`,
    added to the tokens before the first changed layer; and the head. `source_heads` are the layers and
    attention heads that look from a word to its evidence; by default, all of the last layer's.
    """

    path: Path
    backbone: str
    revision: str | None
    signature: str
    frozen_layers: int
    layers: int
    source_heads: Sequence[Sequence[int]] = ()

    @property
    def files(self) -> BackboneFiles:
        return BackboneFiles(self.backbone, self.revision)

    @property
    def looking(self) -> list[tuple[int, int]]:
        last = [(self.layers - 1, head) for head in range(self.files.config["num_attention_heads"])]
        return [(layer, head) for layer, head in self.source_heads] or last

    @property
    def identity(self) -> str:
        own = sha256(self._stored()).hexdigest()
        return f"{self.files.identity} {self.frozen_layers} {self.layers} {self.looking} {own}"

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


class Outputs(NamedTuple):
    """Per token from `first`: OUTPUTS, the evidence tokens that it attends to most, and how much."""

    logits: np.ndarray
    looks_at: np.ndarray
    attention: np.ndarray

    @classmethod
    def of(cls, read: ContextPass, logits: np.ndarray, attention: np.ndarray) -> Self:
        on_evidence = attention[:, : read.first] * (read.places[:, 0] >= 0)
        most = np.argpartition(-on_evidence, min(_MOST_LOOKS, read.first - 1))[:, :_MOST_LOOKS]
        return cls(logits, most.astype(np.int16), np.take_along_axis(on_evidence, most, 1).astype(np.float16))


class Classifier(Protocol):
    def read(self, passes: Sequence[ContextPass]) -> list[Outputs]: ...


def read_together(classifier: Classifier, passes: Sequence[Sequence[ContextPass]]) -> list[list[Outputs]]:
    """The passes of several answers in one call, which keeps every core busy."""
    outputs = iter(classifier.read([read for own in passes for read in own]))
    return [list(islice(outputs, len(own))) for own in passes]


def logits_of(outputs: Sequence[Outputs]) -> list[np.ndarray]:
    return [check_finite(each.logits) for each in outputs]

"""The tuned token classifier at detection time: our adapter added to the backbone, then quantised."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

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

    def entry(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "path"}

    def weights(self) -> dict[str, np.ndarray]:
        try:
            return {name: values.astype(np.float32) for name, values in load_file(self.path).items()}
        except (OSError, SafetensorError) as error:
            raise HalluspanError(f"{self.path}: cannot read the adapter: {error}") from error


class Classifier(Protocol):
    def logits(self, passes: Sequence[ContextPass]) -> list[np.ndarray]:
        """For each pass, OUTPUTS for each token from its `first`."""


class OnnxClassifier:
    def __init__(self, adapter: Adapter, exact: bool = False) -> None:
        from halluspan.network.deberta_graph import Graph, position_inputs
        from halluspan.network.session import open_session, thread_count

        own, stored, config = adapter.weights(), adapter.files.weights(), adapter.files.config
        graph = Graph(
            config,
            stored,
            exact,
            lambda name: own[f"{name}.up"] @ own[f"{name}.down"] if f"{name}.up" in own else 0.0,
        )
        states = graph.norm("embeddings", "embeddings.LayerNorm")
        for layer in range(adapter.layers):
            if layer == adapter.frozen_layers:
                states = graph.op("Add", states, graph.op("Gather", own["hints"], "hints"))
            states = graph.layer(states, layer, ("first", "length") if layer + 1 == adapter.layers else None)
        hinted = graph.op("Gather", own["head.hints"], graph.op("Slice", "hints", "first", "length"))
        hidden = graph.op("Relu", graph.op("Gemm", states, own["head.hidden"], hinted, transB=1))
        logits = graph.op("Gemm", hidden, own["head.out"], own["head.bias"], transB=1)
        integers = ["hints", "first", *position_inputs(config, 1)]
        self._session = open_session(graph.serialised(["embeddings"], integers, [logits]))
        self._embeddings, self._threads = stored.embeddings(), thread_count()
        self._positions = lambda length: position_inputs(config, length)

    def logits(self, passes: Sequence[ContextPass]) -> list[np.ndarray]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._of_one, passes))

    def _of_one(self, read: ContextPass) -> np.ndarray:
        inputs = self._positions(len(read.ids)) | {
            "embeddings": self._embeddings[read.ids].astype(np.float32),
            "hints": np.pad(read.hints, (read.first, 0)),
            "first": np.array([read.first], np.int64),
        }
        return self._session.run(None, inputs)[0]

"""The tuned token classifier on a CPU: our adapter is added to the backbone, and the sum quantised."""

from collections.abc import Sequence

import numpy as np

from halluspan.network.deberta_graph import Graph, position_inputs
from halluspan.network.session import on_all_cores, open_session
from halluspan.network.tuned import Adapter
from halluspan.passes.context import ContextPass


class OnnxClassifier:
    def __init__(self, adapter: Adapter, exact: bool = False) -> None:
        own, stored, self._config = adapter.weights(), adapter.files.weights(), adapter.files.config

        def change(name: str) -> np.ndarray | float:
            return own[f"{name}.up"] @ own[f"{name}.down"] if f"{name}.up" in own else 0.0

        graph = Graph(self._config, stored, exact, change)
        states = graph.norm("embeddings", "embeddings.LayerNorm")
        for layer in range(adapter.layers):
            if layer == adapter.frozen_layers:
                states = graph.op("Add", states, graph.op("Gather", own["hints"], "hints"))
            states = graph.layer(states, layer, ("first", "length") if layer + 1 == adapter.layers else None)
        hinted = graph.op("Gather", own["head.hints"], graph.op("Slice", "hints", "first", "length"))
        hidden = graph.op("Relu", graph.op("Gemm", states, own["head.hidden"], hinted, transB=1))
        logits = graph.op("Gemm", hidden, own["head.out"], own["head.bias"], transB=1)
        integers = ["hints", "first", *position_inputs(self._config, 1)]
        self._session = open_session(graph.serialised(["embeddings"], integers, [logits]))
        self._embeddings = stored.embeddings()

    def logits(self, passes: Sequence[ContextPass]) -> list[np.ndarray]:
        return on_all_cores(self._of_one, passes)

    def _of_one(self, read: ContextPass) -> np.ndarray:
        inputs = position_inputs(self._config, len(read.ids)) | {
            "embeddings": self._embeddings[read.ids].astype(np.float32),
            "hints": np.pad(read.hints, (read.first, 0)),
            "first": np.array([read.first], np.int64),
        }
        return self._session.run(None, inputs)[0]

"""The tuned token classifier on a CPU: our adapter is added to the backbone, and the sum quantised."""

from collections.abc import Sequence
from functools import cache, partial
from threading import Lock

import numpy as np
from onnxruntime import InferenceSession

from halluspan.network.deberta import position_inputs
from halluspan.network.prepared import PreparedGraph
from halluspan.network.session import on_all_cores, thread_count
from halluspan.network.tuned import Adapter, Outputs
from halluspan.passes.context import ContextPass


def _build(adapter: Adapter, exact: bool) -> bytes:
    from halluspan.network.deberta_graph import Graph

    own, config = adapter.weights(), adapter.files.config

    def change(name: str) -> np.ndarray | float:
        return own[f"{name}.up"] @ own[f"{name}.down"] if f"{name}.up" in own else 0.0

    graph = Graph(config, adapter.files.weights(), exact, change)
    states = graph.norm("embeddings", "embeddings.LayerNorm")
    for layer in range(adapter.layers):
        if layer == adapter.frozen_layers:
            states = graph.op("Add", states, graph.op("Gather", own["hints"], "hints"))
        states = graph.layer(states, layer, ("first", "length") if layer + 1 == adapter.layers else None)
    hinted = graph.op("Gather", own["head.hints"], graph.op("Slice", "hints", "first", "length"))
    hidden = graph.op("Relu", graph.op("Gemm", states, own["head.hidden"], hinted, transB=1))
    logits = graph.op("Gemm", hidden, own["head.out"], own["head.bias"], transB=1)
    from_first = (
        graph.attention[at]
        if at[0] + 1 == adapter.layers
        else graph.op("Slice", graph.attention[at], "first", "length")
        for at in adapter.looking
    )
    looks = graph.op("Mean", *from_first)
    return graph.serialised(["embeddings"], ["hints", "first", "length"], [logits, looks])


class OnnxClassifier:
    """Many passes get a core each, which wastes least. A few share all the cores."""

    def __init__(self, adapter: Adapter, exact: bool = False) -> None:
        self._config, self._weights = adapter.files.config, adapter.files.weights()
        graph = PreparedGraph(f"{adapter.identity} {exact}", partial(_build, adapter, exact))
        self._session, self._opening, self._cores = cache(graph.session), Lock(), thread_count()
        self._session(self._cores)

    def read(self, passes: Sequence[ContextPass]) -> list[Outputs]:
        with self._opening:
            session = self._session(self._cores if len(passes) < self._cores else 1)
        return on_all_cores(partial(self._of_one, session), passes)

    def _of_one(self, session: InferenceSession, read: ContextPass) -> Outputs:
        inputs = position_inputs(self._config, len(read.ids)) | {
            "embeddings": self._weights.embeddings(read.ids),
            "hints": np.pad(read.hints, (read.first, 0)),
            "first": np.array([read.first], np.int64),
            "length": np.array([len(read.ids)], np.int64),
        }
        return Outputs.of(read, *session.run(None, inputs))

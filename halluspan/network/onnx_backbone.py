"""DeBERTa on a CPU, through ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
from scipy.special import erf

from halluspan.network.backbone import BackboneFiles, Reading
from halluspan.network.deberta import position_inputs
from halluspan.network.prepared import PreparedGraph
from halluspan.network.session import on_all_cores
from halluspan.passes.sentences import Pass


class OnnxBackbone:
    """Each pass runs alone on one core, so there is no padding, and no result depends on its batch."""

    def __init__(self, files: BackboneFiles, layers: Sequence[int], exact: bool = False) -> None:
        self._config, self._verdict_columns = files.config, files.verdict_columns
        self._weights = weights = files.weights()
        if self._verdict_columns:
            names = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")
            self._classifier = list(map(weights, names))

        def build() -> bytes:
            from halluspan.network.deberta_graph import build_graph

            return build_graph(self._config, weights, layers, bool(self._verdict_columns), exact)

        self._session = PreparedGraph(f"{files.identity} {list(layers)} {exact}", build).session(1)

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        return on_all_cores(self._read_one, passes)

    def _read_one(self, read: Pass) -> Reading:
        inputs = position_inputs(self._config, len(read.ids))
        inputs["embeddings"] = self._weights.embeddings(read.ids)
        states = self._session.run(None, inputs)
        verdict = self._verdict(states.pop()[0]) if self._verdict_columns else None
        return Reading.of(read, states, verdict)

    def _verdict(self, first_token: np.ndarray) -> np.ndarray:
        pool_weight, pool_bias, weight, bias = self._classifier
        # einsum, because a BLAS call would start threads of its own beside ours.
        pooled = np.einsum("oh,h->o", pool_weight, first_token) + pool_bias
        pooled *= (1 + erf(pooled / 2**0.5)) / 2
        return (np.einsum("oh,h->o", weight, pooled) + bias)[self._verdict_columns]

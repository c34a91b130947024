"""DeBERTa on a CPU, through ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
from scipy.special import erf

from halluspan.network.backbone import BackboneFiles, Reading
from halluspan.network.deberta_graph import build_graph, position_inputs
from halluspan.network.session import on_all_cores, open_session
from halluspan.passes.sentences import Pass


class OnnxBackbone:
    """Each pass runs alone on one core, so there is no padding, and no result depends on its batch."""

    def __init__(self, files: BackboneFiles, layers: Sequence[int], exact: bool = False) -> None:
        self._config, self._verdict_columns = files.config, files.verdict_columns
        weights = files.weights()
        self._embeddings = weights.embeddings()
        if self._verdict_columns:
            names = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")
            self._classifier = list(map(weights, names))
        self._session = open_session(
            build_graph(self._config, weights, layers, bool(self._verdict_columns), exact)
        )

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        return on_all_cores(self._read_one, passes)

    def _read_one(self, read: Pass) -> Reading:
        inputs = position_inputs(self._config, len(read.ids))
        inputs["embeddings"] = self._embeddings[list(read.ids)].astype(np.float32)
        states = self._session.run(None, inputs)
        verdict = self._verdict(states.pop()[0]) if self._verdict_columns else None
        return Reading.of(read, states, verdict)

    def _verdict(self, first_token: np.ndarray) -> np.ndarray:
        pool_weight, pool_bias, weight, bias = self._classifier
        # einsum, because a BLAS call would start threads of its own beside ours.
        pooled = np.einsum("oh,h->o", pool_weight, first_token) + pool_bias
        pooled *= (1 + erf(pooled / 2**0.5)) / 2
        return (np.einsum("oh,h->o", weight, pooled) + bias)[self._verdict_columns]

"""DeBERTa on a CPU, through ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
import onnxruntime
from safetensors import SafetensorError, safe_open
from scipy.special import erf

from halluspan.interruption import checkpoint
from halluspan.network.backbone import BackboneFiles, Reading
from halluspan.network.deberta_graph import build_graph, position_inputs
from halluspan.network.passes import Pass

_MOST_THREADS = 16


class OnnxBackbone:
    """Each pass runs alone on one core, so there is no padding, and no result depends on its batch."""

    def __init__(self, files: BackboneFiles, layers: Sequence[int], exact: bool = False) -> None:
        self._config, self._verdict_columns = files.config, files.verdict_columns
        try:
            self._file = safe_open(files.file("model.safetensors"), "numpy")
        except SafetensorError as error:
            raise files.unavailable(f"its model.safetensors is damaged: {error}") from error
        self._prefix = "deberta." if "deberta.embeddings.LayerNorm.bias" in self._file.keys() else ""  # noqa: SIM118
        self._embeddings = self._file.get_tensor(f"{self._prefix}embeddings.word_embeddings.weight")
        if self._verdict_columns:
            names = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")
            self._classifier = [self._weight(name) for name in names]
        graph = build_graph(
            self._config,
            lambda name: self._weight(self._prefix + name),
            layers,
            bool(self._verdict_columns),
            exact,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # A plan for each sequence length would make memory grow with the input.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        asked = os.environ.get("OMP_NUM_THREADS", "")
        self._threads = int(asked) if asked.isdecimal() else min(cores, _MOST_THREADS)

    def _weight(self, name: str) -> np.ndarray:
        return self._file.get_tensor(name).astype(np.float32)

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        # The pool's threads do not inherit the caller's request, and a context can be in only one at a time.
        context = copy_context()
        with ThreadPoolExecutor(max(self._threads, 1)) as pool:
            return list(pool.map(lambda read: context.copy().run(self._read_one, read), passes))

    def _read_one(self, read: Pass) -> Reading:
        checkpoint()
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

"""Finished graphs, built once and then mapped from the cache."""

import platform
from collections.abc import Callable
from pathlib import Path

import onnxruntime

from halluspan.console import note
from halluspan.network.cache import kept_folder
from halluspan.network.session import session_options

_GRAPH, _WEIGHTS = "graph.onnx", "weights.bin"
_BUILDERS = ("deberta_graph.py", "onnx_backbone.py", "tuned_onnx.py")
_CPU = ["CPUExecutionProvider"]


class PreparedGraph:
    """`identity` names the weights that `build` uses. With no cache to write to, it stays in memory."""

    def __init__(self, identity: str, build: Callable[[], bytes]) -> None:
        # The runtime checks for itself that weights packed on another CPU suit this one.
        self._key = f"{identity} {onnxruntime.__version__} {platform.machine()}".encode()
        self._key += b"".join(Path(__file__).with_name(name).read_bytes() for name in _BUILDERS)
        self._build = build

    def session(self, threads: int) -> onnxruntime.InferenceSession:
        options = session_options(threads)
        try:
            folder = kept_folder("prepared-graph", self._key, self._write)
        except OSError as error:
            note(f"Cannot keep the prepared model, so each start is slow ({error}); set HALLUSPAN_CACHE.")
            return onnxruntime.InferenceSession(self._build(), options, providers=_CPU)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(folder / _GRAPH, options, providers=_CPU)

    def _write(self, folder: Path) -> None:
        graph, options = self._build(), session_options(1)
        options.optimized_model_filepath = str(folder / _GRAPH)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", _WEIGHTS)
        options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
        try:
            onnxruntime.InferenceSession(graph, options, providers=_CPU)
        except Exception as error:  # On a full disk too, the runtime raises a class of its own.
            raise OSError(str(error)) from error

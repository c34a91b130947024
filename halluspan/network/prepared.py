"""Finished graphs, kept on disk: building one takes seconds, and processes that map it share its memory."""

import hashlib
import os
import platform
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
from filelock import FileLock

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.network.session import session_options
from halluspan.storage import atomic_folder, read_manifest, write_manifest

_KIND, _VERSION = "prepared-graph", 1
_GRAPH, _WEIGHTS = "graph.onnx", "weights.bin"
_BUILDERS = ("deberta_graph.py", "onnx_backbone.py", "tuned_onnx.py")
_MOST_BYTES = 2 << 30
_CPU = ["CPUExecutionProvider"]


def cache_folder() -> Path:
    return Path(os.environ.get("HALLUSPAN_CACHE") or platformdirs.user_cache_path("halluspan")) / "graphs"


class PreparedGraph:
    """`identity` names the weights that `build` uses. With no cache to write to, it stays in memory."""

    def __init__(self, identity: str, build: Callable[[], bytes]) -> None:
        # The runtime checks for itself that weights packed on another CPU suit this one.
        digest = hashlib.sha256(f"{identity} {onnxruntime.__version__} {platform.machine()}".encode())
        for name in _BUILDERS:
            digest.update(Path(__file__).with_name(name).read_bytes())
        self._folder, self._build = cache_folder() / digest.hexdigest()[:24], build

    def session(self, threads: int) -> onnxruntime.InferenceSession:
        options = session_options(threads)
        try:
            if not _is_whole(self._folder):
                self._prepare()
        except OSError as error:
            note(f"Cannot keep the prepared model, so each start is slow ({error}); set HALLUSPAN_CACHE.")
            return onnxruntime.InferenceSession(self._build(), options, providers=_CPU)
        with suppress(OSError):
            self._folder.touch()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(self._folder / _GRAPH, options, providers=_CPU)

    def _prepare(self) -> None:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder.parent / "lock"):
            if _is_whole(self._folder):
                return
            shutil.rmtree(self._folder, ignore_errors=True)
            _make_room(self._folder.parent)
            with atomic_folder(self._folder, _KIND) as scratch:
                _write(self._build(), scratch)


def _write(graph: bytes, folder: Path) -> None:
    options = session_options(1)
    options.optimized_model_filepath = str(folder / _GRAPH)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", _WEIGHTS)
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    try:
        onnxruntime.InferenceSession(graph, options, providers=_CPU)
    except Exception as error:  # On a full disk too, the runtime raises a class of its own.
        raise OSError(str(error)) from error
    write_manifest(folder, _KIND, _VERSION, {"crc32": _checksums(folder)})


def _checksums(folder: Path) -> list[int]:
    return [zlib.crc32(np.memmap(folder / name, mode="r").data) for name in (_GRAPH, _WEIGHTS)]


def _is_whole(folder: Path) -> bool:
    try:
        return read_manifest(folder, _KIND, _VERSION).get("crc32") == _checksums(folder)
    except (HalluspanError, OSError, ValueError):
        return False


def _make_room(cache: Path) -> None:
    """Keep the graphs used last. Under the lock, a scratch folder is what a killed process left."""
    size = 0
    for folder in sorted(filter(Path.is_dir, cache.iterdir()), key=lambda each: -each.stat().st_mtime):
        size += sum(file.stat().st_size for file in folder.iterdir())
        if size > _MOST_BYTES or folder.name.startswith("."):
            shutil.rmtree(folder, ignore_errors=True)

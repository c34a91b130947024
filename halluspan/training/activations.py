"""A frozen backbone's readings, kept on disk, so that training and benchmarks pay for each pass once."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from halluspan.network.backbone import Backbone, Reading
from halluspan.network.passes import Pass
from halluspan.network.spec import EncoderSpec

_TABLE = "readings_v1"


class CachedBackbone:
    """`identity` names everything besides the tokens that a reading depends on."""

    def __init__(self, open_backbone: Callable[[], Backbone], identity: str, path: Path) -> None:
        self._backbone, self._identity = cache(open_backbone), identity
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, timeout=600)
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE} (key BLOB PRIMARY KEY, reading BLOB)")

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        keys = [hashlib.sha256(f"{self._identity} {p.first} {p.ids}".encode()).digest() for p in passes]
        found = {key: self._stored(key) for key in keys}
        if missing := {key: read for key, read in zip(keys, passes, strict=True) if found[key] is None}:
            readings = self._backbone().read(list(missing.values()))
            fresh = {key: _packed(reading) for key, reading in zip(missing, readings, strict=True)}
            with self._database:
                self._database.executemany(f"INSERT OR REPLACE INTO {_TABLE} VALUES (?, ?)", fresh.items())
            found |= fresh
        return [_unpacked(found[key] or b"") for key in keys]

    def _stored(self, key: bytes) -> bytes | None:
        row = self._database.execute(f"SELECT reading FROM {_TABLE} WHERE key = ?", (key,)).fetchone()
        return row and row[0]


def cached_backbone(spec: EncoderSpec, path: Path) -> Backbone:
    """The spec's backbone behind the cache at `path`. A fine-tuned one is not cached."""
    if spec.tuned:
        return spec.open_backbone()
    local = Path(spec.backbone)
    changed = max(file.stat().st_mtime_ns for file in local.iterdir()) if local.is_dir() else None
    return CachedBackbone(
        spec.open_backbone, f"{spec.backbone} {spec.revision or changed} {spec.layers} {spec.runtime()}", path
    )


def _packed(reading: Reading) -> bytes:
    return save({name: np.asarray(value) for name, value in vars(reading).items()})


def _unpacked(blob: bytes) -> Reading:
    arrays = load(blob)
    return Reading(arrays["states"], arrays["match"], arrays["similarity"].item(), arrays["verdict"])

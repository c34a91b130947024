"""The networks' outputs, kept on disk, so that training and benchmarks pay for each pass once."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors.numpy import load, save

from halluspan.network.backbone import Backbone, Reading
from halluspan.network.runtime import Runtime
from halluspan.network.spec import EncoderSpec
from halluspan.network.tuned import Adapter, Classifier, Outputs
from halluspan.passes.context import ContextPass
from halluspan.passes.sentences import Pass

Item = TypeVar("Item")


class _Store:
    def __init__(self, path: Path, table: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database, self._table = sqlite3.connect(path, timeout=600), table
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute(f"CREATE TABLE IF NOT EXISTS {table} (key BLOB PRIMARY KEY, reading BLOB)")

    def filled(
        self, names: Sequence[str], items: Sequence[Item], make: Callable[[list[Item]], Iterable[bytes]]
    ) -> list[bytes]:
        """What is stored under each name, after making it of the name's item where there is none."""
        keys = [hashlib.sha256(name.encode()).digest() for name in names]
        found = {key: self._stored(key) for key in keys}
        if missing := {key: item for key, item in zip(keys, items, strict=True) if found[key] is None}:
            fresh = dict(zip(missing, make(list(missing.values())), strict=True))
            with self._database:
                self._database.executemany(
                    f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?)", fresh.items()
                )
            found |= fresh
        return [found[key] or b"" for key in keys]

    def _stored(self, key: bytes) -> bytes | None:
        row = self._database.execute(f"SELECT reading FROM {self._table} WHERE key = ?", (key,)).fetchone()
        return row and row[0]


class CachedBackbone:
    """`identity` names everything besides the tokens that a reading depends on."""

    def __init__(self, open_backbone: Callable[[], Backbone], identity: str, path: Path) -> None:
        self._backbone, self._identity, self._store = (
            cache(open_backbone),
            identity,
            _Store(path, "readings_v1"),
        )

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        names = [f"{self._identity} {read.first} {read.ids}" for read in passes]
        blobs = self._store.filled(
            names, passes, lambda missing: map(_packed, self._backbone().read(missing))
        )
        return list(map(_unpacked, blobs))


class _CachedClassifier:
    def __init__(self, open_classifier: Callable[[], Classifier], identity: str, path: Path) -> None:
        self._classifier, self._identity, self._store = (
            cache(open_classifier),
            identity,
            _Store(path, "outputs_v1"),
        )

    def read(self, passes: Sequence[ContextPass]) -> list[Outputs]:
        names = [f"{self._identity} {read.ids.tolist()} {read.hints.tolist()}" for read in passes]
        blobs = self._store.filled(
            names,
            passes,
            lambda missing: (save(each._asdict()) for each in self._classifier().read(missing)),
        )
        return [Outputs(**load(blob)) for blob in blobs]


class CachingRuntime(Runtime):
    """Gives the same results, and keeps them at `path`. A key holds the pass itself, so none goes stale."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def open_backbone(self, spec: EncoderSpec) -> Backbone:
        opening = partial(super().open_backbone, spec)
        if spec.tuned:
            return opening()
        return CachedBackbone(opening, f"{spec.files.identity} {spec.layers} {self.engine(spec)}", self._path)

    def classifier(self, adapter: Adapter) -> Classifier:
        identity = f"{adapter.identity} {self.device}"
        return _CachedClassifier(partial(super().classifier, adapter), identity, self._path)


def _packed(reading: Reading) -> bytes:
    return save({name: np.asarray(value) for name, value in vars(reading).items()})


def _unpacked(blob: bytes) -> Reading:
    arrays = load(blob)
    return Reading(arrays["states"], arrays["match"], arrays["similarity"].item(), arrays["verdict"])

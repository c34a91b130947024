"""Folders that take seconds to build, kept on disk. Processes that map their files share the memory."""

import hashlib
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock

from halluspan.errors import HalluspanError
from halluspan.storage import MANIFEST, atomic_folder, read_manifest, write_manifest

_VERSION = 1
_MOST_BYTES = 2 << 30


def cache_folder() -> Path:
    return Path(os.environ.get("HALLUSPAN_CACHE") or platformdirs.user_cache_path("halluspan")) / "graphs"


def kept_folder(kind: str, key: bytes, write: Callable[[Path], None]) -> Path:
    """`write` fills the folder unless it is there and whole. An OSError says that it cannot be kept."""
    folder = cache_folder() / hashlib.sha256(key).hexdigest()[:24]
    if not _is_whole(folder, kind):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "lock"):
            if not _is_whole(folder, kind):
                shutil.rmtree(folder, ignore_errors=True)
                _make_room(folder.parent)
                with atomic_folder(folder, kind) as scratch:
                    write(scratch)
                    write_manifest(scratch, kind, _VERSION, {"crc32": _checksums(scratch)})
    with suppress(OSError):
        os.utime(folder)
    return folder


def _checksums(folder: Path) -> list[int]:
    files = sorted(file for file in folder.iterdir() if file.name != MANIFEST)
    return [zlib.crc32(np.memmap(file, mode="r").data) for file in files]


def _is_whole(folder: Path, kind: str) -> bool:
    try:
        return read_manifest(folder, kind, _VERSION).get("crc32") == _checksums(folder)
    except (HalluspanError, OSError, ValueError):
        return False


def _make_room(cache: Path) -> None:
    """Keep the folders used last. Under the lock, a scratch folder is what a killed process left."""
    size = 0
    for folder in sorted(filter(Path.is_dir, cache.iterdir()), key=lambda each: -each.stat().st_mtime):
        size += sum(file.stat().st_size for file in folder.iterdir())
        if size > _MOST_BYTES or folder.name.startswith("."):
            shutil.rmtree(folder, ignore_errors=True)

"""Files that appear whole or not at all, and the version stamp that every stored format carries."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from halluspan.errors import HalluspanError

MANIFEST = "manifest.json"


def _scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")


def is_stream(path: Path) -> bool:
    """/dev/stdout or a pipe, which a rename would destroy."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` if the block succeeds."""
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    scratch = _scratch_beside(path)
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse a destination that holds anything but an earlier folder of the same kind."""
    if path.resolve().is_relative_to(Path(__file__).resolve().parent):
        raise HalluspanError(f"{path} is inside the halluspan package; choose another folder")
    if path.exists() and (path.is_file() or any(path.iterdir())) and not is_stamped(path / MANIFEST, kind):
        raise HalluspanError(f"{path} exists and is not a halluspan {kind} folder; choose another")


@contextmanager
def atomic_folder(path: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder, which replaces `path` if the block succeeds."""
    check_replaceable(path, kind)
    path = path.resolve()
    scratch, previous = _scratch_beside(path), _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        if path.exists():
            path.rename(previous)
        scratch.rename(path)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False) + "\n"


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(json_line, rows))


def stamp(kind: str, version: int) -> dict[str, Any]:
    return {"format": f"halluspan-{kind}", "version": version}


def check_stamp(content: Any, kind: str, newest: int, where: object) -> None:
    if not isinstance(content, dict) or content.get("format") != f"halluspan-{kind}":
        raise HalluspanError(f"{where}: not in halluspan's {kind} format")
    if content.get("version") not in range(1, newest + 1):
        raise HalluspanError(
            f"{where}: {kind} format version {content.get('version')}, but this release reads up to "
            f"version {newest}; upgrade halluspan"
        )


def read_stamped(path: Path, kind: str, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise HalluspanError(f"{path}: cannot read this {kind} file: {error}") from error
    check_stamp(content, kind, newest, path)
    return content


def is_stamped(path: Path, kind: str) -> bool:
    """Whether `path` is a file of this kind, of any version."""
    try:
        read_stamped(path, kind, newest=1_000_000)
    except HalluspanError:
        return False
    return True


def write_manifest(folder: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    write_json(folder / MANIFEST, {**stamp(kind, version), **content})


def read_manifest(folder: Path, kind: str, newest: int) -> dict[str, Any]:
    return read_stamped(folder / MANIFEST, kind, newest)

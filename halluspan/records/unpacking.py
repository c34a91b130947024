"""Compressed files, which are refused before they are read if they unpack out of all proportion."""

import gzip
import zipfile
import zlib
from pathlib import Path

from halluspan.errors import HalluspanError

_ALWAYS_ALLOWED_BYTES = 50_000_000
_MOST_BYTES = 1_000_000_000
_MOST_GROWTH = 100


def inner_name(path: Path | str) -> Path:
    """`log.jsonl` for `log.jsonl.gz`."""
    return Path(path).with_suffix("") if is_gzip(path) else Path(path)


def is_gzip(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".gz"


def _check_size(path: Path, unpacked: int, advice: str) -> None:
    limit = min(max(_ALWAYS_ALLOWED_BYTES, _MOST_GROWTH * path.stat().st_size), _MOST_BYTES)
    if unpacked > limit:
        raise HalluspanError(
            f"{path}: unpacks to over {limit:,} bytes, the limit for a file of its size; {advice}"
        )


def check_gzip(path: Path) -> None:
    """The size that a gzip file declares wraps at 4 GB and covers its last member only, so count."""
    try:
        with gzip.open(path) as file:
            while file.read(1 << 20):
                _check_size(path, file.tell(), "if you trust it, unpack it first")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise HalluspanError(f"{path}: not a whole gzip file: {error}") from error


def check_office_file(path: Path) -> None:
    """An .xlsx or .docx is a zip archive, and zipfile reads no more than its members declare."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()), "split it")
    except zipfile.BadZipFile as error:
        raise HalluspanError(
            f"{path}: not a readable {path.suffix} file; it is cut off, has a password, or has another format"
        ) from error

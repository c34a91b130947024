"""Checks on the files that a command is given, so that none is lost or passed over unseen."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from stat import S_ISREG

from halluspan.console import note

_MOST_NAMED = 20


def is_among(output: Path, inputs: Iterable[Path]) -> bool:
    """Whether `output` is one of `inputs` by any name. `-` is the file that the shell redirected, if any."""
    written = _identity(output, descriptor=1)
    return written is not None and any(_identity(file, descriptor=0) == written for file in inputs)


def _identity(path: Path, descriptor: int) -> tuple[int, int] | None:
    """None unless it is a regular file: one terminal may well be both input and output."""
    try:
        status = os.fstat(descriptor) if str(path) == "-" else path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if S_ISREG(status.st_mode) else None


def note_skipped(folder: Path, skipped: Sequence[Path], wanted: str) -> None:
    if skipped:
        names = ", ".join(str(path.relative_to(folder)) for path in skipped[:_MOST_NAMED])
        rest = skipped[_MOST_NAMED:]
        kinds = ", ".join(sorted({path.suffix.lower() or "no suffix" for path in rest})[:_MOST_NAMED])
        more = f" and {len(rest)} more ({kinds})" if rest else ""
        note(f"warning: {folder}: skipped {names}{more}; only {wanted} files are read")

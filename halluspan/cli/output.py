"""Output rows on their way to a file, which appears whole; a kill leaves a journal to resume from."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from halluspan.errors import HalluspanError
from halluspan.records.record import BadRecord, Record
from halluspan.result import Result
from halluspan.storage import atomic_file, json_line

OutputRow = dict[str, Any]
Outcomes = Iterator[Result | BadRecord]
DetectMany = Callable[[Iterable[Record | BadRecord]], Outcomes]
Note = TypeVar("Note")


def noting(
    records: Iterable[Record | BadRecord], note_of: Callable[[Record | BadRecord], Note], notes: deque[Note]
) -> Iterator[Record | BadRecord]:
    """Queue a note on each record as it passes. Outcomes keep the order, so each finds its own first."""
    for record in records:
        notes.append(note_of(record))
        yield record


@contextmanager
def sole_writer(destination: Path) -> Iterator[None]:
    """Two runs on one journal would mix their rows. The lock is beside it, where both will look."""
    path = destination.resolve().with_name(f".{destination.resolve().name}.lock")
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise HalluspanError(f"another run is writing {destination}") from None
    with lock:
        try:
            yield
        finally:
            # While it is still held, or the next run's lock would go. On Windows, releasing removes it.
            with suppress(OSError):
                path.unlink()


class Journal:
    """`task` names the inputs and settings: only a run of the same task takes up these rows."""

    def __init__(self, destination: Path, task: str) -> None:
        self._destination = destination = destination.resolve()
        self._path = destination.with_name(f".{destination.name}.{task}.partial")
        destination.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()

    def finished_rows(self) -> Iterator[OutputRow]:
        """The rows of an earlier run, up to a line that a kill cut short or a power cut left damaged."""
        with self._path.open("rb+") as file:
            whole = 0
            for line in file:
                if (row := _whole_row(line)) is None:
                    break
                whole += len(line)
                yield row
            file.truncate(whole)

    def finish(self, rows: Iterable[OutputRow]) -> None:
        with self._path.open("a", encoding="utf-8", newline="", buffering=1) as file:
            for row in rows:
                file.write(json_line(row))
            # Or a power cut could leave the output's name on blocks that were never written.
            os.fsync(file.fileno())
        with atomic_file(self._destination) as scratch:
            self._path.replace(scratch)


def _whole_row(line: bytes) -> OutputRow | None:
    try:
        row = json.loads(line.decode())
    except ValueError:
        return None
    is_row = isinstance(row, dict) and (
        "error" in row or row.keys() >= {"spans", "score", "grounded", "warnings"}
    )
    return row if is_row and line.endswith(b"\n") else None

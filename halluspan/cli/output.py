"""Output rows on their way to a file, which appears whole; a kill leaves a journal to resume from."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from filelock import FileLock, Timeout

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.storage import atomic_file, json_line

OutputRow = dict[str, Any]


@dataclass
class Tally:
    """What the exit code depends on."""

    fail_over: float | None
    rows: int = 0
    errors: int = 0
    over: int = 0
    ungrounded: int = 0

    def count(self, row: OutputRow) -> None:
        self.rows += 1
        if "error" in row:
            self.errors += 1
            note(f"error: {row['error']}")
            return
        self.ungrounded += not row["grounded"] and bool(row["warnings"])
        self.over += self.fail_over is not None and row["score"] > self.fail_over

    @property
    def exit_code(self) -> int:
        return 1 if self.errors else 3 if self.over else 0


@contextmanager
def sole_writer(destination: Path) -> Iterator[None]:
    """Two runs on one journal would mix their rows."""
    name = sha256(bytes(destination.resolve())).hexdigest()[:16]
    try:
        lock = FileLock(Path(gettempdir()) / f"halluspan-{name}.lock").acquire(blocking=False)
    except Timeout:
        raise HalluspanError(f"another run is writing {destination}") from None
    with lock:
        yield


class Journal:
    """`task` names the inputs and settings: only a run of the same task takes up these rows."""

    def __init__(self, destination: Path, task: str) -> None:
        self._destination = destination = destination.resolve()
        self._path = destination.with_name(f".{destination.name}.{task}.partial")
        destination.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()

    def finished_rows(self) -> Iterator[OutputRow]:
        """The rows of an earlier run, up to the line that the kill cut short."""
        with self._path.open("rb+") as file:
            whole = 0
            for line in file:
                if not line.endswith(b"\n"):
                    break
                whole += len(line)
                yield json.loads(line)
            file.truncate(whole)

    def finish(self, rows: Iterable[OutputRow]) -> None:
        with self._path.open("a", encoding="utf-8", newline="", buffering=1) as file:
            for row in rows:
                file.write(json_line(row))
        with atomic_file(self._destination) as scratch:
            self._path.replace(scratch)

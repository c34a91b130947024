"""What has been answered or submitted already, in one SQLite file that survives a kill."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.storage import check_stamp, stamp

_KIND = "label-cache"
_VERSION = 1


def cache_key(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Table:
    """JSON values by key. Each change is committed at once."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._execute, self._name = connection.execute, name
        self._execute(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT PRIMARY KEY, value TEXT NOT NULL)")

    def get(self, key: str) -> Any:
        row = self._execute(f"SELECT value FROM {self._name} WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def items(self) -> list[tuple[str, Any]]:
        return [(key, json.loads(value)) for key, value in self._execute(f"SELECT * FROM {self._name}")]

    def put(self, key: str, value: Any) -> None:
        self._execute(f"REPLACE INTO {self._name} VALUES (?, ?)", [key, json.dumps(value)])

    def remove(self, key: str) -> None:
        self._execute(f"DELETE FROM {self._name} WHERE key = ?", [key])


class Cache:
    def __init__(self, connection: sqlite3.Connection, where: Path | None) -> None:
        about = Table(connection, "about")
        if about.get("stamp") is None:
            about.put("stamp", stamp(_KIND, _VERSION))
        check_stamp(about.get("stamp"), _KIND, _VERSION, where)
        # A commit then waits for no disk flush, which would hold up every request in flight.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        self.replies = Table(connection, "replies")
        self.batches = Table(connection, "batches")
        self.teacher_labels = Table(connection, "teacher_labels")


@contextmanager
def open_cache(path: Path | None) -> Iterator[Cache]:
    """The cache at `path`, made if need be; for None, an empty one in memory."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", isolation_level=None, timeout=30)) as connection:
            yield Cache(connection, path)
    except sqlite3.DatabaseError as error:
        raise HalluspanError(
            f"{path}: cannot use this label cache: {error}; name another with --cache"
        ) from error

"""The folders of templates beside this file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def templates_in(folder: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line of its files, after a name such as "shops-12"."""
    for path in sorted(Path(__file__).with_name(folder).glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            yield from ((f"{path.stem}-{number}", json.loads(line)) for number, line in enumerate(file, 1))

"""The labelled answers that the default mode is chosen on (dev) and reported on (test)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from halluspan.records.record import Record, parse_record
from halluspan.records.rows import read_rows
from halluspan.training.mix import rows_of
from halluspan.training.real_answers import real_answers
from halluspan.training.workspace import DATA, Workspace


def _rows(path: Path, field: str) -> Iterator[dict[str, Any]]:
    return (row.checked_fields() for row in read_rows(path, (field,))) if path.exists() else iter(())


def _pairs(folder: str, split: str) -> Iterator[dict[str, Any]]:
    for pair in _rows(DATA / folder / f"{split}.jsonl", "right"):
        for side, spans in (("right", []), ("wrong", pair["changed"])):
            yield pair | {
                "id": f"{pair['id']}-{side}",
                "source": pair["id"],
                "answer": pair[side],
                "hard_labels": spans,
            }


def _summaries(path: Path) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(_rows(path, "article"), 1):
        for side in (side for side in ("correct", "incorrect") if (row.get(f"{side}_summary") or "").strip()):
            named = {
                "id": f"fakesumm-{number}-{side}",
                "source": row["article"],
                "hallucinated": side == "incorrect",
            }
            yield named | {"answer": row[f"{side}_summary"], "evidence": row["article"]}


def measured_set(workspace: Workspace, name: str, split: str) -> list[Record]:
    """Empty where the data is missing. CiteCheck's dev is trained on, so its held-out rows stand for it."""
    if name in ("ragtruth", "citecheck"):
        if (name, split) == ("citecheck", "dev"):
            return rows_of(workspace, name, held_out=True)
        return real_answers(workspace.data, name, split) if (workspace.data / name).is_dir() else []
    rows = {
        "answers": _rows(DATA / "answers" / f"{split}.jsonl", "answer"),
        "systems": _rows(DATA / "systems" / f"{split}.jsonl", "answer"),
        "pairs": _pairs("pairs", split),
        "sums": _pairs("sums", split),
        "fakesumm": _summaries(workspace.data / "fakesumm" / f"{split}.jsonl"),
    }[name]
    return [parse_record(row, row["id"]) for row in rows]

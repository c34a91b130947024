"""The sets that the support judge learns from, and which of their rows are held out from its encoder."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256

import numpy as np

from halluspan.console import note
from halluspan.records.labels import labels_of
from halluspan.records.record import Record, read_good_records
from halluspan.storage import check_stamp
from halluspan.text.spans import mask_of
from halluspan.training.real_answers import READERS, real_answers
from halluspan.training.splits import question_key
from halluspan.training.workspace import Workspace

_HELD_OUT_EVERY = 8
_GENERATED = {
    "pairs": ("synthetic.jsonl", "synthetic-pairs", "autolabel.synthetic"),
    **dict.fromkeys(
        (
            *("written", "rewritten", "subtle", "subtle_public", "applied", "applied_public"),
            *("retold", "retold_public", "listings", "lookalikes", "exchanged", "misplaced", "planted"),
            *("worked", "misworked", "linked"),
        ),
        ("answers.jsonl", "generated-answers", "autolabel.answers"),
    ),
}
# A copy of RAGTruth may hold few of these, so a recipe can ask for them apart.
_SUMMARIES = "ragtruth_summaries"
PUBLIC = (*READERS, _SUMMARIES)
SETS = (*PUBLIC, "mushroom", *_GENERATED)


def source_of(record: Record) -> str:
    return record.fields.get("source") or question_key(record)


def _shuffled(name: str) -> int:
    return int(sha256(f"held out {name}".encode()).hexdigest(), 16)


@cache
def _records_in(workspace: Workspace, file: str) -> list[Record]:
    return list(read_good_records(workspace.runs / file))


def _generated(workspace: Workspace, name: str) -> list[Record]:
    file, kind, command = _GENERATED[name]
    records = _records_in(workspace, file) if (workspace.runs / file).exists() else []
    for record in records[:1]:
        check_stamp(dict(record.fields), kind, 1, record.where)
    if not (own := [record for record in records if record.fields.get("task", name) == name]):
        note(f"Leaving out {name}: python -m {command} makes it.")
    return own


@cache
def _all_rows(workspace: Workspace, name: str) -> list[Record]:
    if name in _GENERATED:
        records = _generated(workspace, name)
    elif name == _SUMMARIES:
        records = [each for each in _all_rows(workspace, "ragtruth") if each.fields["task"] == "Summary"]
    elif name == "mushroom":
        records = workspace.records("val")
    elif (workspace.data / name).is_dir():
        records = real_answers(workspace.data, name, "dev" if name == "citecheck" else "train")
    else:
        note(f"Leaving out {name}: {workspace.data} does not have it.")
        records = []
    different = {(r.question, r.answer, r.evidence): r for r in records if r.evidence and r.answer.strip()}
    return sorted(different.values(), key=lambda record: _shuffled(str(record.id)))


def rows_of(workspace: Workspace, name: str, held_out: bool) -> list[Record]:
    """In a fixed, shuffled order. Answers that share a source are held out together."""
    return [
        r for r in _all_rows(workspace, name) if (_shuffled(source_of(r)) % _HELD_OUT_EVERY == 0) == held_out
    ]


def is_wrong(record: Record) -> bool:
    labels = labels_of(record)
    return bool(record.fields["hallucinated"] if labels is None else labels.hard.any())


def wrong_characters(record: Record) -> np.ndarray:
    """How wrong each character is; NaN where a set without spans says only that one of them is."""
    length = len(record.answer)
    if labels := labels_of(record):
        return labels.soft
    suspect = mask_of(length, record.fields.get("suspect") or [(0, length)])
    return np.where(suspect & is_wrong(record), np.nan, 0.0)


def digest_of(records: Sequence[Record], *settings: object) -> str:
    digest = sha256(repr(settings).encode())
    for record in records:
        digest.update(repr((record.question, record.answer, record.evidence)).encode())
        digest.update(wrong_characters(record).tobytes())
    return digest.hexdigest()[:16]

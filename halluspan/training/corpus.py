"""The labelled rows that the encoder and the trees train on, and where each kind may be used."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import typer

from halluspan.console import note, progress
from halluspan.doc import Doc
from halluspan.errors import HalluspanError
from halluspan.pipeline import annotator_pipeline
from halluspan.records.labels import Labels, labels_of
from halluspan.records.record import Record, read_good_records, record_of
from halluspan.records.rows import read_rows
from halluspan.storage import check_stamp
from halluspan.training.splits import Part, Splits
from halluspan.training.workspace import Workspace

Source = Literal["val", "extra", "synthetic"]
ExtraOption = Annotated[
    list[Path] | None,
    typer.Option(help="An auto-labelled file to train on, never to validate on. Repeatable."),
]
ExtraWeightOption = Annotated[float, typer.Option(min=0, help="The weight of a row of --extra; val's is 1.")]


@dataclass(frozen=True)
class LabelledRow:
    doc: Doc
    labels: Labels
    source: Source
    weight: float = 1.0

    @property
    def record(self) -> Record:
        return self.doc.record

    @property
    def key(self) -> str:
        """Names the texts that the encoder reads, so that its output finds the row again in another stage."""
        texts = (self.source, self.record.question, self.record.answer, self.record.evidence)
        return sha256(repr(texts).encode()).hexdigest()[:24]


def labelled_rows(records: Iterable[Record], source: Source, weight: float = 1.0) -> list[LabelledRow]:
    """An answer without a word has nothing to learn from, and is left out."""
    rows = []
    for record in progress(records, f"Reading {source}"):
        if (labels := labels_of(record)) is None:
            raise HalluspanError(f"{record.where}: no hard_labels or soft_labels to train on")
        if source == "val" and record.fields.get("labelled_by"):
            raise HalluspanError(
                f"{record.where}: an auto-labelled row cannot validate; pass its file as --extra"
            )
        if source == "synthetic":
            check_stamp(dict(record.fields), "synthetic-pairs", 1, record.where)
            weight = record.fields["weight"]
        if record.answer.strip():
            rows.append(LabelledRow(annotator_pipeline().doc(record), labels, source, weight))
    return rows


def _extra_records(path: Path) -> list[Record]:
    rows = list(read_rows(path, ("hard_labels", "soft_labels")))
    usable = [record_of(row) for row in rows if "error" not in row.fields]
    if len(usable) < len(rows):
        note(f"{path}: leaving out {len(rows) - len(usable)} rows that the labeller could not label.")
    for record in usable:
        if not isinstance(record, Record):
            raise HalluspanError(record.error)
    return [record for record in usable if isinstance(record, Record)]


def training_rows(
    workspace: Workspace, val: Sequence[Record], extra: Sequence[Path], extra_weight: float, synthetic: bool
) -> list[LabelledRow]:
    rows = labelled_rows(val, "val")
    for path in extra:
        rows += labelled_rows(_extra_records(path), "extra", extra_weight)
    pairs = workspace.runs / "synthetic.jsonl"
    if synthetic and pairs.exists():
        rows += labelled_rows(read_good_records(pairs), "synthetic")
    elif synthetic:
        note(
            f"No {pairs}, so right answers are learnt from val alone; python -m autolabel.synthetic makes it."
        )
    return rows


def rows_by_part(rows: Sequence[LabelledRow], splits: Splits, fold: int) -> dict[Part, list[int]]:
    """Row numbers. An auto-labelled row is never in dev; when held out it is predicted, but not scored."""
    numbers: dict[Part, list[int]] = {"train": [], "dev": [], "held_out": []}
    for number, part in enumerate(splits.parts([row.record for row in rows], fold)):
        if part != "dev" or rows[number].source != "extra":
            numbers[part].append(number)
    return numbers


def fingerprint(rows: Sequence[LabelledRow], *settings: object) -> str:
    """Changes whenever stored work on these rows with these settings would no longer hold."""
    digest = sha256(repr(settings).encode())
    for row in rows:
        digest.update(
            f"{row.key} {row.weight}".encode() + row.labels.soft.tobytes() + row.labels.hard.tobytes()
        )
    return digest.hexdigest()[:16]

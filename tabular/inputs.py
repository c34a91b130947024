"""What the trees take from the earlier stages: the encoder's out-of-fold output and Stanza's annotation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from halluspan.errors import HalluspanError
from halluspan.features.tracks import Tracks
from halluspan.records.record import Record, read_good_records
from halluspan.training.corpus import LabelledRow
from halluspan.training.encoder_folder import EncoderFolder
from halluspan.training.splits import Splits


def with_syntax(records: Sequence[Record], preprocessed: Path) -> list[Record]:
    if not preprocessed.exists():
        raise HalluspanError(f"{preprocessed}: no such file; --syntax needs `make preprocess` first")
    syntax = {record.answer: record.fields.get("syntax") for record in read_good_records(preprocessed)}
    return [
        replace(record, fields={**record.fields, "syntax": syntax.get(record.answer)}) for record in records
    ]


def out_of_fold_tracks(
    encoder: EncoderFolder, rows: Sequence[LabelledRow], splits: Splits
) -> dict[str, Tracks]:
    """Every row needs out-of-fold output: on rows that it saw, the trees would overtrust the encoder."""
    tracks = encoder.out_of_fold()
    if encoder.manifest["splits"] != splits.digest or any(row.key not in tracks for row in rows):
        raise HalluspanError(
            f"{encoder.spec.folder} has no out-of-fold output for these folds and rows. "
            "Run python -m encoder.train again on the same data and --extra files, with folds and not the "
            "paper's split; or pass --no-encoder."
        )
    return tracks

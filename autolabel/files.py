"""Reading the rows to label, writing the labelled file, and reporting on it."""

from collections.abc import Sequence
from pathlib import Path

from autolabel.rows import Outcome, labelled_row
from halluspan.console import note, print_table
from halluspan.errors import HalluspanError
from halluspan.records.files import is_among
from halluspan.records.labels import Labels, labels_of
from halluspan.records.record import BadRecord, Record, read_evidence, read_records, with_evidence
from halluspan.storage import write_jsonl
from halluspan.training.metrics import score_items

_ERRORS_SHOWN = 10


def read_input(files: Sequence[Path]) -> list[Record | BadRecord]:
    return [record for file in files for record in read_records(file)]


def join_evidence(rows: Sequence[Record | BadRecord], file: Path) -> list[Record | BadRecord]:
    by_id = read_evidence(file)
    if not any(str(row.id) in by_id for row in rows):
        raise HalluspanError(f"{file}: none of its ids is in the input")
    return [
        with_evidence(row, by_id.get(str(row.id), ())) if isinstance(row, Record) else row for row in rows
    ]


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    """Fail before the money is spent."""
    if output.is_dir():
        raise HalluspanError(f"{output} is a folder; -o names the file to write")
    if is_among(output.absolute(), inputs):
        raise HalluspanError(f"{output} is also an input, and its labels would be lost; choose another")
    output.parent.mkdir(parents=True, exist_ok=True)


def write_output(output: Path, rows: Sequence[Record | BadRecord], outcomes: Sequence[Outcome]) -> bool:
    """Write one line for each of `rows`, whose good ones `outcomes` follows. True if none has an error."""
    remaining = iter(outcomes)
    lines = [labelled_row(row, next(remaining)) if isinstance(row, Record) else row.to_dict() for row in rows]
    write_jsonl(output, lines)
    errors = [line["error"] for line in lines if "error" in line]
    for error in errors[:_ERRORS_SHOWN]:
        note(f"error: {error}")
    note(f"Labelled {len(lines) - len(errors)} of {len(lines)} rows into {output}.")
    if warned := sum(bool(outcome.warnings) for outcome in outcomes):
        note(f"{warned} labelled rows have warnings, under 'labelling'.")
    return not errors


def _gold(record: Record) -> Labels | None:
    try:
        return None if record.fields.get("labelled_by") else labels_of(record)
    except HalluspanError as error:
        note(f"warning: left out of the scores: {error}")
        return None


def report_agreement(records: Sequence[Record], outcomes: Sequence[Outcome]) -> None:
    """Score our labels against those that the input came with, if any."""
    known = [
        (record, gold, ours.labels)
        for record, ours in zip(records, outcomes, strict=True)
        if (gold := _gold(record))
    ]
    scored = [(record.lang or "und", gold, ours) for record, gold, ours in known if ours]
    if not scored:
        return
    langs, golds, predictions = zip(*scored, strict=True)
    iou, cor = score_items(langs, golds, predictions).values()
    table = [
        [lang, langs.count(lang), iou.of(lang).mean(), cor.of(lang).mean()] for lang in sorted(set(langs))
    ]
    table.append(["mean", len(langs), iou.mean(), cor.mean()])
    print_table(["lang", "rows", "IoU", "Cor"], table, "Against the input's labels")
    if len(scored) < len(known):
        note(f"The scores leave out {len(known) - len(scored)} rows that got an error.")

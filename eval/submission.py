"""Reading a reference and a submission, and refusing a submission that does not match it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from halluspan.errors import HalluspanError
from halluspan.records.labels import Labels, labels_of, parse_labels
from halluspan.records.record import is_blank, read_good_records, record_id
from halluspan.records.rows import Row, data_files, read_rows

_NO_LABELS = "has neither hard_labels nor soft_labels"
_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Item:
    lang: str
    labels: Labels
    where: str


def read_reference(path: Path) -> dict[str, Item]:
    """The labelled items of a file or folder, by id as text."""
    items: dict[str, Item] = {}
    for record in (record for file in data_files(path) for record in read_good_records(file)):
        key, labels = str(record.id), labels_of(record)
        if key in items:
            raise HalluspanError(f"{record.where}: id {key} is repeated; it is also at {items[key].where}")
        if labels is None:
            raise HalluspanError(f"{record.where}: id {key} {_NO_LABELS}; REF must be a labelled file")
        items[key] = Item(record.lang or "unknown", labels, record.where)
    if not items:
        raise HalluspanError(f"{path}: the reference has no rows")
    return items


def read_submission(path: Path, reference: dict[str, Item]) -> list[Labels]:
    """The predicted labels, in the reference's order. One error lists every kind of mismatch."""
    predicted: dict[str, Labels] = {}
    seen: dict[str, str] = {}
    problems = []
    for row in _rows(path):
        try:
            key = _checked_id(row, reference, seen)
            seen[key] = row.where
            predicted[key] = _checked_labels(row, key, len(reference[key].labels.hard))
        except HalluspanError as error:
            problems.append(f"{row.where}: {error}")
    missing = [key for key in reference if key not in seen]
    lines = _shortened(problems)
    if missing:
        lines.append(f"{path}: missing id {', '.join(_shortened(missing))}")
    if lines:
        raise HalluspanError("\n".join(lines))
    return [predicted[key] for key in reference]


def _rows(path: Path) -> Iterator[Row]:
    for file in data_files(path):
        yield from read_rows(file, ("hard_labels", "soft_labels"))


def _checked_id(row: Row, reference: dict[str, Item], seen: dict[str, str]) -> str:
    if row.error:
        raise HalluspanError(row.error)
    key = str(record_id(row.fields, ""))
    if not key:
        raise HalluspanError("the row has no id")
    if key in seen:
        raise HalluspanError(f"id {key} is repeated; it is also at {seen[key]}")
    if key not in reference:
        raise HalluspanError(f"id {key} is extra: the reference does not have it")
    return key


def _checked_labels(row: Row, key: str, length: int) -> Labels:
    if row.fields.get("error") and not is_blank(row.fields["error"]):
        raise HalluspanError(f"id {key} is an error row: {row.fields['error']}")
    try:
        labels = parse_labels(row.fields, length)
    except HalluspanError as error:
        raise HalluspanError(f"id {key}: {error}") from None
    if labels is None:
        raise HalluspanError(f"id {key} {_NO_LABELS}")
    return labels


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _PROBLEMS_SHOWN
    return lines[:_PROBLEMS_SHOWN] + ([f"and {more} more"] if more > 0 else [])

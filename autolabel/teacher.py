"""Labelling with one of our own models."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from autolabel.cache import Cache, cache_key
from autolabel.rows import Outcome
from halluspan.console import note, progress
from halluspan.detector import Detector
from halluspan.model.folder import model_folder
from halluspan.records.labels import parse_labels
from halluspan.records.record import BadRecord, Record, row_of


def _fingerprint(folder: Path) -> list[str]:
    """Of the contents, because a model may be retrained under the same name."""
    return [sha256(file.read_bytes()).hexdigest() for file in sorted(folder.iterdir()) if file.is_file()]


def label_with_teacher(records: Sequence[Record], teacher: str, cache: Cache) -> list[Outcome]:
    detector, folder = Detector.load(teacher, mode="contest"), model_folder(teacher)
    fingerprint = _fingerprint(folder)
    keys = [cache_key(fingerprint, row_of(record)) for record in records]
    waiting = {
        key: record for key, record in zip(keys, records, strict=True) if not cache.teacher_labels.get(key)
    }
    note(f"{len(records)} rows; {len(waiting)} are not in the cache.")
    errors = {}
    results = progress(detector.detect_many(waiting.values()), "Rows", len(waiting))
    for (key, record), result in zip(waiting.items(), results, strict=True):
        if isinstance(result, BadRecord):
            errors[key] = result.error.removeprefix(f"{record.where}: ")
        else:
            row = result.to_dict()
            cache.teacher_labels.put(
                key, {name: row[name] for name in ("hard_labels", "soft_labels", "warnings")}
            )

    def outcome(key: str, record: Record) -> Outcome:
        if key in errors:
            return Outcome(error=errors[key])
        cached = cache.teacher_labels.get(key)
        labels = parse_labels(cached, len(record.answer))
        return Outcome(labels, [f"teacher:{folder.resolve().name}"], warnings=cached["warnings"])

    return list(map(outcome, keys, records))

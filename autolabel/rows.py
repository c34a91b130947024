"""The labelled file's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from halluspan.records.labels import Labels
from halluspan.records.record import Record, row_of
from halluspan.storage import stamp

_OUR_FIELDS = ("hard_labels", "soft_labels", "labelled_by", "labelling", "error")


@dataclass(frozen=True)
class Outcome:
    """A record's labels, or the `error` that says why it has none."""

    labels: Labels | None = None
    labelled_by: Sequence[str] = ()
    votes: int = 1
    warnings: Sequence[str] = ()
    error: str | None = None


def labelled_row(record: Record, outcome: Outcome) -> dict[str, Any]:
    """The input's own labels are dropped, so that a row that failed cannot pass for a labelled one."""
    row = {name: value for name, value in row_of(record).items() if name not in _OUR_FIELDS}
    if outcome.labels is None:
        return {**row, "error": f"{record.where}: {outcome.error}"}
    return {
        **row,
        **outcome.labels.as_fields(),
        "labelled_by": list(outcome.labelled_by),
        "labelling": {**stamp("labels", 1), "votes": outcome.votes, "warnings": list(outcome.warnings)},
    }

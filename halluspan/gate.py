"""What keeps an answer from passing, in a run of `detect` and in a test alike."""

from collections.abc import Sequence

from halluspan.records.record import NOTHING_RETRIEVED


def lacks_evidence(grounded: bool, warnings: Sequence[str]) -> bool:
    return not grounded or NOTHING_RETRIEVED in warnings


def is_flagged(has_spans: bool, score: float, fail_over: float | None) -> bool:
    return has_spans if fail_over is None else score > fail_over

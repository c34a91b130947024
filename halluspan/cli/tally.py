"""The counts of a run of `detect`, and the exit code that they lead to."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from halluspan.cli.output import DetectMany, Outcomes, OutputRow, noting
from halluspan.console import note
from halluspan.gate import is_flagged, lacks_evidence
from halluspan.records.record import BadRecord, Record
from halluspan.result import Result

_NO_EVIDENCE = "the answer has no evidence (--require-evidence)"


def requiring_evidence(detect_many: DetectMany) -> DetectMany:
    """Judged by the outcome, since an index or Wikipedia may supply what the row lacks."""

    def detect_or_refuse(records: Iterable[Record | BadRecord]) -> Outcomes:
        places: deque[str] = deque()
        for outcome in detect_many(noting(records, lambda each: getattr(each, "where", ""), places)):
            where = places.popleft() or outcome.id
            if isinstance(outcome, Result) and lacks_evidence(outcome.grounded, outcome.warnings):
                failures = "".join(f"{each}; " for each in outcome.warnings if each.startswith("the lookup"))
                outcome = BadRecord(outcome.id, f"{where}: {failures}{_NO_EVIDENCE}")
            yield outcome

    return detect_or_refuse


@dataclass
class Tally:
    fail_over: float | None = None
    max_failed: float | None = None
    rows: int = 0
    flagged: int = 0
    without_evidence: int = 0
    errors: int = 0

    def count(self, row: OutputRow) -> None:
        self.rows += 1
        if "error" in row:
            self.errors += 1
            self.without_evidence += row["error"].endswith(_NO_EVIDENCE)
            note(f"error: {row['error']}")
            return
        self.without_evidence += lacks_evidence(row["grounded"], row["warnings"])
        self.flagged += is_flagged(bool(row["spans"]), row["score"], self.fail_over)

    def close(self, requires_evidence: bool) -> int:
        """Print the closing line, after the reason for a failure, and give the exit code."""
        has_line = self.fail_over is not None or self.max_failed is not None
        is_empty = (has_line or requires_evidence) and not self.rows
        too_many = has_line and self.flagged / max(self.rows, 1) > (self.max_failed or 0)
        if is_empty:
            note("error: there is no row to check, so the gate does not pass")
        if too_many:
            fault = "have a mark" if self.fail_over is None else f"scored over {self.fail_over}"
            allowed = (
                "" if self.max_failed is None else f", more than the share of {self.max_failed:g} allowed"
            )
            note(f"{self.flagged} of {self.rows} answers {fault}{allowed}.")
        note(
            f"{_counted(self.rows, 'row')}: {self.flagged} flagged, "
            f"{self.without_evidence} without evidence, {_counted(self.errors, 'error')}"
        )
        return 1 if self.errors or is_empty else 3 if too_many else 0


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

"""What the server tells Prometheus. No label holds a user's text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.exceptions import HTTPException

from halluspan.gate import lacks_evidence
from halluspan.records.record import BadRecord
from halluspan.result import Result

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_SCORES = [tenth / 10 for tenth in range(1, 11)]


class Metrics:
    def __init__(self, pending: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        self._requests = Counter("halluspan_requests", "Requests to check.", ["status"], registry=registry)
        self._seconds = Histogram(
            "halluspan_request_seconds", "Time to reply to them.", buckets=_SECONDS, registry=registry
        )
        self._answers = Counter("halluspan_answers", "Answers checked.", ["outcome"], registry=registry)
        self._without_evidence = Counter(
            "halluspan_answers_without_evidence", "Answers that had no evidence.", registry=registry
        )
        self._scores = Histogram(
            "halluspan_score", "The answers' scores.", buckets=_SCORES, registry=registry
        )
        Gauge("halluspan_pending_requests", "Requests in the queue.", registry=registry).set_function(pending)
        # A series that starts at its first event hides that event from rate().
        for outcome in ("clean", "flagged", "error"):
            self._answers.labels(outcome)

    @contextmanager
    def request(self) -> Iterator[None]:
        status = 500
        try:
            with self._seconds.time():
                yield
            status = 200
        except HTTPException as refusal:
            status = refusal.status_code
            raise
        finally:
            self._requests.labels(status).inc()

    def count(self, outcome: Result | BadRecord) -> None:
        if isinstance(outcome, BadRecord):
            self._answers.labels("error").inc()
            return
        self._answers.labels("flagged" if outcome.spans else "clean").inc()
        self._without_evidence.inc(lacks_evidence(outcome.grounded, outcome.warnings))
        self._scores.observe(outcome.score)

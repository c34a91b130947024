"""How much finding sources and corrections adds to the time of a check."""

import time
from collections.abc import Sequence
from unittest.mock import patch

from halluspan.detector import Detector
from halluspan.explain.outcome import _Explainer
from halluspan.records.record import Record
from halluspan.result import Claim, Span


def share_added(detector: Detector, records: Sequence[Record]) -> float:
    """Timed from within, since two runs with and without them would differ by less than their noise."""
    seconds: list[float] = []

    class Timed(_Explainer):
        def span(self, first: int, stop: int) -> Span:
            started, span = time.perf_counter(), super().span(first, stop)
            seconds.append(time.perf_counter() - started)
            return span

        def claims(self) -> list[Claim]:
            started, claims = time.perf_counter(), super().claims()
            seconds.append(time.perf_counter() - started)
            return claims

    detector.detect("It opened in 1958.", evidence="It opened in 1931.")
    with patch("halluspan.explain.outcome._Explainer", Timed):
        begun = time.perf_counter()
        for record in records:
            detector.detect(record.answer, question=record.question, evidence=record.evidence)
        return sum(seconds) / (time.perf_counter() - begun - sum(seconds))

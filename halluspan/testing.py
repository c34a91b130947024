"""An assertion for test suites."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from halluspan.console import printable
from halluspan.detector import Detector
from halluspan.gate import is_flagged, lacks_evidence
from halluspan.limits import check_probability
from halluspan.result import Result, Source

_loaded = cache(Detector.load)


def assert_grounded(
    answer: Any = None,
    question: str | None = None,
    evidence: Any = None,
    *,
    messages: Any = None,
    model: str | Path | Detector = "full",
    fail_over: float | None = None,
) -> Result:
    """Raise AssertionError, showing the marks and their sources, if the answer has a mark or no evidence.

    answer: as for `Detector.detect`, or a Result.
    model: a detector, or what `Detector.load` takes. Each model is loaded once.
    fail_over: fail if the score is over this, in place of on any mark.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    check_probability("fail_over", fail_over)
    if isinstance(answer, Result):
        result = answer
    else:
        detector = model if isinstance(model, Detector) else _loaded(model)
        result = detector.detect(answer, question, evidence, messages=messages)
    if lacks_evidence(result.grounded, result.warnings):
        lines = ["the answer has no evidence to be checked against", result.answer]
    elif is_flagged(bool(result.spans), result.score, fail_over):
        lines = [f"the answer is not grounded (score {result.score:.2f})", *_marks(result)]
    else:
        return result
    raise AssertionError(printable("\n".join([*lines, *(f"warning: {each}" for each in result.warnings)])))


def _marks(result: Result) -> Iterator[str]:
    marked = result.answer
    for span in reversed(result.spans):
        marked = f"{marked[: span.start]}[[{span.text}]]{marked[span.end :]}"
    yield marked
    for span in result.spans:
        correction = f"; the evidence says {span.correction!r}" if span.correction else ""
        yield f"  {span.start}-{span.end} {span.text!r} is {span.type} ({span.prob:.2f}){correction}"
        yield from (f"    {_address(source)}: {source.text}" for source in span.sources)


def _address(source: Source) -> str:
    if source.passage is None:
        return "the question"
    name = f"passage {source.passage}" + ("" if source.id is None else f" ({source.id})")
    return f"{name}, {'.'.join(map(str, source.path))}" if source.path else name

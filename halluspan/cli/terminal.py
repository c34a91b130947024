"""A result for a person to read."""

import json
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from halluspan.console import printable
from halluspan.result import Result, Source, Span

_MARK = "bold white on red"


def show(result: Result, with_heading: bool) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    opening, closing = ("", "") if console.color_system and not console.no_color else ("[[", "]]")
    if with_heading:
        console.print(printable(f"\n{result.id}  {result._question}".rstrip()), style="bold")
    text, position = Text(), 0
    for span in result.spans:
        text.append(printable(result.answer[position : span.start]))
        text.append(opening + printable(span.text) + closing, _MARK)
        position = span.end
    text.append(printable(result.answer[position:]))
    console.print(text)
    for at, span in enumerate(result.spans, 1):
        console.print(printable(f"  {_finding(span)}"))
        evidence = _evidence(span)
        if at == len(result.spans) or _evidence(result.spans[at]) != evidence:
            for line in evidence:
                console.print(printable(f"      evidence: {line}"), style="dim")
    for line in _verdicts(result):
        console.print(f"  {line}")
    console.print(
        f"  score {result.score:.2f}: the chance of a hallucination"
        + ("" if result.spans else "; nothing marked")
    )
    for warning in result.warnings:
        console.print(printable(f"  warning: {warning}"), style="yellow")


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _finding(span: Span) -> str:
    parts = (f"{span.start}-{span.end}", f"{span.prob:.2f}", span.type, _one_line(span.text))
    correction = "" if span.correction is None else f" -> {_one_line(span.correction)}"
    return "  ".join(filter(None, parts)) + correction


def _evidence(span: Span) -> list[str]:
    sources = [f"{_one_line(_address(source))}  {_one_line(source.text)}" for source in span.sources]
    return sources or ([_one_line(span.evidence)] if span.evidence else [])


def _address(source: Source) -> str:
    where = "question" if source.passage is None else f"passage {source.passage}"
    name = "" if source.id is None else f" (id {source.id})"
    place = (
        f"{source.start}-{source.end}"
        if source.path is None
        else json.dumps(source.path, ensure_ascii=False, default=str)
    )
    return f"{where}{name} {place}"


def _verdicts(result: Result) -> Iterator[str]:
    """Without evidence, the warning says it all."""
    ranges: dict[str, list[str]] = {}
    for claim in result.claims:
        if claim.verdict != "unchecked":
            ranges.setdefault(claim.verdict.replace("_", " "), []).append(f"{claim.start}-{claim.end}")
    if ranges:
        yield "claims: " + "; ".join(f"{verdict} {', '.join(own)}" for verdict, own in ranges.items())
    if result.support is not None:
        yield f"support {result.support:.2f}: the share of claims that are supported"

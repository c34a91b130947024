"""A result for a person to read."""

from rich.console import Console
from rich.text import Text

from halluspan.console import printable
from halluspan.result import Result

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
        console.print(printable(f"  {span.start}-{span.end}  {span.prob:.2f}  {span.text}"))
        if span.evidence and (at == len(result.spans) or result.spans[at].evidence != span.evidence):
            console.print(printable(f"      evidence: {span.evidence}"), style="dim")
    console.print(f"  score {result.score:.2f}" + ("" if result.spans else ", nothing marked"))
    for warning in result.warnings:
        console.print(printable(f"  warning: {warning}"), style="yellow")

"""How long a small request takes after two of the largest were abandoned: `python -m eval.load`."""

import json
import time
from contextlib import ExitStack
from statistics import median
from typing import Annotated

import typer

from eval.markdown import table
from eval.odd_inputs import KINDS, text_of
from eval.server import seconds_for, sent, serving
from halluspan.console import run
from halluspan.errors import HalluspanError
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS

_SMALL = json.dumps({"answer": "The bridge opened in 1958.", "evidence": "The bridge opened in 1931."})
# Records, and characters of answer and of evidence. Each fills the server's default limits.
_LARGEST = {
    "the most records": (1000, 1000, 14_000),
    "the longest records": (7, MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS),
}
_MOST_SLOWDOWN = 3


def _small_seconds(port: int, pause: float) -> float:
    time.sleep(pause)
    return seconds_for(port, _SMALL)


def _large_body(records: int, answer: int, evidence: int, seed: int) -> str:
    def text(length: int, number: int) -> str:
        return text_of(KINDS["sentences"], length, seed * 10_000 + number)

    return json.dumps(
        [{"answer": text(answer, 2 * at), "evidence": text(evidence, 2 * at + 1)} for at in range(records)]
    )


def main(
    model: Annotated[str, typer.Option(help="fast, full or a model folder.")] = "fast",
    patience: Annotated[float, typer.Option(min=0, help="Seconds until the large requests' clients go.")] = 2,
    gap: Annotated[float, typer.Option(min=0, help="Seconds from then until the small request.")] = 0.25,
) -> None:
    """Time a real server on this machine, which should be idle. Exits with 1 over three times the usual."""
    lines, too_slow = [], []
    with serving(model) as port:
        for name, sizes in _LARGEST.items():
            bodies = [_large_body(*sizes, seed) for seed in range(2)]
            # After a pause each, like the one that is measured: a core that has been idle is slower.
            usual = median(_small_seconds(port, gap) for _ in range(9))
            with ExitStack() as clients:
                for body in bodies:
                    clients.enter_context(sent(port, body))
                time.sleep(patience)
            after = _small_seconds(port, gap)
            lines.append([name, f"{usual * 1000:.1f}", f"{after * 1000:.1f}", f"{after / usual:.1f}"])
            too_slow += [name] * (after > _MOST_SLOWDOWN * usual)
    title = f"`{model}`: a small request, {gap:g} s after two large ones were abandoned"
    print(table(title, ["abandoned", "usual, ms", "after, ms", "× time"], lines), end="")
    if too_slow:
        raise HalluspanError(f"over {_MOST_SLOWDOWN} times as long after {' and '.join(too_slow)}")


if __name__ == "__main__":
    run(main)

"""How the time for odd text grows with its length, up to the limits: `python -m eval.odd_inputs`."""

import gc
import random
import time
from collections.abc import Callable
from statistics import mean
from typing import Annotated

import typer

from eval.markdown import table
from halluspan import Detector, HalluspanError
from halluspan.console import note, run
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS

_MOST_GROWTH = 15
_TRIES_A_SIDE = 3

Piece = Callable[[random.Random], str]


def _word(chance: random.Random) -> str:
    return "".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9)))


# Each text is one of these, repeated.
KINDS: dict[str, Piece] = {
    "sentences": lambda chance: f"The {_word(chance)} bridge opened in {chance.randint(1800, 2020)}. ",
    "different numbers": lambda chance: f"{chance.randrange(10**7)} ",
    "different names": lambda chance: f"{_word(chance).title()} ",
    "one sentence, repeated": lambda _: "It opened in 1931. ",
    "one word": lambda _: "a",
    "one number": lambda chance: str(chance.randrange(10)),
    "spaced thousands": lambda _: "100 ",
    "Han with no stops": lambda chance: chr(chance.randint(0x4E00, 0x9FA5)),
    "halves of flags": lambda _: "\U0001f1e9",
    "joined emoji": lambda _: "\U0001f469\u200d",
    "combining marks": lambda _: "\u0301",
    "conjuncts": lambda _: "क्",
    "full stops": lambda _: ".",
    "brackets": lambda _: "(",
    "spaces": lambda _: " ",
    "short lines": lambda _: "a\n",
}


def text_of(piece: Piece, length: int, seed: int) -> str:
    chance, pieces, size = random.Random(seed), ["A "], 2
    while size < length:
        pieces.append(piece(chance))
        size += len(pieces[-1])
    return "".join(pieces)[: length - 2] + " 1"


def _seconds(detector: Detector, piece: Piece, share: float, seed: int) -> float:
    """CPU time. Each seed gives other text where the kind allows, so no cache helps."""
    answer = text_of(piece, round(MAX_ANSWER_CHARS * share), 2 * seed)
    evidence = text_of(piece, round(MAX_EVIDENCE_CHARS * share), 2 * seed + 1)
    # Otherwise the collector walks what earlier texts left in the caches, at this one's cost.
    gc.collect()
    gc.freeze()
    start = time.process_time()
    detector.detect(answer, evidence=evidence)
    return time.process_time() - start


def _small_and_large(detector: Detector, piece: Piece, share: float) -> tuple[float, float]:
    """The small tries stand on both sides of the large one, since a shared machine's speed drifts."""
    shares = [share / 10] * _TRIES_A_SIDE + [share] + [share / 10] * _TRIES_A_SIDE
    times = [_seconds(detector, piece, each, seed) for seed, each in enumerate(shares)]
    large = times.pop(_TRIES_A_SIDE)
    return mean(times), large


def main(
    model: Annotated[str, typer.Option(help="fast, full or a model folder.")] = "fast",
    share: Annotated[
        float, typer.Option(min=0.001, max=1, help="The larger input, as a share of the limits.")
    ] = 1,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind of text. Repeatable.")] = None,
) -> None:
    """Time an answer with its evidence, at a tenth of a size and in full. Exits with 1 over 15 times."""
    if unknown := set(kind or ()) - KINDS.keys():
        raise HalluspanError(f"no kind '{min(unknown)}'; there are: {'; '.join(KINDS)}")
    detector = Detector.load(model)
    detector.detect("It opened in 1958.", evidence="It opened in 1931.")
    lines, too_steep = [], []
    for name in kind or KINDS:
        small, large = _small_and_large(detector, KINDS[name], share)
        note(f"{name}: {small:.3f} s, then {large:.3f} s")
        lines.append([name, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}"])
        too_steep += [name] * (large > _MOST_GROWTH * small)
    sizes = f"{MAX_ANSWER_CHARS * share:,.0f} characters against {MAX_EVIDENCE_CHARS * share:,.0f}"
    print(table(f"`{model}` on {sizes}", ["text", "a tenth, CPU s", "whole, CPU s", "× time"], lines), end="")
    if too_steep:
        raise HalluspanError(f"over {_MOST_GROWTH} times as long: {'; '.join(too_steep)}")


if __name__ == "__main__":
    run(main)

"""Streamed verdicts against the whole answer's, and their cost: `python -m eval.streaming`."""

import time
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import typer

from eval.markdown import table
from halluspan.console import progress, run
from halluspan.detector import Detector
from halluspan.records.record import Record
from halluspan.result import Claim
from halluspan.training.real_answers import real_answers
from halluspan.training.workspace import DataOption, Workspace

_TOKEN_CHARS = 4
_FLAGGED = ("contradicted", "unsupported")


def _cut(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(0, len(text), size))


def _places(claims: Sequence[Claim]) -> set[tuple[int, int, str]]:
    return {(claim.start, claim.end, claim.verdict) for claim in claims}


def _measured(detector: Detector, record: Record, eager: bool, recut: bool) -> dict[str, float]:
    """CPU time, and no cache of the encoder's work, which would hide the cost."""
    given = record.question, list(record.evidence)
    started = time.process_time()
    stream = detector.stream(_cut(record.answer, _TOKEN_CHARS), *given, eager=eager)
    arrivals = [(claim, len(stream.text)) for claim in stream]
    ended = time.process_time()
    # Second, so that the caches of words, which the stream filled, count against the stream.
    whole = detector.detect(record.answer, *given).claims
    whole_cost, streamed = time.process_time() - ended, [claim for claim, _ in arrivals]
    early = _places([claim for claim, seen in arrivals if seen < len(record.answer)])
    flagged = _places([claim for claim in whole if claim.verdict in _FLAGGED])
    others = [_cut(record.answer, size) for size in (1, 97, len(record.answer))] if recut else []
    return {
        "claims": max(len(whole), len(streamed)),
        "equal": len(_places(whole) & _places(streamed)),
        "early": len(early),
        "early equal": len(early & _places(whole)),
        "flagged": len(flagged),
        "flagged equal": len(flagged & _places(streamed)),
        "wait": sum(seen - claim.end for claim, seen in arrivals),
        "stream cost": ended - started,
        "whole cost": whole_cost,
        "recut": len(others),
        "recut equal": sum(list(detector.stream(each, *given, eager=eager)) == streamed for each in others),
    }


def _line(name: str, answers: Sequence[dict[str, float]]) -> list[str | float]:
    total = {key: sum(each[key] for each in answers) for key in answers[0]}
    ratios = [each["stream cost"] / each["whole cost"] for each in answers]
    return [
        name,
        total["claims"],
        total["equal"] / total["claims"],
        f"{total['early equal']} of {total['early']}",
        f"{total['flagged equal']} of {total['flagged']}",
        f"{total['recut equal']} of {total['recut']}",
        f"{total['wait'] / total['claims']:.0f}",
        f"{total['stream cost'] / total['whole cost']:.2f}",
        f"{np.percentile(ratios, 95):.2f}",
    ]


def main(
    model: str = "full",
    answers: Annotated[int, typer.Option(min=1, help="How many of RAGTruth's dev answers.")] = 100,
    recut: Annotated[int, typer.Option(min=0, help="How many of them to cut in three more ways.")] = 5,
    eager: Annotated[bool, typer.Option(help="Also measure a check for each claim.")] = True,
    data: DataOption = None,
) -> None:
    records = real_answers(Workspace.open(data).data, "ragtruth", "dev")
    chosen = [records[at] for at in np.random.default_rng(0).permutation(len(records))[:answers]]
    detector = Detector.load(model)
    detector.detect(chosen[0].answer, evidence=list(chosen[0].evidence))
    lines = [
        _line(
            name,
            [
                _measured(detector, r, name == "eager", at < recut)
                for at, r in enumerate(progress(chosen, name))
            ],
        )
        for name in ["default", "eager"][: 1 + eager]
    ]
    header = ["", "claims", "equal", "of those given early", "of those flagged", "same when recut"]
    header += ["mean wait, characters", "cost", "cost, 95th percentile"]
    print(table(f"Streaming {len(chosen)} answers with {model}", header, lines), end="")


if __name__ == "__main__":
    run(main)

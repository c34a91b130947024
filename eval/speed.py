"""Answers a second, start, memory and growth, beside plain baselines: `python -m eval.speed`."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import typer

from eval.int8_peak import share_of_peak
from eval.markdown import table
from eval.measure import contest_scores, measured_records
from eval.server import seconds_for, serving
from eval.source_time import share_added
from eval.speed_systems import CONTEST_SYSTEMS, SYSTEMS
from halluspan.console import note, run
from halluspan.detector import Detector
from halluspan.records.labels import parse_labels
from halluspan.records.record import Record
from halluspan.storage import write_jsonl, write_text
from halluspan.training.measured_sets import measured_set
from halluspan.training.workspace import DataOption, RunsOption, Workspace

_WORKERS = 4
_CLIENTS = 4
_WARM_UP_ANSWERS = 3


class Section(StrEnum):
    answers = "answers"
    start = "start"
    growth = "growth"
    sources = "sources"
    server = "server"
    contest = "contest"


@dataclass(frozen=True)
class Bench:
    folder: Path

    def _command(self, system: str, inputs: Sequence[Sequence[Record]]) -> list[str]:
        files = [self.folder / f"{number}.jsonl" for number in range(len(inputs))]
        for file, records in zip(files, inputs, strict=True):
            rows = ({**record.fields, "evidence": record.evidence} for record in records)
            write_jsonl(file, rows)
        return [sys.executable, "-m", "eval.speed_systems", system, str(time.time()), *map(str, files)]

    def time(self, system: str, *inputs: Sequence[Record], one_core: bool = False) -> dict[str, Any]:
        note(f"Timing {system}")
        environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_core else {})
        command = self._command(system, inputs)
        return json.loads(
            subprocess.run(command, check=True, input=b"", stdout=subprocess.PIPE, env=environment).stdout
        )

    def megabytes(self, workers: int, records: Sequence[Record]) -> float:
        """Of all the workers after their work, with a shared page divided among those that map it."""
        command, environment = self._command("`full`", [records]), os.environ | {"OMP_NUM_THREADS": "1"}
        with ExitStack() as stack:
            started = [
                stack.enter_context(
                    subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
                )
                for _ in range(workers)
            ]
            for process in started:
                assert process.stdout
                process.stdout.readline()
            maps = (Path(f"/proc/{process.pid}/smaps_rollup").read_text() for process in started)
            return sum(int(re.findall(r"\nPss:\s*(\d+)", each)[0]) for each in maps) / 1024

    def last_iou(self, records: Sequence[Record]) -> float:
        rows = map(json.loads, (self.folder / "0.out").read_text(encoding="utf-8").splitlines())
        labels = [parse_labels(row, len(record.answer)) for record, row in zip(records, rows, strict=True)]
        return contest_scores(records, list(filter(None, labels)))["iou"].mean()


def _spread(records: Sequence[Record], count: int) -> list[Record]:
    count = min(count, len(records))
    return [records[at * len(records) // count] for at in range(count)]


def _answers(bench: Bench, everything: Sequence[Record], count: int) -> str:
    lines: list[list[Any]] = []
    baseline, records = 0.0, _spread(everything, count)
    # What is built on first use belongs to the start. These answers have other sources than the timed ones.
    sources = {record.evidence for record in records}
    warm_up = _spread([each for each in everything if each.evidence not in sources], _WARM_UP_ANSWERS)
    for system in SYSTEMS:
        timed = bench.time(system, warm_up, records, one_core=True)
        seconds = timed["seconds"][1] / len(records)
        baseline = baseline or seconds
        share = f"{share_of_peak(records, timed['seconds'][1]):.0%}" if system == "`full`" else ""
        lines.append([system, seconds, f"{baseline / seconds:.1f}", round(timed["megabytes"]), share])
    header = ["system", "seconds an answer", "× ModernBERT", "peak memory, MB", "of the int8 peak"]
    return table(f"One core, on {len(records)} answers", header, lines)


def _start(bench: Bench, everything: Sequence[Record], _: int) -> str:
    lines = []
    for system in ("`full`", "`fast`"):
        # The first of these may have to prepare the graph.
        timed = min((bench.time(system) for _ in range(4)), key=lambda each: each["start"])
        lines.append([system, f"{timed['start']:.1f}", round(timed["megabytes"])])
    one, several = (bench.megabytes(workers, _spread(everything, 3)) for workers in (1, _WORKERS))
    return table("A second start", ["model", "to the first result, s", "peak memory, MB"], lines) + table(
        "Workers of `full`",
        ["one, MB", f"{_WORKERS}, MB", "× memory"],
        [[round(one), round(several), f"{several / one:.1f}"]],
    )


def _growth(bench: Bench, everything: Sequence[Record], _: int) -> str:
    def longer(records: Sequence[Record], answer: int, evidence: int) -> Iterator[Record]:
        for record in records:
            others = [each for each in everything if each.fields.get("task") == record.fields.get("task")]
            text = "\n\n".join(dict.fromkeys(each.answer for each in (record, *others)))
            passages = "\n".join(dict.fromkeys(p for each in (record, *others) for p in each.evidence))
            fields = {"answer": text[:answer], "question": record.question}
            yield replace(record, fields=fields, evidence=(passages[:evidence],))

    lines = []
    for system, count in (("`full`", 3), ("`fast`", 12)):
        records = _spread(everything, count)
        sizes = (1_000, 5_000), (10_000, 5_000), (1_000, 50_000)
        usual, *grown = bench.time(system, *(list(longer(records, *each)) for each in sizes))["seconds"]
        lines.append([system, *(f"{seconds / usual:.1f}" for seconds in grown)])
    header = ["model", "× time for ten times the answer", "for ten times the evidence"]
    return table("From 1,000 characters of answer and 5,000 of evidence", header, lines)


def _sources(_: Bench, everything: Sequence[Record], count: int) -> str:
    lines = []
    for model, records in (("full", _spread(everything, count)), ("fast", _spread(everything, 10 * count))):
        lines.append([f"`{model}`", len(records), f"{share_added(Detector.load(model), records):.1%}"])
    return table("Sources and corrections", ["model", "answers", "time added"], lines)


def _server(_: Bench, everything: Sequence[Record], count: int) -> str:
    lines = []
    for model, records in (("full", _spread(everything, count)), ("fast", _spread(everything, 10 * count))):
        bodies = [
            json.dumps({"answer": r.answer, "question": r.question, "evidence": r.evidence}) for r in records
        ]
        with serving(model) as port, ThreadPoolExecutor(_CLIENTS) as clients:
            started = time.perf_counter()
            seconds = list(clients.map(partial(seconds_for, port), bodies))
            rate = len(bodies) / (time.perf_counter() - started)
        lines.append([f"`{model}`", len(bodies), f"{rate:.1f}", *np.percentile(seconds, [50, 95]).tolist()])
    header = ["model", "requests", "a second", "median, s", "95th percentile, s"]
    return table(f"The server, with {_CLIENTS} clients that never pause", header, lines)


def _contest(bench: Bench, everything: Sequence[Record], count: int) -> str:
    lines: list[list[Any]] = []
    for system in CONTEST_SYSTEMS:
        # `fast` needs more records to be timed, and repeating the few would flatter its caches.
        given = everything if "fast" in system else _spread(everything, count)
        timed = bench.time(system, given)
        rate = f"{len(given) / timed['seconds'][0]:.2f}"
        lines.append([system, len(given), rate, round(timed["megabytes"]), bench.last_iou(given)])
    return table(
        "Contest mode, all cores", ["system", "answers", "a second", "peak memory, MB", "IoU"], lines
    )


def main(
    sections: Annotated[list[Section] | None, typer.Argument(help="Default: all.")] = None,
    records: Annotated[int, typer.Option(min=1, help="How many answers to time, evenly spread.")] = 24,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Time the shipped models and the baselines in one run. Needs Linux, and an idle machine."""
    workspace = Workspace.open(data, runs)
    contest = measured_records(workspace)
    real = measured_set(workspace, "ragtruth", "dev") or contest
    makers = dict(zip(Section, (_answers, _start, _growth, _sources, _server, _contest), strict=True))
    with TemporaryDirectory() as folder:
        for section in sections or Section:
            given = contest if section is Section.contest else real
            text = makers[section](Bench(Path(folder)), given, records)
            write_text(workspace.runs / f"benchmark/speed-{section}.md", text)
            print(text, end="", flush=True)


if __name__ == "__main__":
    run(main)

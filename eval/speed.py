"""Records a second, cold start and memory, beside two plain baselines: `python -m eval.speed`."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from eval.markdown import table
from eval.measure import contest_scores, measured_records
from eval.speed_systems import SYSTEMS
from halluspan.console import note, run
from halluspan.records.labels import parse_labels
from halluspan.records.record import Record
from halluspan.storage import write_jsonl, write_text
from halluspan.training.workspace import DataOption, RunsOption, Workspace


@dataclass(frozen=True)
class Bench:
    folder: Path

    def time(self, system: str, *inputs: Sequence[Record]) -> dict[str, Any]:
        note(f"Timing {system}")
        files = [self.folder / f"{number}.jsonl" for number in range(len(inputs))]
        for file, records in zip(files, inputs, strict=True):
            write_jsonl(file, ({**record.fields, "evidence": record.evidence} for record in records))
        command = [sys.executable, "-m", "eval.speed_systems", system, str(time.time()), *map(str, files)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def last_iou(self, records: Sequence[Record]) -> float:
        rows = map(json.loads, (self.folder / "0.out").read_text(encoding="utf-8").splitlines())
        labels = [parse_labels(row, len(record.answer)) for record, row in zip(records, rows, strict=True)]
        return contest_scores(records, list(filter(None, labels)))["iou"].mean()


def _rates(bench: Bench, records: list[Record], everything: list[Record]) -> str:
    lines: list[list[Any]] = []
    baseline = 0.0
    for system in SYSTEMS:
        # `fast` needs more records to be timed, and repeating the few would flatter its caches.
        given = everything if "fast" in system else records
        timed = bench.time(system, given)
        rate = len(given) / timed["seconds"][0]
        baseline = baseline or rate
        iou = bench.last_iou(given) if "contest" in system else ""
        cost = (f"{timed['cold_start']:.1f}", round(timed["megabytes"][0]))
        lines.append([system, len(given), f"{rate:.2f}", f"{rate / baseline:.1f}", *cost, iou])
    header = ["system", "records", "a second", "× single pass", "cold start, s", "peak memory, MB", "IoU"]
    return table("Speed on test answers with evidence", header, lines)


def _growth(bench: Bench, records: list[Record], everything: list[Record]) -> Iterator[list[Any]]:
    def padded(record: Record, size: int) -> Record:
        others = "\n".join(p for other in everything if other.lang == record.lang for p in other.evidence)
        return replace(record, evidence=(("\n".join(record.evidence) + f"\n{others}" * 50)[:size],))

    few = records[::7]
    for system, some in (("`full`", few), ("`fast`", everything)):
        timed = bench.time(system, some, some * 10)
        ratios = (timed[measure][1] / timed[measure][0] for measure in ("seconds", "megabytes"))
        yield [system, f"{len(some)} to {len(some) * 10} records", *(f"{ratio:.2f}" for ratio in ratios)]
    timed = bench.time(
        "`full`", *([padded(record, size) for record in records[::3]] for size in (5_000, 50_000))
    )
    ratios = (timed[measure][1] / timed[measure][0] for measure in ("seconds", "megabytes"))
    yield ["`full`", "5,000 to 50,000 characters of evidence", *(f"{ratio:.2f}" for ratio in ratios)]


def main(
    records: Annotated[int, typer.Option(min=1, help="How many test answers to time, evenly spread.")] = 70,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Time the shipped models and the baselines in one run. Needs Linux, and an idle machine."""
    workspace = Workspace.open(data, runs)
    everything = measured_records(workspace)
    count = min(records, len(everything))
    chosen = [everything[at * len(everything) // count] for at in range(count)]
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        text = _rates(bench, chosen, everything)
        text += table(
            "Growth", ["model", "from, to", "× time", "× memory"], _growth(bench, chosen, everything)
        )
    write_text(workspace.runs / "benchmark/speed.md", text)
    print(text, end="")


if __name__ == "__main__":
    run(main)

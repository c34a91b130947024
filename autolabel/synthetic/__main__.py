"""python -m autolabel.synthetic"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from autolabel.synthetic.generate import generate, written_rows
from autolabel.synthetic.sources import read_sources
from halluspan.console import note, run
from halluspan.storage import write_jsonl
from halluspan.training.workspace import DataOption, RunsOption, Workspace


def main(
    data: DataOption = None,
    runs: RunsOption = None,
    pairs: Annotated[
        int | None,
        typer.Option(min=1, help="How many pairs to make by rule. Default: 5 per val answer, up to 2,000."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed and data give the same file.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: RUNS/synthetic.jsonl.")
    ] = None,
) -> None:
    """Make training pairs from val: a supported answer, and the same with one fact changed."""
    workspace = Workspace.open(data, runs)
    output = output or workspace.runs / "synthetic.jsonl"
    val = workspace.records("val")
    rows = generate(read_sources(workspace), pairs or min(5 * len(val), 2000), seed) + written_rows(val)
    write_jsonl(output, rows)
    wrong = [row for row in rows if row["hard_labels"]]
    for field in ("lang", "support", "change"):
        counts = Counter(row[field] for row in wrong).most_common()
        note(f"{field}: " + ", ".join(f"{name} {count}" for name, count in counts))
    note(f"Wrote {len(wrong)} pairs and {len(rows) - 2 * len(wrong)} refusals to {output}.")


if __name__ == "__main__":
    run(main)

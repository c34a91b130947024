"""Store the splits that every training stage shares: `python -m preprocessing.splits`."""

from collections import Counter
from typing import Annotated

import typer

from halluspan.console import note, run
from halluspan.training.splits import Scheme, Splits
from halluspan.training.workspace import DataOption, RunsOption, Workspace


def main(
    scheme: Annotated[
        Scheme, typer.Option(help="Cross-validation folds, or the paper's 80/10/10.")
    ] = Scheme.folds,
    folds: Annotated[int, typer.Option(min=2, help="How many folds.")] = 5,
    seed: int = 0,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Split val by question. Without this command, the first stage to run stores five folds."""
    workspace = Workspace.open(data, runs)
    records = workspace.records("val")
    splits = Splits.make(records, scheme, folds, seed)
    splits.save(workspace.splits_file)
    for fold in splits.folds:
        sizes = Counter(splits.parts(records, fold))
        note(f"fold {fold}: {sizes['train']} train, {sizes['dev']} dev, {sizes['held_out']} held-out answers")
    note(f"Wrote {workspace.splits_file}")


if __name__ == "__main__":
    run(main)

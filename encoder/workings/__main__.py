"""python -m encoder.workings"""

from typing import Annotated

import typer
from safetensors.numpy import save

from halluspan.console import note, progress, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.pipeline import support_pipeline
from halluspan.storage import MANIFEST, atomic_folder, check_replaceable, read_manifest, write_manifest
from halluspan.training.mix import digest_of, rows_of
from halluspan.training.workings_folder import FOLDER, KIND, VERSION
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from halluspan.workings.checker import WEIGHTS_FILE, Workings

# From these it learns which numbers are not worked out at all.
_OTHER_ROWS = {"ragtruth": 600, "subtle": 600, "written": 400, "pairs": 600}


def main(
    epochs: Annotated[int, typer.Option(min=1)] = 14,
    answers: Annotated[int | None, typer.Option(min=1, help="Take at most this many of each set.")] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Train the network that writes the formula for a worked-out number, and write RUNS/workings."""
    require_extra("train", "torch")
    from encoder.workings.examples import examples_of
    from encoder.workings.loop import train

    workspace = Workspace.open(data, runs)
    check_replaceable(output := workspace.runs / FOLDER, KIND)
    rows, held_out = (rows_of(workspace, "worked", side)[:answers] for side in (False, True))
    if not rows:
        raise HalluspanError("there are no worked answers to learn from; run python -m autolabel.answers")
    rows += [
        row
        for name, count in _OTHER_ROWS.items()
        for row in rows_of(workspace, name, False)[:count][:answers]
    ]
    formulas = [row.fields.get("formulas") for row in rows]
    stamp = digest_of(rows, formulas, Workings.name, support_pipeline().versions, epochs)
    if (output / MANIFEST).exists() and read_manifest(output, KIND, VERSION)["fingerprint"] == stamp:
        note(f"{output} is up to date.")
        return
    examples, unseen = (
        [each for row in progress(side, "Reading numbers") for each in examples_of(row)]
        for side in (rows, held_out)
    )
    note(f"{len(examples):,} numbers in {len(rows):,} answers.")
    weights = train(examples, unseen, epochs, workspace.runs / "checkpoints" / f"{stamp}.safetensors")
    with atomic_folder(output, KIND) as scratch:
        (scratch / WEIGHTS_FILE).write_bytes(
            save({name: each.half().numpy() for name, each in weights.items()})
        )
        write_manifest(
            scratch, KIND, VERSION, {"name": Workings.name, "fingerprint": stamp, "numbers": len(examples)}
        )
    note(f"Wrote {output}")


if __name__ == "__main__":
    run(main)

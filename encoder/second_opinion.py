"""Tune a copy of the support encoder on the annotators' labels: `python -m encoder.second_opinion`."""

from typing import Annotated

import typer

from encoder.settings import Precision
from halluspan.console import run
from halluspan.errors import HalluspanError, require_extra
from halluspan.judges.support import SupportJudge
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.training.workspace import DataOption, RunsOption, Workspace


def main(
    model: Annotated[str, typer.Option(help="Whose support judge to start from.")] = "full",
    epochs: Annotated[int, typer.Option(min=1)] = 2,
    learning_rate: Annotated[float, typer.Option(min=0)] = 3e-4,
    precision: Precision = Precision.auto,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Tune one encoder per fold of val and one on all of it, and write RUNS/second-opinion."""
    require_extra("train", "torch", "transformers")
    from encoder.support.on_val import tune_on_val

    judge = Model.load(model_folder(model)).judges.get(Role.support)
    if not (isinstance(judge, SupportJudge) and judge.adapter):
        raise HalluspanError(f"{model} has no support judge with an encoder to start from")
    tune_on_val(Workspace.open(data, runs), judge.pipeline, judge.adapter, epochs, learning_rate, precision)


if __name__ == "__main__":
    run(main)

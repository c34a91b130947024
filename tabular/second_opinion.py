"""Add the second opinion to a model's annotator judge: `python -m tabular.second_opinion`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from halluspan.console import note, print_table, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.judges.annotator import AnnotatorJudge
from halluspan.judges.second_opinion import SecondOpinion, TwoOpinionsJudge, combined
from halluspan.model.decoding import Decoding
from halluspan.model.folder import KIND, Model, model_folder
from halluspan.pipeline import Role
from halluspan.storage import check_replaceable
from halluspan.training.corpus import LabelledRow, labelled_rows
from halluspan.training.metrics import ItemScores, score_items
from halluspan.training.opinion_folder import FOLDER, OpinionFolder
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from tabular.validation import DecodingSearch, Objective, Probs, make_folds

_SHARES = (0.0, 0.3, 0.4, 0.5, 0.7)
_BOTH = "both opinions"


def _compared(
    rows: Sequence[LabelledRow], systems: Mapping[str, tuple[Probs, Decoding]], baseline: str
) -> dict[str, dict[str, float]]:
    """Each system's figures, and its gain in IoU over `baseline` with a paired 95% interval."""
    langs, gold, scores = [row.record.lang for row in rows], [row.labels for row in rows], {}
    for name, (probs, decoding) in systems.items():
        labels = [
            decoding.labels(row.doc.words, each, len(row.record.answer))
            for row, each in zip(rows, probs, strict=True)
        ]
        scores[name] = score_items(langs, gold, labels)
    figures = {}
    for name, own in scores.items():
        gain = ItemScores(np.array(langs), own["iou"].values - scores[baseline]["iou"].values)
        values = own["iou"].mean(), own["cor"].mean(), gain.mean(), *gain.interval()
        figures[name] = dict(zip(("IoU", "Cor", "gain in IoU", "from", "to"), values, strict=True))
    return figures


def main(
    model: Annotated[
        str, typer.Option(help="The model whose support judge the opinion began from.")
    ] = "full",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: RUNS/model.")] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Choose the second opinion's share and the decoding out of fold, and print what each part adds."""
    require_extra("train", "optuna", "sklearn", "xgboost", "catboost")
    from tabular.replay import replayed

    workspace, loaded = Workspace.open(data, runs), Model.load(model_folder(model))
    check_replaceable(output := output or workspace.runs / "model", KIND)
    judge, support = loaded.judges[Role.annotator], loaded.judges.get(Role.support)
    if not (isinstance(judge, AnnotatorJudge) and support):
        raise HalluspanError(f"{model} needs an annotator judge with trees, and a support judge")
    if not (workspace.runs / FOLDER).exists():
        raise HalluspanError(f"no {workspace.runs / FOLDER}: run python -m encoder.second_opinion first")
    val, folder = workspace.records("val"), OpinionFolder.load(workspace.runs / FOLDER)
    rows, splits, opinions = labelled_rows(val, "val"), workspace.splits(val), folder.out_of_fold()
    if (folder.manifest["splits"], *folder.manifest["versions"]) != (
        splits.digest,
        *support.pipeline.versions,
    ):
        raise HalluspanError(
            f"{workspace.runs / FOLDER} is for other folds or another support judge: "
            f"run python -m encoder.second_opinion --model {model}"
        )
    firsts = replayed(workspace, judge, rows, make_folds(rows, splits))
    kept, search = judge.training["kept"], DecodingSearch(rows, Objective.iou)

    def with_share(share: float) -> Probs:
        return [
            combined(row.doc, first, opinions[row.key], share) if row.key in opinions else first
            for row, first in zip(rows, firsts[kept], strict=True)
        ]

    share = max(_SHARES, key=lambda share: search.best_threshold(with_share(share))[0])
    probs = firsts | {"second opinion alone": with_share(1), _BOTH: with_share(share)}
    systems = {name: (each, search.best_decoding(each)) for name, each in probs.items()}
    figures = _compared(rows, systems, kept)
    lines = [[name, *each.values()] for name, each in figures.items()]
    print_table(["", *figures[kept]], lines, f"Out of fold, with a share of {share}")
    if not share:
        raise HalluspanError("the second opinion adds nothing out of fold, so no model is written")
    history = judge.training | {"second_opinion": folder.manifest["training"] | {"parts": figures}}
    first = vars(replace(judge.first_opinion(), training=history))
    second = SecondOpinion(support.pipeline, folder.adapter, share, systems[_BOTH][1])
    replace(loaded, judges={**loaded.judges, Role.annotator: TwoOpinionsJudge(**first, second=second)}).save(
        output
    )
    note(f"Wrote {output}")


if __name__ == "__main__":
    run(main)

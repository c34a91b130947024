"""One HTML file on a model's results: `python -m eval.report`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from eval.measure import annotator_of, cached_detector, results_of
from eval.report_answers import Scored, drawn, logit_examples, worst_errors
from eval.report_scores import read_leaderboard, score_tables
from halluspan.console import note, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.judges.annotator import AnnotatorJudge
from halluspan.model.folder import Model, model_folder
from halluspan.storage import write_text
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from halluspan.web.view import asset, templates


def main(
    model: Annotated[
        str | None,
        typer.Option(help="fast, full or a folder. Default: RUNS/model if it is there, else full."),
    ] = None,
    split: Annotated[str, typer.Option(help="A labelled split: test or val.")] = "test",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: RUNS/report.html.")] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Run a model at the contest's operating point, and write its scores, curves and errors as one page."""
    require_extra("train", "matplotlib", "sklearn")
    workspace = Workspace.open(data, runs)
    output, trained = output or workspace.runs / "report.html", workspace.runs / "model"
    if output.is_dir():
        raise HalluspanError(f"{output} is a folder; name the file to write")
    model = model or (str(trained) if trained.is_dir() else "full")
    loaded, records = Model.load(model_folder(model)), workspace.records(split)
    gold = list(map(Scored.gold_of, records))
    if not any(record.answer.strip() for record in records):
        raise HalluspanError(f"the {split} split has no answers to report on")
    leaderboard_file = workspace.data / "mushroom/leaderboard.csv"
    # The contest's entries were scored on the test split, so they say nothing about another.
    leaderboard = read_leaderboard(leaderboard_file) if split == "test" and leaderboard_file.exists() else {}
    note(f"Reporting on the model {model}.")
    results = results_of(cached_detector(workspace, loaded, "contest"), records, "Checking")
    answers = list(map(Scored.of, records, gold, results))
    page = (
        templates(Path(__file__).resolve().parent)
        .get_template("report.html")
        .render(
            style=asset("view.css"),
            model=Path(model).resolve().name,
            split=split,
            is_sample=workspace.is_sample,
            count=len(answers),
            has_leaderboard=bool(leaderboard),
            tables=(tables := score_tables(answers, leaderboard)),
            charts=_charts(annotator_of(loaded), answers, tables),
            examples=list(map(drawn, logit_examples(answers))),
            errors=list(map(drawn, worst_errors(answers))),
        )
    )
    write_text(output, page)
    note(f"Wrote {output}")


def _charts(judge: AnnotatorJudge, answers: list[Scored], tables: dict[str, Any]) -> dict[str, str | None]:
    from eval import report_charts as charts

    probs = np.array([word.prob for answer in answers for word in answer.result.words])
    wrong, shares, ranks = (
        np.concatenate(each)
        for each in zip(*((a.wrong_words, a.annotator_shares, a.logit_ranks) for a in answers), strict=True)
    )
    return {
        "scores": charts.scores(tables),
        "logits": charts.over_logits(ranks, shares, probs),
        "epochs": charts.epochs((judge.training.get("encoder") or {}).get("epochs") or []),
        "curves": charts.roc_and_precision_recall(wrong, probs),
        "importance": charts.importance(judge.marker.columns, judge.marker.trees.importance()),
        "calibration": charts.calibration(probs, shares, wrong),
    }


if __name__ == "__main__":
    run(main)

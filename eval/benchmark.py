"""Measure the shipped models and print the tables of docs/results.md: `python -m eval.benchmark`."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from eval import contest, real_use
from eval.markdown import table, with_interval
from eval.measure import cached_detector, contest_scores, measured_records, results_of, submitted_labels
from eval.retrieval import page_recall, with_page
from halluspan.console import note, run
from halluspan.model.folder import Model, model_folder
from halluspan.retrieval.index import Index
from halluspan.storage import write_text
from halluspan.training.workspace import DATA, DataOption, RunsOption, Workspace


class Section(StrEnum):
    contest = "contest"
    validation = "validation"
    real_use = "real-use"
    retrieval = "retrieval"
    alignment = "alignment"


def _contest(workspace: Workspace) -> Iterator[str]:
    records = measured_records(workspace)
    systems = dict(contest.systems(workspace, records))
    for metric, title in (("iou", "IoU"), ("cor", "Cor")):
        best = contest.leaderboard(workspace, metric)
        rows = [
            [
                lang,
                *(with_interval(scores[metric].of(lang)) for scores in systems.values()),
                best.get(lang, ""),
            ]
            for lang in sorted({record.lang for record in records})
        ]
        rows.append(
            ["mean", *(with_interval(scores[metric]) for scores in systems.values()), best.get("mean", "")]
        )
        yield table(title, ["", *systems, "best entry"], rows)
    lines = [
        [f"`{model}`", mode, given, with_interval(scores["iou"]), with_interval(scores["cor"])]
        for model, mode, given, scores in contest.conditions(workspace, records)
    ]
    yield table("By mode and input", ["model", "mode", "input", "IoU", "Cor"], lines)


def _validation(workspace: Workspace) -> Iterator[str]:
    lines = []
    for name in ("fast", "full"):
        training = Model.load(model_folder(name)).training
        for candidate, summary in training["candidates"].items():
            kept = " (shipped)" if candidate == training["kept"] else ""
            lines.append([f"`{name}`", candidate + kept, *(figures := summary["out_of_fold"]).values()])
    yield table("Cross-validation on val", ["model", "trees", *figures], lines)


def _real_use(workspace: Workspace) -> Iterator[str]:
    summaries = workspace.data / "fakesumm/test.jsonl"
    figures = {}
    for name in ("full", "fast"):
        detector = cached_detector(workspace, name)
        figures[f"`{name}`, pairs"] = real_use.on_pairs(detector, DATA / "pairs/test.jsonl")
        if summaries.exists():
            figures[f"`{name}`, FakeSumm"] = real_use.on_summaries(detector, summaries)
    measures = next(iter(figures.values()))
    lines = [[measure, *(each.get(measure, "") for each in figures.values())] for measure in measures]
    yield table("Right and wrong answers", ["", *figures], lines)


def _retrieval(workspace: Workspace) -> Iterator[str]:
    if not (workspace.data / "wikipedia").is_dir():
        note(f"Leaving out retrieval: {workspace.data} has no wikipedia folder.")
        return
    folder = workspace.runs / "wikipedia-index"
    recall = [[split, *figures.values()] for split, figures in page_recall(workspace, folder).items()]
    yield table("Finding the question's page", ["split", "questions", "in the top three", "share"], recall)
    index, records = Index.load(folder), with_page(workspace, measured_records(workspace))
    variants = {
        "the index": [
            replace(r, evidence=tuple(index.passages(r.question, r.answer, r.lang))) for r in records
        ],
        "UCSC's": records,
        "none": [replace(record, evidence=()) for record in records],
    }
    detector, lines = cached_detector(workspace, "full", "contest"), []
    for evidence, variant in variants.items():
        scores = contest_scores(
            records, list(map(submitted_labels, results_of(detector, variant, "Scoring")))
        )
        lines.append([evidence, len(records), with_interval(scores["iou"]), with_interval(scores["cor"])])
    yield table(
        "`full` on the test answers whose page is indexed", ["evidence", "answers", "IoU", "Cor"], lines
    )


def _alignment(workspace: Workspace) -> Iterator[str]:
    records = [record for split in ("val", "train", "test") for record in workspace.records(split)]
    aligned = [
        token >= 0
        for record in records
        if record.generation
        for token, character in zip(record.generation.align(record.answer).first, record.answer, strict=True)
        if not character.isspace()
    ]
    line = [len(records), len(aligned), f"{sum(aligned) / len(aligned):.2%}"]
    yield table("Aligning the generator's tokens", ["rows", "non-space characters", "with a token"], [line])


def main(
    sections: Annotated[list[Section] | None, typer.Argument(help="Default: all.")] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Print each section's tables, and keep them in RUNS/benchmark."""
    workspace = Workspace.open(data, runs)
    makers = dict(zip(Section, (_contest, _validation, _real_use, _retrieval, _alignment), strict=True))
    for section in sections or Section:
        text = "".join(makers[section](workspace))
        write_text(workspace.runs / "benchmark" / f"{section}.md", text)
        print(text, end="", flush=True)


if __name__ == "__main__":
    run(main)

"""Measure the shipped models and print the tables of docs/results.md: `python -m eval.benchmark`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from eval import contest, explanations, probes, real_answers
from eval.markdown import table, with_interval
from eval.measure import (
    annotator_of,
    cached_detector,
    contest_scores,
    measured_records,
    results_of,
    submitted_labels,
)
from eval.retrieval import page_recall, with_page
from halluspan.console import note, run
from halluspan.errors import HalluspanError
from halluspan.model.folder import Model, model_folder
from halluspan.retrieval.index import Index
from halluspan.storage import write_text
from halluspan.training.measured_sets import measured_set
from halluspan.training.workspace import DataOption, RunsOption, Workspace


class Section(StrEnum):
    contest = "contest"
    validation = "validation"
    real_answers = "real-answers"
    real_use = "real-use"
    probes = "probes"
    explanations = "explanations"
    retrieval = "retrieval"
    alignment = "alignment"


class Split(StrEnum):
    dev = "dev"
    test = "test"


_SETS = {
    Section.real_answers: ("ragtruth", "citecheck"),
    Section.real_use: ("answers", "systems", "pairs", "sums", "fakesumm"),
}
_ALTERED = {Section.probes: ("ragtruth", probes.tables), Section.explanations: ("pairs", explanations.tables)}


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
        training = annotator_of(Model.load(model_folder(name))).training
        for candidate, summary in training["candidates"].items():
            kept = " (shipped)" if candidate == training["kept"] else ""
            lines.append([f"`{name}`", candidate + kept, *(figures := summary["out_of_fold"]).values()])
    yield table("Cross-validation on val", ["model", "trees", *figures], lines)
    if parts := training.get("second_opinion", {}).get("parts"):
        lines = [[part, *(figures := each).values()] for part, each in parts.items()]
        yield table("What each part of `full` adds", ["", *figures], lines)


def _answers(
    workspace: Workspace, sets: Sequence[str], models: Sequence[str], split: str, errors: int
) -> Iterator[str]:
    for model in models:
        detector = cached_detector(workspace, model)
        for name in sets:
            if not (records := measured_set(workspace, name, split)):
                note(f"Leaving out {name}: the data has no {split} split of it.")
                continue
            results = results_of(detector, records, f"Checking {name}")
            yield from real_answers.tables(f"`{model}` on {name}, {split}", records, results)
            yield from real_answers.worst_errors(records, results, errors)
    if "ragtruth" in sets:
        yield real_answers.published()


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
    model: Annotated[
        list[str] | None, typer.Option(help="For the default mode's sections. Repeatable.")
    ] = None,
    split: Split = Split.test,
    only: Annotated[
        list[str] | None, typer.Option(help="One set of those sections, such as ragtruth.")
    ] = None,
    errors: Annotated[
        int, typer.Option(min=0, help="List this many of the worst dev errors of each kind.")
    ] = 0,
) -> None:
    """Print each section's tables, and keep them in RUNS/benchmark. It resumes after a kill."""
    if errors and split is Split.test:
        raise HalluspanError("--errors needs --split dev: errors read on test would spoil it")
    if unknown := set(only or ()).difference(*_SETS.values()):
        raise HalluspanError(f"no set named {unknown.pop()}: give {', '.join(sum(_SETS.values(), ()))}")
    workspace = Workspace.open(data, runs)
    makers = {
        Section.contest: _contest,
        Section.validation: _validation,
        Section.retrieval: _retrieval,
        Section.alignment: _alignment,
    }
    for section in sections or Section:
        if section in _SETS:
            sets = [name for name in _SETS[section] if not only or name in only]
            text = "".join(_answers(workspace, sets, model or ("full", "fast"), split, errors))
        elif section in _ALTERED:
            name, tables = _ALTERED[section]
            records = measured_set(workspace, name, split)
            detectors = (cached_detector(workspace, each) for each in model or ["full"] if records)
            text = "".join(each for detector in detectors for each in tables(detector, records))
        else:
            text = "".join(makers[section](workspace))
        write_text(workspace.runs / "benchmark" / f"{section}{'-dev' * (split is Split.dev)}.md", text)
        print(text, end="", flush=True)


if __name__ == "__main__":
    run(main)

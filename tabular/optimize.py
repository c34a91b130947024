"""Tune the boosted trees and write a model folder: `python -m tabular.optimize`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from halluspan.console import note, print_table, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.judges.annotator import AnnotatorJudge
from halluspan.judges.support import SupportJudge
from halluspan.model.folder import KIND, Model, model_folder
from halluspan.model.judge import Judge
from halluspan.model.trees import Family
from halluspan.pipeline import Role, annotator_pipeline
from halluspan.storage import check_replaceable, write_jsonl
from halluspan.training.adapter_folder import FOLDER, AdapterFolder
from halluspan.training.corpus import ExtraOption, ExtraWeightOption, fingerprint, rows_by_part, training_rows
from halluspan.training.encoder_folder import EncoderFolder
from halluspan.training.splits import Scheme
from halluspan.training.word_metrics import word_metrics
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from tabular.inputs import out_of_fold_tracks, with_syntax
from tabular.tables import BASE_GROUPS, Featuriser, WordTables
from tabular.validation import Objective, make_folds

if TYPE_CHECKING:
    from tabular.candidates import Candidate
    from tabular.studies import Studies


class Library(StrEnum):
    lightgbm = "lightgbm"
    xgboost = "xgboost"
    catboost = "catboost"


def main(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: RUNS/model.")] = None,
    objective: Objective = Objective.iou,
    family: Annotated[list[Library] | None, typer.Option(help="Repeatable. Default: all three.")] = None,
    keep: Annotated[Library | None, typer.Option(help="Write the best model of this family only.")] = None,
    ensemble: Annotated[bool, typer.Option(help="Also try the recall-then-precision ensemble.")] = True,
    trials: Annotated[int, typer.Option(min=1, help="Finished trials per study, earlier ones included.")] = 6,
    window: Annotated[int, typer.Option(min=1, max=20, help="Lags and leads of each signal.")] = 2,
    encoder: Annotated[Path | None, typer.Option(help="Default: RUNS/encoder, if it is there.")] = None,
    no_encoder: Annotated[bool, typer.Option("--no-encoder", help="Trees only.")] = False,
    logits_only: Annotated[bool, typer.Option("--logits-only", help="The paper's baseline.")] = False,
    syntax: Annotated[bool, typer.Option("--syntax", help="Add part of speech and dependency.")] = False,
    extra: ExtraOption = None,
    extra_weight: ExtraWeightOption = 0.3,
    storage: Annotated[
        str | None, typer.Option(help="Database URL. Default: SQLite, RUNS/studies.db.")
    ] = None,
    search_only: Annotated[bool, typer.Option("--search-only", help="Add trials; write no model.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=100_000)] = 0,
    data: DataOption = None,
    runs: RunsOption = None,
    adapter: Annotated[
        Path | None, typer.Option(help="The support judge's. Default: RUNS/adapter, if it is there.")
    ] = None,
    annotator_from: Annotated[
        str | None, typer.Option(help="Keep this model's annotator judge, and fit only the support judge.")
    ] = None,
) -> None:
    """Search each tree family and the two-stage ensemble by cross-validation, and keep the best."""
    require_extra("train", "optuna", "sklearn", "xgboost", "catboost")
    from tabular.candidates import Search
    from tabular.studies import Studies, open_storage

    workspace = Workspace.open(data, runs)
    output = output or workspace.runs / "model"
    check_replaceable(output, KIND)
    families = [cast(Family, each.value) for each in dict.fromkeys(family or Library)]
    if keep and keep not in families:
        raise HalluspanError(f"--keep {keep} needs --family {keep}")
    workspace.runs.mkdir(parents=True, exist_ok=True)
    studies = Studies(open_storage(storage or f"sqlite:///{workspace.runs / 'studies.db'}"), "", trials, seed)
    if adapter is None and (workspace.runs / FOLDER).exists():
        adapter = workspace.runs / FOLDER
    if annotator_from:
        kept = Model.load(model_folder(annotator_from)).judges[Role.annotator].as_annotator()
        if (fitted := _support(workspace, None, None if no_encoder else adapter, studies)) is None:
            raise HalluspanError("there is nothing to fit a support judge on")
        Model({Role.annotator: kept, Role.support: fitted}).save(output)
        note(f"Wrote {output}")
        return
    if encoder is None and (workspace.runs / "encoder").exists():
        encoder = workspace.runs / "encoder"
    stacked = None if encoder is None or no_encoder or logits_only else EncoderFolder.load(encoder)
    note(f"Stacking on {encoder}." if stacked else "Trees only, with no encoder.")

    val = workspace.records("val")
    splits = workspace.splits(val)
    val = with_syntax(val, workspace.runs / "preprocessed/val/combined.jsonl") if syntax else val
    rows = training_rows(workspace, val, extra or [], extra_weight, synthetic=False)
    groups = BASE_GROUPS + ["encoder"] * bool(stacked) + ["syntax"] * syntax
    featuriser = Featuriser(groups, window, out_of_fold_tracks(stacked, rows, splits) if stacked else {})
    tables = WordTables.of(rows, featuriser, ["logits"] if logits_only else groups, seed)
    task = fingerprint(
        rows,
        AnnotatorJudge.name,
        annotator_pipeline().versions,
        tables.names,
        splits.digest,
        stacked and stacked.manifest["fingerprint"],
        seed,
    )
    studies = replace(studies, fingerprint=task)
    search = Search(tables, make_folds(rows, splits), studies, objective)

    tuned = {str(each): (each, *search.single(each)) for each in families}
    if ensemble:
        two_stage_family = cast(Family, keep.value) if keep else families[0]
        tuned["ensemble"] = (two_stage_family, *search.ensemble(two_stage_family))
    if search_only:
        return
    test_part = rows_by_part(rows, splits, 0)["held_out"] if splits.scheme is Scheme.paper else []
    final = sorted(set(range(len(rows))) - set(test_part))
    candidates = [search.candidate(name, *found, final) for name, found in tuned.items()]
    best = max((each for each in candidates if keep in (None, each.family)), key=lambda each: each.value)
    _print_figures(candidates, best)
    if tested := [number for number in test_part if rows[number].source == "val"]:
        probs = [best.marker.probabilities(tables.grounded[number]) for number in tested]
        figures = word_metrics([rows[number] for number in tested], probs, best.marker.grounded_decoding)
        print_table(list(figures), [list(figures.values())], "On the held-out tenth")

    support = None if logits_only else _support(workspace, stacked, None if no_encoder else adapter, studies)
    training: dict[str, Any] = {
        "data": "the model-written sample" if workspace.is_sample else "mushroom/val",
        "rows": Counter(row.source for row in rows),
        "objective": objective,
        "seed": seed,
        "candidates": {each.name: _summary(each) for each in candidates},
        "encoder": stacked and {name: stacked.manifest[name] for name in ("settings", "epochs", "held_out")},
    }

    def model_of(candidate: "Candidate") -> Model:
        spec, history = stacked.spec if stacked else None, training | {"kept": candidate.name}
        annotator = AnnotatorJudge(annotator_pipeline(), history, groups, window, candidate.marker, spec)
        return Model({Role.annotator: annotator} | ({Role.support: support} if support else {}))

    beside = output.resolve().with_name(f"{output.resolve().name}.candidates")
    for each in candidates:
        model_of(each).save(beside / each.name)
    decoding = best.marker.grounded_decoding
    write_jsonl(
        beside / "out-of-fold.jsonl",
        (
            {
                "id": rows[n].record.id,
                **decoding.labels(rows[n].doc.words, p, len(rows[n].record.answer)).as_fields(),
            }
            for n, p in best.probs.items()
        ),
    )
    model_of(best).save(output)
    note(f"Wrote {output} ({best.name}); the other candidates are in {beside}")


def _support(
    workspace: Workspace, stacked: EncoderFolder | None, adapter: Path | None, studies: "Studies"
) -> Judge | None:
    """With no adapter of its own, a model on the shipped backbone does best with the shipped judge."""
    from tabular.support import fit_support

    shipped = Model.load(model_folder("full")).judges.get(Role.support) if stacked and not adapter else None
    if (
        stacked
        and isinstance(shipped, SupportJudge)
        and shipped.adapter
        and shipped.adapter.backbone == stacked.spec.backbone
    ):
        note("Taking the support judge of `full`; python -m encoder.train --judge support tunes your own.")
        return shipped
    return fit_support(workspace, AdapterFolder.load(adapter) if adapter else None, studies)


def _summary(candidate: "Candidate") -> dict[str, Any]:
    return {
        "params": dict(candidate.params),
        "out_of_fold": candidate.figures,
        "out_of_fold_without_evidence": candidate.ungrounded_figures,
    }


def _print_figures(candidates: Sequence["Candidate"], best: "Candidate") -> None:
    lines = [[each.name, *each.figures.values()] for each in candidates]
    lines.append([f"{best.name}, no evidence", *best.ungrounded_figures.values()])
    print_table(["model", *best.figures], lines, "Out of fold")


if __name__ == "__main__":
    run(main)

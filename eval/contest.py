"""Every system on the Mu-SHROOM test set, per language, beside the contest's leaderboard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eval.measure import Mode, annotator_of, cached_detector, contest_scores, results_of, submitted_labels
from halluspan.console import note
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.records.labels import Labels
from halluspan.records.record import Record
from halluspan.records.rows import read_rows
from halluspan.training.metrics import ItemScores
from halluspan.training.workspace import Workspace

Scores = dict[str, ItemScores]
_TRAINED = {
    "logits only": "logits",
    "LightGBM": "annotator-full.candidates/lightgbm",
    "XGBoost": "annotator-full.candidates/xgboost",
    "CatBoost": "annotator-full.candidates/catboost",
    "two-stage": "annotator-full.candidates/ensemble",
}


def _scores(workspace: Workspace, model: Model, records: Sequence[Record], mode: Mode = "contest") -> Scores:
    results = results_of(cached_detector(workspace, model, mode), records, "Scoring the test set")
    return contest_scores(records, list(map(submitted_labels, results)))


def systems(workspace: Workspace, records: Sequence[Record]) -> Iterator[tuple[str, Scores]]:
    yield "mark all", contest_scores(records, [Labels.from_soft(np.ones(len(r.answer))) for r in records])
    for name, folder in _TRAINED.items():
        if (workspace.runs / folder).exists():
            yield name, _scores(workspace, Model.load(workspace.runs / folder), records)
        else:
            note(f"Leaving out '{name}': {workspace.runs / folder} is made by `make annotators`.")
    fast, full = (Model.load(model_folder(name)) for name in ("fast", "full"))
    judge = annotator_of(full).first_opinion()
    alone = replace(judge, marker=replace(judge.marker, encoder_share=1))
    yield "encoder alone", _scores(workspace, Model({Role.annotator: alone}), records)
    yield "first opinion", _scores(workspace, Model({Role.annotator: judge}), records)
    yield "`fast`", _scores(workspace, fast, records)
    yield "`full`", _scores(workspace, full, records)


def conditions(workspace: Workspace, records: Sequence[Record]) -> Iterator[tuple[str, Mode, str, Scores]]:
    """The shipped models in both modes, and with an input withheld."""
    inputs = {
        "evidence and logits": records,
        "no logits": [replace(record, generation=None) for record in records],
        "no evidence": [replace(record, evidence=()) for record in records],
    }
    modes: tuple[Mode, ...] = ("contest", "default")
    for name in ("fast", "full"):
        model = Model.load(model_folder(name))
        for mode in modes:
            for given, variant in inputs.items():
                if (mode, given) != ("default", "no logits"):
                    yield name, mode, given, _scores(workspace, model, variant, mode)


def leaderboard(workspace: Workspace, metric: str) -> dict[str, float]:
    """The best official score in each language, and their mean; empty without leaderboard.csv."""
    path = workspace.data / "mushroom/leaderboard.csv"
    best: dict[str, float] = {}
    for row in read_rows(path, ("team",)) if path.exists() else ():
        fields: dict[str, Any] = row.checked_fields()
        lang = fields["lang"].lower()
        best[lang] = max(best.get(lang, -1.0), float(fields[metric]))
    return best and best | {"mean": float(np.mean(list(best.values())))}

"""Running a model over a data set, with the encoder's activations cached between runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from halluspan.console import progress
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.judges.annotator import AnnotatorJudge
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.records.labels import Labels, labels_of, parse_labels
from halluspan.records.record import Record
from halluspan.result import Result
from halluspan.training.activations import CachingRuntime
from halluspan.training.metrics import ItemScores, score_items
from halluspan.training.workspace import Workspace

Mode = Literal["default", "contest"]


def cached_detector(workspace: Workspace, model: str | Path | Model, mode: Mode = "default") -> Detector:
    """Gives the same results as `Detector.load`."""
    loaded = model if isinstance(model, Model) else Model.load(model_folder(model))
    return Detector(loaded, CachingRuntime(workspace.activations), mode == "contest")


def annotator_of(model: Model) -> AnnotatorJudge:
    judge = model.judges[Role.annotator]
    if not isinstance(judge, AnnotatorJudge):
        raise HalluspanError(f"this needs a judge with trees, and {judge.name} is none")
    return judge


def measured_records(workspace: Workspace) -> list[Record]:
    """The odd-numbered half of the test set, which the published figures are on; all of the sample's."""
    records = workspace.records("test")
    return records if workspace.is_sample else [r for r in records if str(r.id).endswith(tuple("13579"))]


def results_of(detector: Detector, records: Sequence[Record], title: str) -> list[Result]:
    results = []
    for outcome in progress(detector.detect_many(records), title, len(records)):
        if not isinstance(outcome, Result):
            raise HalluspanError(outcome.error)
        results.append(outcome)
    return results


def submitted_labels(result: Result) -> Labels:
    """Read back from the output row, so that what is scored is what a user gets."""
    labels = parse_labels(result.to_dict(), len(result.answer))
    assert labels is not None
    return labels


def contest_scores(records: Sequence[Record], predicted: Sequence[Labels]) -> dict[str, ItemScores]:
    gold = []
    for record in records:
        if (labels := labels_of(record)) is None:
            raise HalluspanError(f"{record.where}: no labels to score against")
        gold.append(labels)
    return score_items([record.lang for record in records], gold, predicted)

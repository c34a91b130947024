"""`halluspan evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from halluspan.cli import options
from halluspan.cli.options import Device
from halluspan.errors import HalluspanError
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, Limits, check_probability

if TYPE_CHECKING:
    from halluspan.records.record import Record

LabelledArgument = Annotated[
    list[Path],
    typer.Argument(help="Files as for detect, whose rows have hallucinated (true or false) or hard_labels."),
]
EvidenceOption = Annotated[Path | None, typer.Option(help="A file of id, evidence rows to join onto them.")]


def read_labelled(
    paths: list[Path], field: list[str] | None, evidence: Path | None, limits: Limits
) -> "list[Record]":
    from halluspan.cli.inputs import file_records, input_files
    from halluspan.fit.labelled import labelled_records
    from halluspan.records.field_map import FieldMap

    field_map = FieldMap.parse(field)
    records = labelled_records(file_records(evidence, field_map)(input_files(paths, field_map)))
    for record in records:
        try:
            limits.check(record.answer, record.question, record.evidence)
        except HalluspanError as error:
            raise HalluspanError(f"{record.where}: {error}") from None
    return records


def evaluate(
    labelled: LabelledArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    mistakes: Annotated[int, typer.Option(min=0, help="How many false alarms and misses to show.")] = 5,
    field: options.FieldOption = None,
    evidence: EvidenceOption = None,
    model: options.ModelOption = "full",
    threshold: options.ThresholdOption = None,
    backbone: options.BackboneOption = None,
    device: options.DeviceOption = Device.auto,
    max_answer_chars: options.MaxAnswerOption = MAX_ANSWER_CHARS,
    max_evidence_chars: options.MaxEvidenceOption = MAX_EVIDENCE_CHARS,
) -> None:
    """Measure a model on your own labelled answers: false alarms, catches, F1 and AUROC."""
    from halluspan.detector import Detector
    from halluspan.fit.display import show_evaluation
    from halluspan.fit.evaluation import evaluation_of
    from halluspan.fit.runtime import RememberingRuntime
    from halluspan.model.folder import Model, model_folder

    check_probability("--threshold", threshold)
    limits = Limits(max_answer_chars, max_evidence_chars)
    records = read_labelled(labelled, field, evidence, limits)
    runtime = RememberingRuntime(device.value, backbone)
    detector = Detector(Model.load(model_folder(model)), runtime, threshold=threshold, limits=limits)
    evaluation = evaluation_of(detector, records, mistakes)
    if as_json:
        print(json.dumps(asdict(evaluation), allow_nan=False))
    else:
        show_evaluation(evaluation)

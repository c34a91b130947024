"""`halluspan adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from halluspan.cli import options
from halluspan.cli.evaluate import EvidenceOption, LabelledArgument, read_labelled
from halluspan.cli.options import Device
from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, Limits
from halluspan.storage import check_replaceable


def adapt(
    labelled: LabelledArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder to write. An earlier model there is replaced.")
    ],
    false_alarms: Annotated[
        float, typer.Option(help="The share of right answers that may be marked.")
    ] = 0.05,
    field: options.FieldOption = None,
    evidence: EvidenceOption = None,
    model: options.ModelOption = "full",
    backbone: options.BackboneOption = None,
    device: options.DeviceOption = Device.auto,
    max_answer_chars: options.MaxAnswerOption = MAX_ANSWER_CHARS,
    max_evidence_chars: options.MaxEvidenceOption = MAX_EVIDENCE_CHARS,
) -> None:
    """Write a model fitted to your own labelled answers, for a chosen rate of false alarms."""
    from halluspan.fit.adaptation import adapted
    from halluspan.fit.cases import cases_of, support_judge_of
    from halluspan.fit.display import show_adaptation
    from halluspan.fit.labelled import note_left_out
    from halluspan.fit.runtime import RememberingRuntime
    from halluspan.model.folder import KIND, Model, model_folder
    from halluspan.pipeline import Role

    if not 0 < false_alarms < 1:
        raise HalluspanError(f"--false-alarms must be over 0 and under 1, such as 0.05, not {false_alarms:g}")
    check_replaceable(output, KIND)
    for path in filter(None, [*labelled, evidence]):
        if path.resolve().is_relative_to(output.resolve()):
            raise HalluspanError(
                f"{path} would be replaced by the model; choose another folder than {output}"
            )
    loaded = Model.load(model_folder(model))
    judge = support_judge_of(loaded, model)
    records = read_labelled(labelled, field, evidence, Limits(max_answer_chars, max_evidence_chars))
    cases = cases_of(judge, RememberingRuntime(device.value, backbone), records)
    used = {id(case.doc.record) for case in cases}
    note_left_out([record for record in records if id(record) not in used], "no evidence or no claim")
    adaptation = adapted(judge, cases, false_alarms)
    Model({**loaded.judges, Role.support: adaptation.judge}).save(output)
    show_adaptation(adaptation)
    note(f"Wrote {output}; use it with --model {output.resolve()}")

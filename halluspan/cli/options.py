"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Mode(StrEnum):
    default = "default"
    contest = "contest"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


ModelOption = Annotated[str, typer.Option(help="fast, full or a model folder.")]
ModeOption = Annotated[
    Mode,
    typer.Option(help="default leaves supported answers clean; contest marks as Mu-SHROOM's annotators do."),
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Mark words whose probability is over this. Default: the model's."),
]
IndexOption = Annotated[
    Path | None, typer.Option(help="Look for evidence in this folder from `halluspan index`.")
]
WikipediaOption = Annotated[
    bool, typer.Option("--wikipedia", help="Look for evidence on Wikipedia, which is sent your search words.")
]
BackboneOption = Annotated[
    Path | None, typer.Option(help="A folder with the encoder's backbone, in place of the hub.")
]
DeviceOption = Annotated[
    Device, typer.Option(help="auto takes a CUDA GPU if there is one and torch is installed.")
]
FieldOption = Annotated[
    list[str] | None,
    typer.Option(
        "--field",
        metavar="FIELD=NAME",
        help="Read a field under your own name, such as answer=reply.text. Repeatable.",
    ),
]
MaxAnswerOption = Annotated[int, typer.Option(min=1, help="Refuse a longer answer or question.")]
MaxEvidenceOption = Annotated[int, typer.Option(min=1, help="Refuse a row with more evidence.")]

"""What a training run is told, and the defaults for each depth and preset."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

NLI_BACKBONE = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
PAPER_BACKBONE = "google-bert/bert-base-multilingual-cased"
_REVISIONS = {
    NLI_BACKBONE: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    PAPER_BACKBONE: "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
}


class Depth(StrEnum):
    frozen = "frozen"
    top = "top"
    lora = "lora"
    whole = "whole"


class Preset(StrEnum):
    paper = "paper"


class Precision(StrEnum):
    auto = "auto"
    fp32 = "fp32"
    bf16 = "bf16"
    fp16 = "fp16"


class LabelKind(StrEnum):
    soft = "soft"
    hard = "hard"


@dataclass(frozen=True)
class Settings:
    backbone: str = NLI_BACKBONE
    revision: str | None = None
    depth: Depth = Depth.frozen
    top_layers: int = 2
    lora_rank: int = 8
    hidden: int = 64
    dropout: float = 0.5
    labels: LabelKind = LabelKind.soft
    evidence: bool = True
    learning_rate: float = 3e-4
    weight_decay: float = 6.0
    epochs: int = 5
    patience: int = 2
    batch_size: int = 64
    accumulation: int = 1
    warmup_steps: int = 10
    seed: int = 0

    def layers(self, count: int) -> list[int]:
        """The layers that the head reads. Of a frozen network, the upper middle ones tell most."""
        if self.depth is not Depth.frozen:
            return [count]
        return sorted({max(round(count * twelfths / 12), 1) for twelfths in (6, 8, 9, 10, 11)})


_TUNING: dict[str, Any] = {"hidden": 0, "dropout": 0.1, "weight_decay": 0.01, "batch_size": 16}
_RATES = {Depth.top: 1e-4, Depth.lora: 3e-4, Depth.whole: 3e-5}
_PAPER: dict[str, Any] = {
    "backbone": PAPER_BACKBONE,
    "labels": LabelKind.hard,
    "evidence": False,
    "learning_rate": 5e-5,
    "epochs": 15,
    "batch_size": 8,
    "accumulation": 2,
}


def choose_settings(preset: Preset | None, on_cuda: bool, **given: Any) -> Settings:
    """What the user gave (None is "not given"), over the preset, over the depth's defaults."""
    given = {name: value for name, value in given.items() if value is not None}
    depth = given.get("depth", Depth.whole if preset else Depth.lora if on_cuda else Depth.frozen)
    defaults: dict[str, Any] = {} if depth is Depth.frozen else _TUNING | {"learning_rate": _RATES[depth]}
    settings = Settings(**defaults | (_PAPER if preset else {}) | given | {"depth": depth})
    return replace(settings, revision=settings.revision or _REVISIONS.get(settings.backbone))

"""The manifest's entries for parts that several judges have."""

from typing import Literal

from halluspan.model.judge import Entry


class BoosterEntry(Entry):
    family: Literal["lightgbm", "xgboost", "catboost"]
    file: str


class TwoStageEntry(Entry):
    screener: BoosterEntry
    refiner: BoosterEntry
    cut: float


class BackboneEntry(Entry):
    backbone: str
    revision: str | None
    signature: str


class AdapterEntry(BackboneEntry):
    frozen_layers: int
    layers: int
    source_heads: list[tuple[int, int]]

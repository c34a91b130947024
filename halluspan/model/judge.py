"""What a judge is: the part of a model that gives each word of a Doc its probability of being wrong."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from halluspan.doc import Doc
from halluspan.model.decoding import Decoding
from halluspan.network.runtime import Runtime
from halluspan.pipeline import Pipeline


class Entry(BaseModel):
    """A part of a manifest."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Judgement:
    """Per word: `probs`, and if the judge can tell, how likely it is `contradicted` or an `aside`.

    A row of `looks` is a word, a unit and a range of its text, how much the word attends to that range,
    and whether that is a mere copy of the word. A row of `operands` is a number that is worked out, as a
    word, and the unit and range of one that it should come from. The unit is -1 if there is none to show.
    """

    probs: np.ndarray
    score: float
    decoding: Decoding
    contradicted: np.ndarray | None = None
    aside: np.ndarray | None = None
    warnings: tuple[str, ...] = ()
    looks: np.ndarray | None = None
    operands: np.ndarray | None = None


Judging = Callable[[Sequence[Doc]], list[Judgement]]


@dataclass(frozen=True)
class Judge(ABC):
    """`name` is its name as a component, `Settings` what its manifest entry holds, `training` its history."""

    name: ClassVar[str]
    Settings: ClassVar[type[Entry]] = Entry

    pipeline: Pipeline
    training: dict[str, Any]

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        return cls(pipeline, training)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its files, and return its settings."""
        return {}

    @property
    def has_encoder(self) -> bool:
        return False

    def as_annotator(self) -> "Judge":
        """Without what it does in place of a support judge, for a model that has one."""
        return self

    @abstractmethod
    def start(self, runtime: Runtime, contest: bool) -> Judging:
        """Load what is costly. Every Doc that it then gets has a word."""

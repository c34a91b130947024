"""A recipe: what is tuned, and each stage's rate and rows."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from halluspan.errors import HalluspanError, first_problem
from halluspan.training.mix import SETS

SHIPPED_RECIPE = Path(__file__).with_name("recipe.toml")
SetName = Literal[SETS]  # type: ignore[valid-type]


class Stage(BaseModel):
    """A stage takes the `rows` of each set that follow those of the stages before it.

    One that starts `afresh` takes each set's first rows, with all the evidence that a check reads.
    The weights keep `share` of what the stage changes. Its step and warm-up default to the recipe's.
    """

    model_config = ConfigDict(extra="forbid")

    rate: float = Field(gt=0)
    decay: float = Field(ge=0, le=1)
    rows: dict[SetName, int]
    passes_per_step: int | None = Field(default=None, gt=0)
    warmup_steps: int | None = Field(default=None, ge=0)
    afresh: bool = False
    share: float = Field(default=1, gt=0, le=1)


class Recipe(BaseModel):
    """`evidence_tokens` shortens the evidence of sets where a short answer has a long source.

    A small set is read at most `most_epochs` times, whatever the stages ask.
    """

    model_config = ConfigDict(extra="forbid")

    frozen_layers: int = Field(ge=0)
    layers: int = Field(gt=0)
    rank: int = Field(gt=0)
    passes_per_step: int = Field(gt=0)
    warmup_steps: int = Field(ge=0)
    weight_decay: float = Field(ge=0)
    dropout: float = Field(0, ge=0, lt=1)
    seed: int = 0
    most_epochs: int = Field(2, gt=0)
    source_heads: list[tuple[int, int]] = []
    evidence_tokens: dict[SetName, int] = {}
    stages: list[Stage] = Field(min_length=1)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise HalluspanError(f"{path}: {first_problem(error)}") from None
        except ValueError as error:
            raise HalluspanError(f"{path}: {error}") from None

"""Hard and soft labels, as Mu-SHROOM files and submissions hold them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter

from halluspan.errors import HalluspanError
from halluspan.records.record import Record, typed_field
from halluspan.text.spans import Range, mask_of, paint, runs


class _SoftLabel(BaseModel):
    start: int
    end: int
    prob: float = Field(ge=0, le=1)


_HARD = TypeAdapter(list[Range])
_SOFT = TypeAdapter(list[_SoftLabel])


@dataclass(frozen=True)
class Labels:
    """Per character of the answer: whether it is marked, and the probability that it is wrong."""

    hard: np.ndarray
    soft: np.ndarray

    @classmethod
    def from_soft(cls, soft: np.ndarray) -> Self:
        return cls(soft > 0.5, soft)

    def as_fields(self) -> dict[str, Any]:
        return {
            "hard_labels": [[start, end] for start, end in runs(self.hard)],
            "soft_labels": [
                {"start": start, "end": end, "prob": float(self.soft[start])}
                for start, end in runs(self.soft)
            ],
        }


def parse_labels(fields: Mapping[str, Any], length: int) -> Labels | None:
    """The labels of an answer of `length` characters, a missing kind derived as the contest does."""
    hard, soft = typed_field(fields, "hard_labels", _HARD), typed_field(fields, "soft_labels", _SOFT)
    if hard is None and soft is None:
        return None
    soft_ranges = [(label.start, label.end) for label in soft or []]
    for start, end in (hard or []) + soft_ranges:
        if not 0 <= start <= end <= length:
            raise HalluspanError(
                f"the span [{start}, {end}] is out of range: the answer has {length} characters"
            )
    if soft is None:
        mask = mask_of(length, hard or [])
        return Labels(mask, mask.astype(float))
    if hard is None:
        hard = [(label.start, label.end) for label in soft if label.prob > 0.5]
    return Labels(mask_of(length, hard), paint(length, soft_ranges, (label.prob for label in soft)))


def labels_of(record: Record) -> Labels | None:
    try:
        return parse_labels(record.fields, len(record.answer))
    except HalluspanError as error:
        raise HalluspanError(f"{record.where}: {record.id}: {error}") from None

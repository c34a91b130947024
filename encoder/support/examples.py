"""A labelled record as passes with a target for each token, and the loss on one."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from halluspan.doc import Doc
from halluspan.passes.context import ContextPass
from halluspan.text.spans import mask_of, pool_mean
from halluspan.training.mix import wrong_characters

_USUAL_TOKENS = 60
_CLAIM_WEIGHT, _TYPE_WEIGHT, _ASIDE_WEIGHT = 0.6, 0.15, 0.25


@dataclass(frozen=True)
class Example:
    """`targets` has the three outputs of each of the pass's own tokens, NaN where unknown.

    `groups` are tokens that are judged together, by the likeliest: a claim, or all that may hold the error.
    """

    read: ContextPass
    targets: np.ndarray
    groups: list[np.ndarray]


def examples_of(doc: Doc, passes: list[ContextPass]) -> list[Example]:
    fields, length = doc.record.fields, len(doc.text)
    against, lacking, asides = (
        mask_of(length, fields.get(name) or ()) for name in ("contradicted", "unsupported", "asides")
    )
    wrong = wrong_characters(doc.record)
    # Only generated answers mark their asides, but what is wrong is never one.
    aside = np.where(wrong > 0.5, 0.0, asides if "asides" in fields else np.nan)
    by_character = (wrong, np.where(against | lacking, against, np.nan), aside)
    examples = []
    for read in (read for read in passes if read.own.any()):
        ranges = read.ranges[read.own]
        targets = np.column_stack([pool_mean(each, ranges) for each in by_character]).astype(np.float32)
        claim_of = np.searchsorted([claim.start for claim in doc.claims], ranges[:, 1] - 1, side="right")
        group_of = np.where(np.isnan(targets[:, 0]), -1, claim_of)
        examples.append(
            Example(read, targets, [np.flatnonzero(group_of == each) for each in np.unique(group_of)])
        )
    return examples


def loss_of(example: Example, logits: torch.Tensor) -> torch.Tensor:
    """A long answer teaches more than a short one, but not in proportion."""
    logits = logits[torch.from_numpy(example.read.own).to(logits.device)]
    targets = torch.from_numpy(example.targets).to(logits.device)
    known = ~targets.isnan()
    each = cross_entropy(logits, targets.nan_to_num(), reduction="none") * known
    size = (len(targets) * _USUAL_TOKENS) ** 0.5
    loss = (each[:, 0].sum() + _ASIDE_WEIGHT * each[:, 2].sum()) / size
    loss += _TYPE_WEIGHT * each[:, 1].sum() / known[:, 1].sum().clamp(min=1)
    # A soft maximum, which lets the gradient find a claim's wrong word before that word leads.
    peaks = torch.stack(
        [(logits[group, 0].mul(2).softmax(0).detach() * logits[group, 0]).sum() for group in example.groups]
    )
    wanted = torch.stack([targets[group, 0].nan_to_num(1.0).max() for group in example.groups])
    return loss + _CLAIM_WEIGHT * cross_entropy(peaks, wanted, reduction="sum") / len(peaks) ** 0.5

"""A labelled record as passes with a target for each token, and the loss on them."""

from collections.abc import Sequence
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


def _weights(targets: np.ndarray) -> np.ndarray:
    """A long answer teaches more than a short one, but not in proportion."""
    known, size = ~np.isnan(targets), (len(targets) * _USUAL_TOKENS) ** 0.5
    return known * [1 / size, _TYPE_WEIGHT / max(known[:, 1].sum(), 1), _ASIDE_WEIGHT / size]


def loss_of(examples: Sequence[Example], logits: torch.Tensor) -> torch.Tensor:
    """The sum over `examples`. `logits` are for the tokens from `first` of each in turn."""

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(logits.device)

    logits = logits[tensor(np.flatnonzero(np.concatenate([each.read.own for each in examples])))]
    targets = np.concatenate([each.targets for each in examples])
    weights = np.concatenate([_weights(each.targets) for each in examples]).astype(np.float32)
    loss = cross_entropy(logits, tensor(np.nan_to_num(targets)), tensor(weights), reduction="sum")
    starts = np.cumsum([0, *(len(each.targets) for each in examples)])
    groups = [group + start for each, start in zip(examples, starts, strict=False) for group in each.groups]
    if not groups:
        return loss
    members = np.full((len(groups), max(map(len, groups))), -1)
    for row, group in zip(members, groups, strict=True):
        row[: len(group)] = group
    grouped = logits[:, 0].gather(0, tensor(members.ravel() % len(targets))).view(members.shape)
    # A soft maximum, which lets the gradient find a claim's wrong word before that word leads.
    shares = grouped.detach().mul(2).masked_fill(tensor(members < 0), -torch.inf).softmax(1)
    wanted = (np.nan_to_num(targets[members, 0], nan=1.0) * (members >= 0)).max(1)
    counts = np.array([len(each.groups) for each in examples for _ in each.groups], np.float32)
    return loss + cross_entropy(
        (shares * grouped).sum(1), tensor(wanted), tensor(_CLAIM_WEIGHT / counts**0.5), reduction="sum"
    )

"""Training from nothing, with a checkpoint after each epoch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from encoder.support.checkpoint import Weights, restore, save
from encoder.workings.batches import Batch, batch_of, groups_of, loss_of
from encoder.workings.examples import Example
from halluspan.console import note
from halluspan.workings.formula import KINDS, TAKING
from halluspan.workings.network import HEADS, LAYERS, Network
from halluspan.workings.problem import BUCKETS

_WIDTH, _KEY_WIDTH, _CLUE_WIDTH = 96, 64, 24
_RATE, _WEIGHT_DECAY, _WARMUP_STEPS, _DECAY = 2e-3, 0.4, 100, 0.75
_DROPPED, _DROPPED_CLUES = 0.05, 0.5


def _first_weights(batch: Batch) -> Weights:
    size = {name: each.shape[-1] for name, each in (batch.given | batch.along).items()}
    shapes = {name: (size[name], _WIDTH) for name in ("target", "features", "operands", "now")}
    shapes |= dict.fromkeys(("aim", "start", "whole", "taken", "alone.in"), (_WIDTH, _WIDTH))
    shapes |= dict.fromkeys(("keys", "query", "gate"), (_WIDTH, _KEY_WIDTH))
    shapes |= dict.fromkeys(("step", "state"), (_WIDTH, 2 * _WIDTH))
    shapes |= {"clues": (_CLUE_WIDTH, _WIDTH), "salience": (_WIDTH, 1), "taking": (_KEY_WIDTH, TAKING)}
    shapes |= {"wish": (_WIDTH, TAKING * size["ahead"]), "alone": (_WIDTH, KINDS - TAKING)}
    for name in ("target", "mentions", *range(LAYERS)):
        shapes |= {f"{name}.in": (_WIDTH, 2 * _WIDTH), f"{name}.out": (2 * _WIDTH, _WIDTH)}
    for layer in range(LAYERS):
        shapes |= {f"{layer}.attend": (_WIDTH, 3 * _WIDTH), f"{layer}.mixed": (_WIDTH, _WIDTH)}
        shapes[f"{layer}.ties"] = size["ties"], HEADS
    return {
        "buckets": 0.02 * torch.randn(BUCKETS, _CLUE_WIDTH),
        "kinds": 0.5 * torch.randn(KINDS + 1, _WIDTH),
        "history": 0.2 * torch.randn(size["past"], _KEY_WIDTH),
        **{name: 0.7 * torch.randn(shape) / shape[0] ** 0.5 for name, shape in shapes.items()},
        **{f"{name}.bias": torch.zeros(shape[1]) for name, shape in shapes.items()},
    }


def _dropout(x: torch.Tensor) -> torch.Tensor:
    """The same for all of an example's operands."""
    return x * (torch.rand(len(x), *[1] * (x.dim() - 2), x.shape[-1]) > _DROPPED) / (1 - _DROPPED)


def _with_all_clues(weights: Weights) -> Weights:
    return {name: each.detach() * (1 - _DROPPED_CLUES * (name == "clues")) for name, each in weights.items()}


def train(examples: Sequence[Example], held_out: Sequence[Example], epochs: int, checkpoint: Path) -> Weights:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    weights = _first_weights(batch_of(examples[:1], np.random.default_rng(0)))
    optimizer = torch.optim.AdamW(
        [each.requires_grad_() for each in weights.values()], weight_decay=_WEIGHT_DECAY, fused=True
    )
    losses, network = restore(checkpoint, weights, optimizer), Network(weights, torch, _dropout)
    for epoch in range(len(losses), epochs):
        torch.manual_seed(epoch)
        random = np.random.default_rng(epoch)
        groups = groups_of(examples, random)
        for step, group in enumerate(groups, epoch * len(groups)):
            batch, left = batch_of(group, random), 1 - step / (epochs * len(groups))
            batch.given["clues"] *= torch.rand(batch.given["clues"].shape) > _DROPPED_CLUES
            optimizer.zero_grad()
            loss_of(network, batch).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARMUP_STEPS, left / _DECAY, 1)
            optimizer.step()
        finished = Network(_with_all_clues(weights), torch)
        each = [loss_of(finished, batch_of(group, random)).item() for group in groups_of(held_out, random)]
        losses.append(float(np.mean(each)))
        save(checkpoint, weights, optimizer, {"losses": losses, "steps": epochs})
        note(f"epoch {epoch + 1}/{epochs}: held-out loss {losses[-1]:.2f}")
    return _with_all_clues(weights)

"""Training the adapter over a list of examples, with a checkpoint every few steps."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch

from encoder.settings import Precision
from encoder.support.batched import BatchedNetwork
from encoder.support.checkpoint import Weights, restore, save
from encoder.support.examples import Example, loss_of
from encoder.support.int8 import int8_linears
from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.network.session import thread_count
from halluspan.network.tuned import OUTPUTS, Adapter
from halluspan.network.tuned_torch import DENSE, PROJECTIONS
from halluspan.passes.context import HINTS, ContextPass

_HIDDEN = 128
_STEPS_PER_CHECKPOINT = {"cpu": 20, "cuda": 200}
# A GPU is kept busy only if attention takes several passes at once.
_PASSES_TOGETHER = {"cpu": 1, "cuda": 8}
_GROUPS_SORTED_TOGETHER = 128
_FP16_LOSS_SCALE = 256.0
# The length at which a pass's attention costs about as much as the rest of it.
_ATTENTION_PARITY = 900
# What starts from nothing must move faster than what the rate is for.
_RATE_FACTORS = {"up": 3.0, "hints": 6.0, "out": 4.0, "bias": 4.0}


@dataclass(frozen=True)
class Schedule:
    """The rate rises over `warmup_steps`, and falls to nothing over the last `decay` of the steps."""

    rate: float
    passes_per_step: int
    warmup_steps: int
    decay: float
    weight_decay: float
    dropout: float = 0

    def factor(self, step: int, steps: int) -> float:
        return min((step + 1) / (self.warmup_steps + 1), 1.0, (steps - step) / max(self.decay * steps, 1))


def first_weights(adapter: Adapter, rank: int, seed: int) -> Weights:
    random, stored = torch.Generator().manual_seed(seed), adapter.files.weights()
    width = adapter.files.config["hidden_size"]

    def drawn(rows: int, columns: int) -> torch.Tensor:
        return (2 * torch.rand(rows, columns, generator=random) - 1) / columns**0.5

    weights = {
        "hints": torch.zeros(len(HINTS), width),
        "head.hints": torch.zeros(len(HINTS), _HIDDEN),
        "head.hidden": drawn(_HIDDEN, width),
        "head.out": drawn(len(OUTPUTS), _HIDDEN),
        "head.bias": torch.tensor([-2.0, 0.0, -2.0]),
    }
    for layer in range(adapter.frozen_layers, adapter.layers):
        for name in (f"encoder.layer.{layer}.{part}" for part in (*PROJECTIONS, *DENSE)):
            rows, columns = stored(f"{name}.weight").shape
            weights |= {f"{name}.up": torch.zeros(rows, rank), f"{name}.down": drawn(rank, columns)}
    return weights


class Trainer:
    """A GPU takes a step's passes together. On a CPU each core takes a share of them."""

    def __init__(self, adapter: Adapter, precision: Precision) -> None:
        self._device = device = "cuda" if torch.cuda.is_available() else "cpu"
        self.precision = precision.value if precision is not Precision.auto else _best_precision(device)
        linears = int8_linears(adapter) if self.precision == "int8" else None
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.precision, torch.float32)
        self._network = BatchedNetwork(adapter, device, dtype, linears)
        self._threads = thread_count() if device == "cpu" else 1

    def logits(self, passes: Sequence[ContextPass], weights: Weights, dropout: float = 0) -> torch.Tensor:
        """For the tokens from `first` of each pass in turn."""
        own = {name: each.to(self._device) for name, each in weights.items()}
        return self._network.all_logits(passes, own, _PASSES_TOGETHER[self._device], dropout)

    def _gradients(
        self, examples: Sequence[Example], weights: Weights, dropout: float
    ) -> tuple[torch.Tensor, Sequence[torch.Tensor]]:
        loss = loss_of(examples, self.logits([each.read for each in examples], weights, dropout))
        return loss.detach(), torch.autograd.grad(loss * self._scale, list(weights.values()))

    @property
    def _scale(self) -> float:
        return _FP16_LOSS_SCALE if self.precision == "fp16" else 1.0

    def train(
        self, start: Weights, examples: Sequence[Example], schedule: Schedule, checkpoint: Path
    ) -> Weights:
        weights = {name: each.to(self._device, copy=True).requires_grad_() for name, each in start.items()}
        factors = {name: _RATE_FACTORS.get(name.rpartition(".")[2], 1.0) for name in weights}
        groups = [
            {"params": [each for name, each in weights.items() if factors[name] == factor], "factor": factor}
            for factor in sorted(set(factors.values()))
        ]
        optimizer = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
        )
        losses = restore(checkpoint, weights, optimizer)
        size, steps = schedule.passes_per_step, math.ceil(len(examples) / schedule.passes_per_step)
        every = _STEPS_PER_CHECKPOINT[self._device]
        if (together := _PASSES_TOGETHER[self._device]) > 1:
            examples = in_groups_of_like_length(examples, together)
        of_share = partial(self._gradients, weights=weights, dropout=schedule.dropout)
        _use_one_core()
        with ThreadPoolExecutor(self._threads, initializer=_use_one_core) as pool:
            for step in range(len(losses), steps):
                batch = examples[step * size : (step + 1) * size]
                values, gradients = zip(*pool.map(of_share, _shares(batch, self._threads)), strict=True)
                for weight, (first, *others) in zip(
                    weights.values(), zip(*gradients, strict=True), strict=True
                ):
                    weight.grad = sum(others, first) / (size * self._scale)
                if not torch.nn.utils.clip_grad_norm_(weights.values(), 1.0).isfinite():
                    raise HalluspanError(
                        f"the loss or its gradient is not finite at step {step + 1}; try --precision fp32"
                    )
                for group in optimizer.param_groups:
                    group["lr"] = schedule.rate * group["factor"] * schedule.factor(step, steps)
                optimizer.step()
                losses.append(float(sum(values)) / len(batch))
                if len(losses) % every == 0 or len(losses) == steps:
                    save(checkpoint, weights, optimizer, {"losses": losses, "steps": steps})
                    note(f"step {len(losses)}/{steps}: loss {np.mean(losses[-every:]):.3f}")
        return {name: each.detach().cpu() for name, each in weights.items()}


def in_groups_of_like_length(examples: Sequence[Example], size: int) -> list[Example]:
    """So that little is padding. No example moves far, and groups of all lengths stay mixed."""
    ordered, span, random = [], size * _GROUPS_SORTED_TOGETHER, Random(0)
    for start in range(0, len(examples), span):
        near = sorted(examples[start : start + span], key=lambda each: -len(each.read.ids))
        groups = [near[at : at + size] for at in range(0, len(near), size)]
        random.shuffle(groups)
        ordered += [each for group in sorted(groups, key=len, reverse=True) for each in group]
    return ordered


def _shares(batch: Sequence[Example], cores: int) -> list[list[Example]]:
    """Of like cost, so that the cores finish together."""
    if cores == 1:
        return [list(batch)]

    def cost(examples: Sequence[Example]) -> int:
        return sum(len(each.read.ids) * (len(each.read.ids) + _ATTENTION_PARITY) for each in examples)

    shares: list[list[Example]] = [[] for _ in range(min(cores, len(batch)))]
    for example in sorted(batch, key=lambda each: -len(each.read.ids)):
        min(shares, key=cost).append(example)
    return shares


def _use_one_core() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def _best_precision(device: str) -> str:
    if device == "cuda":
        # mDeBERTa is reported to overflow when trained in fp16.
        return "bf16" if torch.cuda.is_bf16_supported() else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "int8"

"""The training loop: AdamW with warm-up, accumulation, early stopping and resume, on accelerate."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from encoder.checkpoint import Progress
from encoder.classifier import TokenClassifier
from encoder.examples import Example
from encoder.settings import Precision, Settings
from halluspan.console import note, progress
from halluspan.errors import HalluspanError

# Examples and their token probabilities, to named figures.
Measure = Callable[[Sequence[Example], Sequence[np.ndarray]], dict[str, float]]
_STEPS_SORTED_TOGETHER = 20


def start_accelerator(precision: Precision) -> Accelerator:
    on_cuda = torch.cuda.is_available()
    if precision is Precision.fp16 and not on_cuda:
        raise HalluspanError("fp16 needs a CUDA GPU; leave --precision out to get the fastest safe one")
    if precision is Precision.auto:
        # Without hardware for it, bf16 is emulated and slower than fp32.
        on_cpu = Precision.bf16 if torch.cpu._is_avx512_bf16_supported() else Precision.fp32
        precision = Precision.fp16 if on_cuda else on_cpu
    accelerator = Accelerator(
        cpu=not on_cuda,
        mixed_precision="no" if precision is Precision.fp32 else precision.value,
        # A batch need not hold an example of every output.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )
    if accelerator.is_main_process:
        note(f"Training on {accelerator.device.type} in {precision}; processes: {accelerator.num_processes}")
    return accelerator


def _summed_loss(batch: Sequence[Example], logits: Sequence[torch.Tensor]) -> torch.Tensor:
    """Over every token, and over each example's likeliest token against whether any is wrong."""
    joined = torch.cat([*logits, torch.stack([each.max() for each in logits])])
    targets = np.concatenate([*(e.targets for e in batch), [e.targets.max() > 0.5 for e in batch]])
    weights = np.concatenate([*(e.weights for e in batch), [e.sentence_weight for e in batch]])
    return torch.nn.functional.binary_cross_entropy_with_logits(
        joined, joined.new_tensor(targets), joined.new_tensor(weights), reduction="sum"
    )


def _total_weight(examples: Sequence[Example]) -> float:
    return float(sum(example.weights.sum() for example in examples)) or 1.0


def _steps(examples: Sequence[Example], size: int, seed: int) -> list[list[Example]]:
    """The examples of each optimiser step, in random order; of like length, if they need padding."""
    random = np.random.default_rng(seed)
    order = [examples[at] for at in random.permutation(len(examples))]
    for start in range(0, 0 if order[0].reading else len(order), size * _STEPS_SORTED_TOGETHER):
        part = slice(start, start + size * _STEPS_SORTED_TOGETHER)
        order[part] = sorted(order[part], key=lambda example: len(example.read.ids))
    return [order[start : start + size] for start in random.permutation(range(0, len(order), size))]


def _weight_decay(name: str, weight: torch.Tensor, settings: Settings) -> float:
    """None for biases and norms; a third for the fact head, whose labels are many and clean."""
    return 0.0 if weight.ndim <= 1 else settings.weight_decay / (3 if name.startswith("heads.fact.") else 1)


@dataclass
class Trainer:
    accelerator: Accelerator
    classifier: TokenClassifier
    settings: Settings
    measure: Measure

    def fit(
        self, train: Sequence[Example], dev: Sequence[Example], checkpoint: Path, title: str
    ) -> list[dict[str, float]]:
        """Leave the classifier at its best epoch, and return each epoch's figures."""
        accelerator, settings = self.accelerator, self.settings
        weights = self.classifier.to(accelerator.device).trained()
        groups = [
            {"params": [w], "weight_decay": _weight_decay(name, w, settings)} for name, w in weights.items()
        ]
        adam = torch.optim.AdamW(groups, settings.learning_rate, fused=True)
        model, optimizer = accelerator.prepare(self.classifier, adam)
        done = Progress.restore(checkpoint, weights, adam, accelerator.scaler)
        while len(done.history) < settings.epochs and done.epochs_since_best < settings.patience:
            epoch = len(done.history)
            figures = {"loss": self._train_epoch(model, optimizer, train, epoch), **self.evaluate(dev)}
            if not np.isfinite([figures["loss"], figures["dev_loss"]]).all():
                raise HalluspanError(
                    f"{title}: the loss is not finite in epoch {epoch + 1}; try --precision fp32"
                )
            done.history.append(figures)
            if not done.epochs_since_best:
                done.best = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
            if accelerator.is_main_process:
                done.save(checkpoint, weights, adam, accelerator.scaler)
                note(f"{title}, epoch {epoch + 1}: " + "  ".join(f"{k} {v:.3f}" for k, v in figures.items()))
        self.classifier.load_state_dict(done.best, strict=False)
        accelerator.free_memory()
        return done.history

    def _train_epoch(self, model: Any, optimizer: Any, examples: Sequence[Example], epoch: int) -> float:
        accelerator, settings = self.accelerator, self.settings
        # Seeded by the epoch, so that a resumed run draws what an unbroken one would.
        seed = settings.seed * 1000 + epoch
        torch.manual_seed(seed)
        steps = _steps(examples, settings.batch_size * settings.accumulation, seed)
        model.train()
        summed = torch.zeros((), device=accelerator.device)
        for number, step in enumerate(progress(steps, f"Epoch {epoch + 1}"), epoch * len(steps)):
            share = min(
                (number + 1) / max(settings.warmup_steps, 1), 1 - number / (settings.epochs * len(steps))
            )
            for group in optimizer.param_groups:
                group["lr"] = settings.learning_rate * share
            summed += self._backward(model, step)
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        return accelerator.reduce(summed, "sum").item() / _total_weight(examples)

    def _backward(self, model: Any, step: Sequence[Example]) -> torch.Tensor:
        """Gradients of the step's mean loss, however it is divided among batches and processes."""
        accelerator, size = self.accelerator, self.settings.batch_size
        summed = torch.zeros((), device=accelerator.device)
        for start in range(0, len(step), size):
            own = step[start : start + size][accelerator.process_index :: accelerator.num_processes]
            with accelerator.no_sync(model) if start + size < len(step) else nullcontext():
                # A process without a share must still take part.
                loss = _summed_loss(own or step[:1], model(own or step[:1])) * bool(own)
                accelerator.backward(loss * accelerator.num_processes / _total_weight(step))
            summed += loss.detach()
        return summed

    @torch.no_grad()
    def evaluate(self, examples: Sequence[Example]) -> dict[str, float]:
        self.classifier.eval()
        examples = sorted(examples, key=lambda example: len(example.read.ids))
        size = self.settings.batch_size
        logits = [
            each for at in range(0, len(examples), size) for each in self.classifier(examples[at : at + size])
        ]
        loss = _summed_loss(examples, logits).item() / _total_weight(examples)
        return {"dev_loss": loss, **self.measure(examples, [each.sigmoid().cpu().numpy() for each in logits])}

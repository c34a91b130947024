"""The one training loop of the paper's three models."""

import math
import warnings
from dataclasses import asdict, astuple
from pathlib import Path

import torch
from torch import Tensor
from torch.optim.lr_scheduler import CosineAnnealingLR, LRScheduler, OneCycleLR

from halluspan.console import note, progress
from halluspan.summaries.checkpoint import TrainingState
from halluspan.summaries.examples import Example, label_numbers
from halluspan.summaries.folder import digest
from halluspan.summaries.neural import NeuralModel
from halluspan.summaries.recipes import Recipe
from halluspan.summaries.scores import History, class_weights, score
from halluspan.summaries.tokens import SEPARATOR, build_vocabulary, tokenise

_WEIGHT_DECAY = 0.01
_MAX_GRADIENT_NORM = 1.0
_WARM_UP_SHARE = 0.1


def focal_loss(logits: Tensor, truth: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """The class-weighted mean of cross-entropy, with rows that are already right scaled down."""
    surprise = torch.nn.functional.cross_entropy(logits.float(), truth, reduction="none")
    return (weights[truth] * (-torch.expm1(-surprise)) ** gamma * surprise).sum() / weights[truth].sum()


def _precision(recipe: Recipe, device: torch.device) -> torch.dtype:
    if recipe.mixed_precision and device.type == "cuda":
        return torch.float16
    # A CPU without bfloat16 instructions emulates them, many times slower than float32.
    if recipe.mixed_precision and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def _schedule(optimiser: torch.optim.Optimizer, recipe: Recipe, steps: int, done: int) -> LRScheduler:
    if recipe.schedule == "cosine":
        schedule = CosineAnnealingLR(optimiser, steps)
    else:
        # OneCycleLR divides by zero when its warm-up is one step long.
        steps = max(steps, 4)
        warm_up = max(_WARM_UP_SHARE, 2 / steps)
        schedule = OneCycleLR(optimiser, recipe.learning_rate, steps, pct_start=warm_up, cycle_momentum=False)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # These steps were taken before.
        for _ in range(done):
            schedule.step()
    return schedule


def _best_epoch(history: History, recipe: Recipe) -> int:
    ranks = [(-epoch["dev_f1"] if recipe.keep_best == "f1" else 0, epoch["dev_loss"]) for epoch in history]
    return ranks.index(min(ranks)) + 1 if history else 0


def _note_cuts(sequences: list[list[str]], max_tokens: int) -> None:
    if cut := sum(len(tokens) > max_tokens for tokens in sequences):
        in_summary = sum(tokens.index(SEPARATOR) > max_tokens for tokens in sequences)
        note(
            f"warning: {cut} of {len(sequences)} rows are cut to {max_tokens} tokens, {in_summary} of them "
            "inside the summary; --max-tokens raises the cap"
        )


class _Trainer:
    def __init__(self, recipe: Recipe, train: list[Example], dev: list[Example], seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        self.train, self.dev = ([tokenise(each, recipe) for each in split] for split in (train, dev))
        torch.manual_seed(seed)
        self.model = NeuralModel(
            recipe, build_vocabulary(tokens[: recipe.max_tokens] for tokens in self.train)
        )
        device, network = self.model.device, self.model.network
        self.truth, self.dev_truth = (torch.tensor(label_numbers(s), device=device) for s in (train, dev))
        self.weights = torch.tensor(class_weights(label_numbers(train)), dtype=torch.float32, device=device)
        self.precision = _precision(recipe, device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)
        optimiser = torch.optim.AdamW(
            network.parameters(), recipe.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
        )
        run = digest([asdict(recipe), seed, *([astuple(each)[1:] for each in s] for s in (train, dev))])
        self.state = TrainingState(run, network, optimiser)

    def _step(self, rows: Tensor) -> float:
        recipe, network, optimiser = self.recipe, self.model.network, self.state.optimiser
        total = 0.0
        for part in rows.split(recipe.batch_size):
            with torch.autocast(self.model.device.type, self.precision, self.precision != torch.float32):
                logits = network(self.model.batch([self.train[row] for row in part]))
            # Weighted by its share, so that accumulation equals one larger batch.
            share = self.weights[self.truth[part]].sum() / self.weights[self.truth[rows]].sum()
            loss = share * focal_loss(logits, self.truth[part], self.weights, recipe.focal_gamma)
            self.scaler.scale(loss).backward()
            total += loss.item()
        self.scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        self.scaler.step(optimiser)
        self.scaler.update()
        optimiser.zero_grad()
        return total

    def _epoch(self, number: int, schedule: LRScheduler) -> dict[str, float]:
        # A seed per epoch lets a resumed run draw the same order and dropout.
        torch.manual_seed(self.seed * 10_000 + number)
        self.model.network.train()
        losses = []
        steps = torch.randperm(len(self.train)).split(self.recipe.batch_size * self.recipe.accumulation)
        for rows in progress(steps, f"epoch {number}"):
            losses.append(self._step(rows))
            schedule.step()
        logits = self.model.logits(self.dev)
        return {
            "train_loss": sum(losses) / len(losses),
            "dev_loss": focal_loss(logits, self.dev_truth, self.weights, self.recipe.focal_gamma).item(),
            "dev_f1": score(self.dev_truth.cpu().numpy(), logits.argmax(1).cpu().numpy())["f1"],
        }

    def run(self, checkpoint: Path) -> None:
        recipe, state = self.recipe, self.state
        note(
            f"Training {recipe.arch} on {self.model.device} in {str(self.precision).removeprefix('torch.')}."
        )
        _note_cuts(self.train + self.dev, recipe.max_tokens)
        state.resume(checkpoint)
        per_epoch = math.ceil(len(self.train) / (recipe.batch_size * recipe.accumulation))
        schedule = _schedule(
            state.optimiser, recipe, per_epoch * recipe.epochs, per_epoch * len(state.history)
        )
        for number in range(len(state.history) + 1, recipe.epochs + 1):
            if number - _best_epoch(state.history, recipe) > recipe.patience:
                note(f"Stopping early: no better on dev for {recipe.patience} epochs.")
                break
            state.history.append(epoch := self._epoch(number, schedule))
            if _best_epoch(state.history, recipe) == number:
                state.best_weights = {
                    name: value.clone() for name, value in state.network.state_dict().items()
                }
            state.save(checkpoint)
            note(f"epoch {number}: " + ", ".join(f"{name} {value:.3f}" for name, value in epoch.items()))
        note(f"Keeping epoch {_best_epoch(state.history, recipe)}.")
        state.network.load_state_dict(state.best_weights)


def fit_network(
    recipe: Recipe, train: list[Example], dev: list[Example], seed: int, checkpoint: Path
) -> tuple[NeuralModel, History]:
    """Train from `checkpoint` if it holds this run, and return the epoch that did best on `dev`."""
    trainer = _Trainer(recipe, train, dev, seed)
    trainer.run(checkpoint)
    return trainer.model, trainer.state.history

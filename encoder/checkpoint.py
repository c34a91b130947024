"""A training run's state after a whole epoch, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from halluspan.storage import atomic_file, check_stamp, stamp

Weights = dict[str, torch.Tensor]
_KIND, _VERSION = "encoder-checkpoint", 1


@dataclass
class Progress:
    """One entry of `history` per finished epoch; `best` holds the weights after the lowest dev loss."""

    history: list[dict[str, float]] = field(default_factory=list)
    best: Weights = field(default_factory=dict)

    @property
    def epochs_since_best(self) -> int:
        losses = [epoch["dev_loss"] for epoch in self.history]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0

    def save(self, path: Path, weights: Weights, optimizer: Any, scaler: Any) -> None:
        tensors = {f"now/{name}": weight.detach() for name, weight in weights.items()}
        tensors |= {f"best/{name}": weight for name, weight in self.best.items()}
        for name, weight in weights.items():
            tensors |= {f"{key}/{name}": value for key, value in optimizer.state.get(weight, {}).items()}
        notes = stamp(_KIND, _VERSION) | {"history": self.history, "scaler": scaler and scaler.state_dict()}
        with atomic_file(path) as scratch:
            save_file(tensors, scratch, {"notes": json.dumps(notes)})

    @classmethod
    def restore(cls, path: Path, weights: Weights, optimizer: Any, scaler: Any) -> Self:
        if not path.exists():
            return cls()
        with safe_open(path, "pt") as file:
            notes = json.loads(file.metadata()["notes"])
        check_stamp(notes, _KIND, _VERSION, path)
        progress = cls(notes["history"])
        for stored_name, value in load_file(path).items():
            key, name = stored_name.split("/")
            if key == "now":
                weights[name].data.copy_(value)
            elif key == "best":
                progress.best[name] = value.clone()
            else:
                optimizer.state[weights[name]][key] = value.to(weights[name].device, copy=True)
        if scaler:
            scaler.load_state_dict(notes["scaler"])
        return progress

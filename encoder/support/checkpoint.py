"""Weights, their optimiser's state and the losses so far, in one file."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from halluspan.storage import atomic_file, check_stamp, stamp

Weights = dict[str, torch.Tensor]
_KIND, _VERSION = "adapter-checkpoint", 1


def save(path: Path, weights: Weights, optimizer: torch.optim.Optimizer, notes: dict[str, Any]) -> None:
    tensors = {f"now/{name}": weight.detach() for name, weight in weights.items()}
    tensors |= {
        f"{key}/{name}": value
        for name, each in weights.items()
        for key, value in optimizer.state[each].items()
    }
    with atomic_file(path) as scratch:
        save_file(tensors, scratch, {"notes": json.dumps(stamp(_KIND, _VERSION) | notes)})


def _notes(path: Path) -> dict[str, Any]:
    with safe_open(path, "pt") as file:
        notes = json.loads(file.metadata()["notes"])
    check_stamp(notes, _KIND, _VERSION, path)
    return notes


def finished_weights(path: Path) -> Weights | None:
    if not path.exists() or len((notes := _notes(path))["losses"]) < notes["steps"]:
        return None
    return {name.removeprefix("now/"): each for name, each in load_file(path).items() if "now/" in name}


def restore(path: Path, weights: Weights, optimizer: torch.optim.Optimizer) -> list[float]:
    if not path.exists():
        return []
    for stored_name, value in load_file(path).items():
        key, name = stored_name.split("/")
        if key == "now":
            weights[name].data.copy_(value)
        else:
            optimizer.state[weights[name]][key] = value.to(weights[name].device, copy=True)
    return _notes(path)["losses"]

"""A network's training so far, in one safetensors file."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.storage import atomic_file, check_stamp, stamp
from halluspan.summaries.scores import History

_KIND, _VERSION = "summary-checkpoint", 1


@dataclass
class TrainingState:
    """`run` is a digest of the data and settings: only the same run may resume."""

    run: str
    network: torch.nn.Module
    optimiser: torch.optim.Optimizer
    history: History = field(default_factory=list)
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        groups = {"network": self.network.state_dict(), "best": self.best_weights}
        groups |= {str(number): moments for number, moments in self.optimiser.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": value.cpu() for group in groups for name, value in groups[group].items()
        }
        header = {**stamp(_KIND, _VERSION), "run": self.run, "history": self.history}
        with atomic_file(path) as scratch:
            save_file(tensors, scratch, {"halluspan": json.dumps(header)})

    def resume(self, path: Path) -> None:
        if not path.exists():
            return
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        try:
            with safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {}).get("halluspan", "null"))
                check_stamp(header, _KIND, _VERSION, path)
                if header["run"] != self.run:
                    note(f"{path} is from other data or settings; starting afresh.")
                    return
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/")
                    groups[group][name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise HalluspanError(f"{path}: damaged ({error}); delete it to start afresh") from error
        self.history, self.best_weights = header["history"], groups.pop("best")
        self.network.load_state_dict(groups.pop("network"))
        moments = {int(number): each for number, each in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        note(f"Resuming after epoch {len(self.history)}.")

"""The token classifier's head, in numpy: for each output, small networks whose probabilities are averaged."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file
from scipy.special import expit

from halluspan.errors import HalluspanError


class Head:
    """For each output it knows, `weights` holds four arrays, each with a first axis over the members:

    OUTPUT.hidden_weight (hidden × states), .hidden_bias (hidden), .out_weight (hidden) and .out_bias.
    """

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in weights.items()}
        self.outputs = {name.partition(".")[0] for name in weights}

    @classmethod
    def load(cls, path: Path) -> "Head":
        try:
            return cls(load_file(path))
        except (OSError, SafetensorError) as error:
            raise HalluspanError(f"{path}: cannot read the encoder's head: {error}") from error

    def members(self) -> list["Head"]:
        count = len(next(iter(self._weights.values())))
        return [Head({name: each[[at]] for name, each in self._weights.items()}) for at in range(count)]

    def probabilities(self, output: str, states: np.ndarray) -> np.ndarray:
        weight, bias, out_weight, out_bias = (
            self._weights[f"{output}.{name}"]
            for name in ("hidden_weight", "hidden_bias", "out_weight", "out_bias")
        )
        hidden = states.astype(np.float32) @ weight.reshape(bias.size, -1).T
        hidden = np.maximum(hidden.reshape(len(states), *bias.shape) + bias, 0)
        return expit((hidden * out_weight).sum(2) + out_bias).mean(1)

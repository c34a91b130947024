"""The backbone's fixed linear layers in int8, forward and back, for a CPU without bf16 instructions.

It is faster than float32, and training sees the rounding that detection will.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from onnxruntime import InferenceSession

from halluspan.network.deberta_graph import Graph
from halluspan.network.session import session_options
from halluspan.network.tuned import Adapter
from halluspan.network.tuned_torch import Linear, LinearMaker


class _Fixed(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: torch.Tensor, forward: Linear, backward: Callable[[], Linear]
    ) -> torch.Tensor:
        context.backward_linear = backward
        return forward(x)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.backward_linear()(gradient), None, None


def int8_linears(adapter: Adapter) -> LinearMaker:
    config, stored = adapter.files.config, adapter.files.weights()

    def product(weight: np.ndarray, bias: np.ndarray) -> Linear:
        graph = Graph(config, stored, exact=False)
        result = graph.linear("x", weight, bias)
        session = InferenceSession(
            graph.serialised(["x"], [], [result], positions=False),
            session_options(1),
            ["CPUExecutionProvider"],
        )
        return lambda x: torch.from_numpy(session.run(None, {"x": x.detach().contiguous().numpy()})[0])

    def make(weight: np.ndarray, bias: np.ndarray) -> Linear:
        forward = product(weight, bias)
        backward = cache(
            lambda: product(np.ascontiguousarray(weight.T), np.zeros(weight.shape[1], np.float32))
        )
        return lambda x: _Fixed.apply(x, forward, backward)

    return make

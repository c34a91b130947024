"""DeBERTa-v3 as an ONNX graph, built straight from its weights, so that detection needs no torch.

It departs from the plain computation in two ways. The projections of the relative positions, which are
constant, are worked out once. Linear layers run in int8. DeBERTa's few huge activations would ruin that, so
each token has its own scale, and activations and weights get the same rotation, which spreads the outliers.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from halluspan.network.deberta import BLOCK

_ROTATION = hadamard(BLOCK, np.float32) / np.float32(BLOCK**0.5)
# With more, a CPU without VNNI overflows as it adds two products in 16 bits.
_WEIGHT_STEPS = 64
_CONTRIB = "com.microsoft"

Weights = Callable[[str], np.ndarray]
Rows = tuple[str | np.ndarray, str | np.ndarray]
Changes = Callable[[str], np.ndarray | float]


def build_graph(
    config: Mapping[str, Any], weights: Weights, layers: Sequence[int], summary: bool, exact: bool
) -> bytes:
    """Word embeddings and `position_inputs` in, the hidden states after each of `layers` out.

    With `summary`, one more output starts with the first token's final state, for a classifier.
    """
    graph = Graph(config, weights, exact)
    states = [graph.norm("embeddings", "embeddings.LayerNorm")]
    depth = config["num_hidden_layers"] if summary else max(layers)
    for layer in range(depth):
        first_only = layer + 1 == depth and depth not in layers
        states.append(graph.layer(states[-1], layer, (ints(0), ints(1)) if first_only else None))
    results = [states[layer] for layer in layers] + [graph.op("Identity", states[-1])] * summary
    return graph.serialised(["embeddings"], [], results)


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class Graph:
    """`changes` are added to the linear layers that they name, but not to the positions' projections."""

    def __init__(
        self, config: Mapping[str, Any], weights: Weights, exact: bool, changes: Changes = lambda name: 0.0
    ) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.attention: dict[tuple[int, int], str] = {}
        self._weights, self._exact, self._changes = weights, exact, changes
        self._head_size = config["hidden_size"] // config["num_attention_heads"]
        self.query_scale = np.float32((3 * self._head_size) ** -0.5)
        self._epsilon = config["layer_norm_eps"]
        table = weights("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        scale, shift = self._pair("encoder.LayerNorm")
        self._positions = table * scale + shift

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights(f"{name}.weight"), self._weights(f"{name}.bias")

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = []
        for given in inputs:
            if isinstance(given, np.ndarray):
                self.constants.append(numpy_helper.from_array(given, f"constant{len(self.constants)}"))
            names.append(given if isinstance(given, str) else self.constants[-1].name)
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self._pair(name), epsilon=self._epsilon)

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if self._exact:
            return self.op("Gemm", x, weight, bias, transB=1)
        blocks = self.op("Reshape", x, ints(-1, BLOCK))
        x = self.op("Reshape", self.op("MatMul", blocks, _ROTATION), ints(-1, weight.shape[1]))
        weight = (weight.reshape(-1, BLOCK) @ _ROTATION).reshape(weight.shape)
        scales = np.maximum(abs(weight).max(1), 1e-12) / _WEIGHT_STEPS
        steps = np.rint(weight.T / scales).astype(np.int8)
        peaks = self.op("Max", self.op("ReduceMax", self.op("Abs", x), ints(1)), np.array(1e-12, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), steps, scales, domain=_CONTRIB)
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def _position_scores(self, query: str, key: str, tables: Sequence[np.ndarray], pairs: str) -> str:
        """Far tokens share rows of the tables, so it is cheapest to score each row once and look pairs up."""
        as_query, as_key = (self.op("Slice", table, "first_row", "end_row") for table in tables)
        by_query = self.op("GatherElements", self.op("Gemm", query, as_key, transB=1), pairs, axis=1)
        by_key = self.op("GatherElements", self.op("Gemm", as_query, key, transB=1), pairs, axis=0)
        return self.op("Add", by_query, by_key)

    def _changed(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        weight, bias = self._pair(name)
        return weight + self._changes(name), bias

    def position_tables(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """Each relative position as a query, already scaled, and as a key."""
        name = f"encoder.layer.{layer}.attention.self"
        to_query, to_key = (self._pair(f"{name}.{part}_proj") for part in ("query", "key"))
        to_query = (to_query[0] * self.query_scale, to_query[1] * self.query_scale)
        return self._positions @ to_query[0].T + to_query[1], self._positions @ to_key[0].T + to_key[1]

    def _attention(self, x: str, layer: int, rows: Rows | None) -> str:
        name = f"encoder.layer.{layer}.attention.self"
        to_query, to_key, to_value = (
            self._changed(f"{name}.{part}_proj") for part in ("query", "key", "value")
        )
        to_query = (to_query[0] * self.query_scale, to_query[1] * self.query_scale)
        together = self.linear(x, *map(np.concatenate, zip(to_query, to_key, to_value, strict=True)))
        tables = self.position_tables(layer)
        pairs = self.op("Slice", "pair_rows", *rows) if rows else "pair_rows"
        width, mixed = len(to_query[0]), list[str]()
        # Head by head, so that the scores stay in the CPU's cache.
        for start in range(0, width, self._head_size):
            head = slice(start, start + self._head_size)
            query, key, value = (
                self.op("Slice", together, ints(at + head.start), ints(at + head.stop), ints(1))
                for at in (0, width, 2 * width)
            )
            query = self.op("Slice", query, *rows) if rows else query
            relative = self._position_scores(query, key, [table[:, head] for table in tables], pairs)
            scores = self.op("Gemm", query, key, relative, transB=1)
            self.attention[layer, len(mixed)] = shares = self.op("Softmax", scores)
            mixed.append(self.op("MatMul", shares, value))
        return self.op("Concat", *mixed, axis=1)

    def _residual(self, x: str, update: str, name: str) -> str:
        added = self.op("Add", self.linear(update, *self._changed(f"{name}.dense")), x)
        return self.norm(added, f"{name}.LayerNorm")

    def layer(self, x: str, layer: int, rows: Rows | None = None) -> str:
        """With `rows`, only the tokens from one to the other are finished."""
        name, mixed = f"encoder.layer.{layer}", self._attention(x, layer, rows)
        x = self._residual(self.op("Slice", x, *rows) if rows else x, mixed, f"{name}.attention.output")
        inner = self.op("Gelu", self.linear(x, *self._changed(f"{name}.intermediate.dense")), domain=_CONTRIB)
        return self._residual(x, inner, f"{name}.output")

    def serialised(
        self, matrices: Sequence[str], integers: Sequence[str], outputs: Sequence[str], positions: bool = True
    ) -> bytes:
        value = helper.make_tensor_value_info
        inputs = [value(name, TensorProto.FLOAT, ["tokens", None]) for name in matrices]
        inputs += [value(name, TensorProto.INT64, [None]) for name in integers]
        if positions:
            inputs += [value(name, TensorProto.INT64, [None]) for name in ("first_row", "end_row")]
            inputs.append(value("pair_rows", TensorProto.INT32, ["tokens", "tokens"]))
        results = [value(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_model(
            helper.make_graph(self.nodes, "deberta", inputs, results, self.constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=9,
        ).SerializeToString()

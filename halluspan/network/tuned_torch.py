"""The tuned token classifier in torch, for CUDA: DeBERTa-v3's layers with low-rank changes.

It reads one pass at a time, so there is no padding, and the last layer finishes only the answer's tokens.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from halluspan.network.deberta import position_rows
from halluspan.network.deberta_graph import Graph
from halluspan.network.tuned import Adapter, Outputs
from halluspan.passes.context import ContextPass

Tensors = Mapping[str, torch.Tensor]
Linear = Callable[[torch.Tensor], torch.Tensor]
Watcher = Callable[[int, int, torch.Tensor], None]
LinearMaker = Callable[[np.ndarray, np.ndarray], Linear]
PROJECTIONS = tuple(f"attention.self.{part}_proj" for part in ("query", "key", "value"))
DENSE = ("attention.output.dense", "intermediate.dense", "output.dense")


class Network:
    """The backbone's fixed weights. Ours are given with each call, named as in the adapter's file."""

    def __init__(self, adapter: Adapter, device: str, make_linear: LinearMaker | None = None) -> None:
        self.device, self._adapter, self._config = device, adapter, adapter.files.config
        self._stored = stored = adapter.files.weights()
        graph = Graph(self._config, stored, True)
        self._query_scale, self._heads = float(graph.query_scale), self._config["num_attention_heads"]
        self._linears: dict[tuple[str, ...], Linear] = {}
        self._norms = {"embeddings": self._norm("embeddings")}
        self._tables = []
        for layer in range(adapter.layers):
            name = f"encoder.layer.{layer}"
            for parts in (PROJECTIONS, *((part,) for part in DENSE)):
                names = tuple(f"{name}.{part}" for part in parts)
                pair = (
                    np.concatenate([stored(f"{each}.{kind}") for each in names])
                    for kind in ("weight", "bias")
                )
                self._linears[names] = (make_linear or self._plain_linear)(*pair)
            self._norms |= {each: self._norm(each) for each in (f"{name}.attention.output", f"{name}.output")}
            self._tables.append(
                [self._by_head(self._tensor(table)) for table in graph.position_tables(layer)]
            )

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)

    def _plain_linear(self, weight: np.ndarray, bias: np.ndarray) -> Linear:
        fixed = self._tensor(weight), self._tensor(bias)
        return lambda x: functional.linear(x, *fixed)

    def _norm(self, name: str) -> Linear:
        scale, shift = (self._tensor(self._stored(f"{name}.LayerNorm.{kind}")) for kind in ("weight", "bias"))
        return lambda x: functional.layer_norm(
            x.float(), scale.shape, scale, shift, self._config["layer_norm_eps"]
        )

    def _by_head(self, x: torch.Tensor) -> Sequence[torch.Tensor]:
        return x.view(len(x), self._heads, -1).transpose(0, 1).contiguous().unbind()

    def _linear(self, x: torch.Tensor, own: Tensors, *names: str) -> Sequence[torch.Tensor]:
        results = self._linears[names](x)
        return [
            torch.addmm(result, x @ own[f"{name}.down"].T, own[f"{name}.up"].T)
            if f"{name}.up" in own
            else result
            for name, result in zip(
                names, results.chunk(len(names), 1) if names[1:] else [results], strict=True
            )
        ]

    def _attention(
        self, x: torch.Tensor, own: Tensors, layer: int, rows: np.ndarray, first: int, watch: Watcher
    ) -> torch.Tensor:
        queries, keys, values = self._linear(
            x, own, *(f"encoder.layer.{layer}.{part}" for part in PROJECTIONS)
        )
        used = slice(int(rows.min()), int(rows.max()) + 1)
        by_query, by_key = (
            self._tensor(np.ascontiguousarray(each))
            for each in (rows[first:] - used.start, rows[first:].T - used.start)
        )
        heads = map(self._by_head, (queries[first:] * self._query_scale, keys, values))
        mixed: list[torch.Tensor] = []
        # Head by head, so that the scores stay in the CPU's cache.
        for query, key, value, as_query, as_key in zip(*heads, *self._tables[layer], strict=True):
            relative = (query @ as_key[used].T).gather(1, by_query) + (key @ as_query[used].T).gather(
                1, by_key
            ).T
            watch(layer, len(mixed), shares := torch.addmm(relative, query, key.T).softmax(1))
            mixed.append(shares @ value)
        return torch.cat(mixed, 1)

    def logits(self, read: ContextPass, own: Tensors, watch: Watcher = lambda *_: None) -> torch.Tensor:
        """`watch` is given each layer's and head's attention."""
        length = len(read.ids)
        distances = np.arange(length)[None] - np.arange(length)[:, None] + length - 1
        rows = position_rows(self._config, length)[1][distances]
        hints = self._tensor(np.pad(read.hints, (read.first, 0)))
        x = self._norms["embeddings"](self._tensor(self._stored.embeddings(read.ids)))
        for layer in range(self._adapter.layers):
            name, first = f"encoder.layer.{layer}", read.first * (layer + 1 == self._adapter.layers)
            if layer == self._adapter.frozen_layers:
                x = x + functional.embedding(hints, own["hints"])
            mixed = self._attention(x, own, layer, rows, first, watch)
            [update] = self._linear(mixed, own, f"{name}.{DENSE[0]}")
            x = self._norms[f"{name}.attention.output"](x[first:] + update)
            [inner] = self._linear(x, own, f"{name}.{DENSE[1]}")
            [update] = self._linear(functional.gelu(inner), own, f"{name}.{DENSE[2]}")
            x = self._norms[f"{name}.output"](x + update)
        return self._head(x, hints[read.first :], own)

    def _head(self, x: torch.Tensor, hints: torch.Tensor, own: Tensors) -> torch.Tensor:
        hidden = torch.addmm(functional.embedding(hints, own["head.hints"]), x, own["head.hidden"].T)
        return functional.linear(hidden.relu(), own["head.out"], own["head.bias"]).float()


class TorchClassifier:
    def __init__(self, adapter: Adapter, device: str) -> None:
        self._network, self._looking = Network(adapter, device), adapter.looking
        self._own: dict[str, Any] = {
            name: torch.from_numpy(each).to(device) for name, each in adapter.weights().items()
        }

    def read(self, passes: Sequence[ContextPass]) -> list[Outputs]:
        with (
            torch.inference_mode(),
            torch.autocast("cuda", torch.float16, enabled=self._network.device == "cuda"),
        ):
            return list(map(self._of_one, passes))

    def _of_one(self, read: ContextPass) -> Outputs:
        looks = []

        def watch(layer: int, head: int, shares: torch.Tensor) -> None:
            if (layer, head) in self._looking:
                looks.append(shares[-len(read.hints) :].float())

        logits = self._network.logits(read, self._own, watch)
        return Outputs.of(read, logits.cpu().numpy(), torch.stack(looks).mean(0).cpu().numpy())

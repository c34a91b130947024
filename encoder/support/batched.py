"""The tuned network on several passes at once, for training."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from encoder.support.attention import Attention
from halluspan.network.deberta import position_rows
from halluspan.network.tuned import Adapter
from halluspan.network.tuned_torch import DENSE, PROJECTIONS, Linear, LinearMaker, Network, Tensors
from halluspan.passes.context import ContextPass

# A CPU compiles a product for each new shape, so lengths are rounded up.
_ALIGNMENT = 16
_HIDDEN_SCORE = -1e4


class _Group(NamedTuple):
    """Passes that are padded to one width."""

    passes: int
    width: int
    position_rows: list[torch.Tensor]
    padding: torch.Tensor


class BatchedNetwork(Network):
    """Computes what `Network` does, in `dtype`. The linear layers take all tokens together."""

    def __init__(
        self,
        adapter: Adapter,
        device: str,
        dtype: torch.dtype = torch.float32,
        make_linear: LinearMaker | None = None,
    ) -> None:
        self._dtype = dtype
        super().__init__(adapter, device, make_linear)

    def _plain_linear(self, weight: np.ndarray, bias: np.ndarray) -> Linear:
        fixed = [self._tensor(each).to(self._dtype) for each in (weight, bias)]
        return lambda x: functional.linear(x, *fixed)

    @cached_property
    def _positions(self) -> list[list[torch.Tensor]]:
        return [[torch.stack(list(heads)).to(self._dtype) for heads in layer] for layer in self._tables]

    @cached_property
    def _embeddings(self) -> torch.Tensor:
        return self._tensor(self._stored("embeddings.word_embeddings.weight"))

    def _embedded(self, ids: np.ndarray) -> torch.Tensor:
        """A GPU has room for the whole table, and would otherwise wait for its rows."""
        if self.device == "cpu":
            return self._tensor(self._stored.embeddings(ids))
        return self._embeddings[self._tensor(ids)]

    def _group(self, lengths: list[int]) -> _Group:
        width = -(-max(lengths) // _ALIGNMENT) * _ALIGNMENT
        padding = (np.arange(width) >= np.repeat(lengths, self._heads)[:, None]) * _HIDDEN_SCORE
        rows = [self._tensor(each) for each in position_rows(self._config, width)]
        return _Group(len(lengths), width, rows, self._tensor(padding).to(self._dtype))

    def _attended(self, parts: Sequence[torch.Tensor], group: _Group, layer: int) -> torch.Tensor:
        shape = group.passes, group.width, self._heads, -1
        tables = (
            table.index_select(1, rows).repeat(group.passes, 1, 1)
            for table, rows in zip(self._positions[layer], group.position_rows, strict=True)
        )
        heads = (each.view(shape).transpose(1, 2).contiguous().flatten(0, 1) for each in parts)
        mixed = Attention.apply(*heads, *tables, group.padding)
        return mixed.unflatten(0, (group.passes, -1)).transpose(1, 2).reshape(len(parts[0]), -1)

    def all_logits(
        self, passes: Sequence[ContextPass], own: Tensors, together: int = 1, dropout: float = 0
    ) -> torch.Tensor:
        """For the tokens from `first` of each pass in turn. Attention takes `together` passes at a time."""
        lengths = [len(read.ids) for read in passes]
        groups = [self._group(lengths[at : at + together]) for at in range(0, len(passes), together)]
        widths = [group.width for group in groups for _ in range(group.passes)]
        sizes = [group.width * group.passes for group in groups]
        inputs, answers = np.zeros((2, sum(widths)), np.int64), []
        for start, read in zip(np.cumsum([0, *widths]), passes, strict=False):
            inputs[:, start : start + len(read.ids)] = read.ids, np.pad(read.hints, (read.first, 0))
            answers.append(start + np.arange(read.first, len(read.ids)))
        hints, wanted = self._tensor(inputs[1]), self._tensor(np.concatenate(answers))
        changes = {name: each.to(self._dtype) for name, each in own.items() if name.startswith("encoder.")}

        def linear(x: torch.Tensor, layer: str, *parts: str) -> Sequence[torch.Tensor]:
            return self._linear(x.to(self._dtype), changes, *(f"{layer}.{part}" for part in parts))

        def update(x: torch.Tensor, layer: int, part: str) -> torch.Tensor:
            [result] = linear(x, f"encoder.layer.{layer}", part)
            return functional.dropout(result, dropout * (layer >= self._adapter.frozen_layers))

        x = self._norms["embeddings"](self._embedded(inputs[0]))
        for layer in range(self._adapter.layers):
            name = f"encoder.layer.{layer}"
            if layer == self._adapter.frozen_layers:
                x = x + functional.embedding(hints, own["hints"])
            query, key, value = linear(x, name, *PROJECTIONS)
            by_group = zip(
                *(each.split(sizes) for each in (query * self._query_scale, key, value)), strict=True
            )
            mixed = torch.cat([self._attended(*each, layer) for each in zip(by_group, groups, strict=True)])
            if layer + 1 == self._adapter.layers:
                x, mixed = x[wanted], mixed[wanted]
            x = self._norms[f"{name}.attention.output"](x + update(mixed, layer, DENSE[0]))
            inner = functional.gelu(linear(x, name, DENSE[1])[0])
            x = self._norms[f"{name}.output"](x + update(inner, layer, DENSE[2]))
        return self._head(x, hints[wanted], own)

"""The tuned network on many passes at once, for training on a GPU."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from halluspan.network.deberta import position_inputs
from halluspan.network.tuned_torch import DENSE, PROJECTIONS, Network, Tensors
from halluspan.passes.context import ContextPass

# The fused attention needs rows of such a length.
_ALIGNMENT = 16
_MOST_GROUPS = 4
_HIDDEN_SCORE = -1e4


def _groups(lengths: Sequence[int]) -> list[np.ndarray]:
    """Numbers of passes of like length, cut where that saves most padding."""
    groups = [np.argsort(lengths)]

    def savings(group: np.ndarray) -> np.ndarray:
        squares = np.square(np.take(lengths, group))
        return (squares[-1] - squares) * np.arange(1, len(group) + 1)

    while len(groups) < _MOST_GROUPS:
        at = int(np.argmax([savings(group).max() for group in groups]))
        if not (saved := savings(groups[at])).any():
            break
        groups[at : at + 1] = np.split(groups[at], [saved.argmax() + 1])
    return groups


def _skewed(scores: torch.Tensor) -> torch.Tensor:
    """From each token's score for every distance to its score for every token."""
    *outer, length, width = scores.shape
    return scores.as_strided((*outer, length, length), (*scores.stride()[:-2], width - 1, 1), length - 1)


class BatchedNetwork(Network):
    """Computes what `Network` does. The linear layers take all tokens together, and attention each group."""

    @cached_property
    def _fixed(self) -> dict[str, torch.Tensor]:
        layers = (f"encoder.layer.{layer}" for layer in range(self._adapter.layers))
        names = [
            f"{layer}.{part}.{kind}"
            for layer in layers
            for part in (*PROJECTIONS, *DENSE)
            for kind in ("weight", "bias")
        ]
        return {n: self._tensor(self._stored(n)) for n in (*names, "embeddings.word_embeddings.weight")}

    @cached_property
    def _positions(self) -> torch.Tensor:
        return torch.stack([torch.stack([torch.stack(list(h)) for h in each]) for each in self._tables])

    def _changed(self, x: torch.Tensor, own: Tensors, name: str) -> torch.Tensor:
        weight = self._fixed[f"{name}.weight"]
        if f"{name}.up" in own:
            weight = torch.addmm(weight, own[f"{name}.up"], own[f"{name}.down"])
        return functional.linear(x, weight, self._fixed[f"{name}.bias"])

    def _attended(
        self, parts: Sequence[torch.Tensor], padding: torch.Tensor, tables: Sequence[torch.Tensor]
    ) -> torch.Tensor:
        query, key, value = (
            each.view(len(padding), padding.shape[-1], self._heads, -1).transpose(1, 2) for each in parts
        )
        by_query, by_key = _skewed(query @ tables[1].mT), _skewed(key @ tables[0].mT)
        bias = (by_query + padding.to(by_query.dtype)) + by_key.mT
        mixed = functional.scaled_dot_product_attention(query, key, value, bias.contiguous(), scale=1.0)
        return mixed.transpose(1, 2).reshape(parts[0].shape)

    @sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
    def all_logits(self, passes: Sequence[ContextPass], own: Tensors) -> torch.Tensor:
        """For the tokens from `first` of each pass in turn."""
        lengths = np.array([len(read.ids) for read in passes])
        starts, sizes, paddings, tables = np.zeros(len(passes), int), list[int](), [], []
        for group in _groups(lengths.tolist()):
            width = -(-int(lengths[group].max()) // _ALIGNMENT) * _ALIGNMENT
            starts[group] = sum(sizes) + width * np.arange(len(group))
            sizes.append(width * len(group))
            hidden = np.arange(width) >= lengths[group, None, None, None]
            paddings.append(self._tensor((hidden * _HIDDEN_SCORE).astype(np.float32)))
            rows = position_inputs(self._config, width)
            as_query = self._positions[:, 0, :, self._tensor(rows["query_rows"])]
            tables.append((as_query, self._positions[:, 1, :, self._tensor(rows["key_rows"])]))
        inputs = np.zeros((2, sum(sizes)), np.int64)
        for start, read in zip(starts, passes, strict=True):
            inputs[:, start : start + len(read.ids)] = read.ids, np.pad(read.hints, (read.first, 0))
        ids, hints = self._tensor(inputs)
        wanted = self._tensor(
            np.concatenate(
                [at + np.arange(read.first, len(read.ids)) for at, read in zip(starts, passes, strict=True)]
            )
        )
        x = self._norms["embeddings"](self._fixed["embeddings.word_embeddings.weight"][ids])
        for layer in range(self._adapter.layers):
            name = f"encoder.layer.{layer}"
            if layer == self._adapter.frozen_layers:
                x = x + functional.embedding(hints, own["hints"])
            query, key, value = (self._changed(x, own, f"{name}.{part}") for part in PROJECTIONS)
            grouped = zip(
                *(each.split(sizes) for each in (query * self._query_scale, key, value)), strict=True
            )
            mixed = torch.cat(
                [
                    self._attended(parts, padding, [each[layer] for each in table])
                    for parts, padding, table in zip(grouped, paddings, tables, strict=True)
                ]
            )
            if layer + 1 == self._adapter.layers:
                x, mixed = x[wanted], mixed[wanted]
            x = self._norms[f"{name}.attention.output"](x + self._changed(mixed, own, f"{name}.{DENSE[0]}"))
            inner = functional.gelu(self._changed(x, own, f"{name}.{DENSE[1]}"))
            x = self._norms[f"{name}.output"](x + self._changed(inner, own, f"{name}.{DENSE[2]}"))
        return self._head(x, hints[wanted], own)

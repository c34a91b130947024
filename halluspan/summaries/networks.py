"""The paper's three networks. Each maps token numbers, padded with 0 on the right, to four logits."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from halluspan.summaries.examples import LABELS
from halluspan.summaries.recipes import Recipe

_RECURRENT_LAYERS = 2
_TRANSFORMER_LAYERS = 3
_EMBEDDING_SCALE = 100
_EMBEDDING_SPREAD = 0.3


class _Bidirectional(nn.Module):
    """Recurrent layers whose backward direction starts at each row's last real token.

    Packed sequences do the same, but cannot use the CPU's fused kernels.
    """

    def __init__(self, kind: type[nn.RNNBase], width: int, recipe: Recipe) -> None:
        super().__init__()
        widths = [width] + [2 * recipe.hidden] * (_RECURRENT_LAYERS - 1)
        self.rightward = nn.ModuleList(kind(each, recipe.hidden, batch_first=True) for each in widths)
        self.leftward = nn.ModuleList(kind(each, recipe.hidden, batch_first=True) for each in widths)
        self.dropout = nn.Dropout(recipe.dropout)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        rows = torch.arange(len(real), device=real.device)[:, None]
        places = torch.arange(real.shape[1], device=real.device)
        mirrored = rows, torch.where(real, real.sum(1, keepdim=True) - 1 - places, places)
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            states = self.dropout(states)
            states = torch.cat([rightward(states)[0], leftward(states[mirrored])[0][mirrored]], dim=-1)
        return states


class _Embedding(nn.Module):
    """Stored small and scaled up on use: at full size, a few hundred steps would hardly move a word."""

    def __init__(self, entries: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(entries, width) * _EMBEDDING_SPREAD / _EMBEDDING_SCALE)

    def forward(self, numbers: Tensor) -> Tensor:
        return nn.functional.embedding(numbers, self.weight) * _EMBEDDING_SCALE


def _classifier(widths: list[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.GELU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], len(LABELS)))


def _mean(states: Tensor, real: Tensor) -> Tensor:
    return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)


class BiLstm(nn.Module):
    def __init__(self, recipe: Recipe, vocabulary_size: int) -> None:
        super().__init__()
        width = 2 * recipe.hidden
        self.words = _Embedding(vocabulary_size, recipe.embedding)
        self.projection = nn.Linear(recipe.embedding, recipe.embedding)
        self.recurrent = _Bidirectional(nn.LSTM, recipe.embedding, recipe)
        self.attention = nn.MultiheadAttention(width, recipe.heads, batch_first=True)
        self.classifier = _classifier([width, width // 2, width // 4], recipe.dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != 0
        states = self.recurrent(self.projection(self.words(tokens)), real)
        attended, _ = self.attention(states, states, states, key_padding_mask=~real, need_weights=False)
        return self.classifier(_mean(states + attended, real))


class Hybrid(nn.Module):
    def __init__(self, recipe: Recipe, vocabulary_size: int) -> None:
        super().__init__()
        width = 2 * recipe.hidden
        self.words = _Embedding(vocabulary_size, recipe.embedding)
        self.places = _Embedding(recipe.max_tokens, recipe.embedding)
        self.transformer = nn.ModuleList(
            nn.TransformerEncoderLayer(
                recipe.embedding, recipe.heads, 4 * recipe.embedding, activation="gelu", batch_first=True
            )
            for _ in range(_TRANSFORMER_LAYERS)
        )
        self.recurrent = _Bidirectional(nn.LSTM, recipe.embedding, recipe)
        self.fusion = nn.Sequential(
            nn.Linear(recipe.embedding + width, width), nn.Dropout(recipe.dropout), nn.LayerNorm(width)
        )
        self.classifier = _classifier([width, width // 2], recipe.dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != 0
        states = self.words(tokens) + self.places(torch.arange(tokens.shape[1], device=tokens.device))
        for layer in self.transformer:
            states = layer(states, src_key_padding_mask=~real)
        fused = self.fusion(torch.cat([states, self.recurrent(states, real)], dim=-1))
        return self.classifier(_mean(fused, real))


class BiGru(nn.Module):
    def __init__(self, recipe: Recipe, vocabulary_size: int) -> None:
        super().__init__()
        width = 2 * recipe.hidden
        self.words = _Embedding(vocabulary_size, recipe.embedding)
        self.recurrent = _Bidirectional(nn.GRU, recipe.embedding, recipe)
        self.attention = nn.Sequential(nn.Linear(width, width // 2), nn.Tanh(), nn.Linear(width // 2, 1))
        self.classifier = _classifier([width, width // 2, width // 4], recipe.dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        real = tokens != 0
        states = self.recurrent(self.words(tokens), real)
        importance = self.attention(states).masked_fill(~real[..., None], -torch.inf).softmax(1)
        return self.classifier((states * importance).sum(1))


NETWORKS: dict[str, type[nn.Module]] = {"bilstm": BiLstm, "hybrid": Hybrid, "bigru": BiGru}

"""DeBERTa's attention, forward and back. A CPU takes a few heads at a time, so that scores stay in cache."""

from typing import Any

import torch

_CACHED_SCORES = 200_000


def _skewed(scores: torch.Tensor) -> torch.Tensor:
    """A view: from each token's score for every distance to its score for every token."""
    heads, length, width = scores.shape
    return scores.as_strided((heads, length, length), (length * width, width - 1, 1), length - 1)


class Attention(torch.autograd.Function):
    """By pass and head. `as_query` and `as_key` hold each distance; `padding` adds to a key's scores."""

    @staticmethod
    def forward(context: Any, *inputs: torch.Tensor) -> torch.Tensor:
        query, key, value, as_query, as_key, padding = inputs
        size = len(query) if query.is_cuda else max(_CACHED_SCORES // query.shape[1] ** 2, 1)
        mixed, context.shares = torch.empty_like(query), []
        for heads in (slice(first, first + size) for first in range(0, len(query), size)):
            by_key = _skewed(key[heads] @ as_query[heads].mT) + padding[heads, :, None]
            scores = by_key.mT.contiguous().add_(_skewed(query[heads] @ as_key[heads].mT))
            shares = scores.baddbmm_(query[heads], key[heads].mT).softmax(-1)
            torch.bmm(shares, value[heads], out=mixed[heads])
            context.shares.append((heads, shares))
        context.save_for_backward(query, key, value, as_query, as_key)
        return mixed

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        query, key, value, as_query, as_key = context.saved_tensors
        of_query, of_key, of_value = (torch.empty_like(query) for _ in range(3))
        gradient = gradient.contiguous()
        by_distance = query.new_zeros(len(context.shares[0][1]), query.shape[1], as_key.shape[1])
        for heads, shares in context.shares:
            wide = by_distance[: len(shares)]
            torch.bmm(shares.mT, gradient[heads], out=of_value[heads])
            scores = torch._softmax_backward_data(gradient[heads] @ value[heads].mT, shares, -1, shares.dtype)
            _skewed(wide).copy_(scores)
            torch.baddbmm(wide @ as_key[heads], scores, key[heads], out=of_query[heads])
            _skewed(wide).copy_(scores := scores.mT.contiguous())
            torch.baddbmm(wide @ as_query[heads], scores, query[heads], out=of_key[heads])
        return of_query, of_key, of_value, None, None, None

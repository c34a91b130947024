"""The small network that writes formulas. The same code runs on NumPy arrays, and in training on tensors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from halluspan.workings.formula import TAKING, Stacks
from halluspan.workings.problem import nearness

Array = Any
HEADS, LAYERS = 4, 2
NEVER = -1e4


def outlook(stacks: Stacks, taking: np.ndarray, rough: float) -> tuple[np.ndarray, np.ndarray]:
    """How near the target each formula is now, and how near with each of its `taking` outcomes."""
    now = nearness(stacks.results[:, :2], rough).reshape(len(taking), -1), stacks.terms[:, :3] > 0
    with np.errstate(all="ignore"):
        gap = np.fmin(np.log10(abs(taking / rough).astype(np.float32)), np.inf)
    ahead = *(1 / (1 + 40 * (gap + power) ** 2) for power in (0, 2, -2)), taking < 0
    return np.hstack(now, dtype=np.float32), np.stack(ahead, -1)


def history(ties: np.ndarray, uses: np.ndarray, last: np.ndarray) -> np.ndarray:
    """By formula and operand: how it is tied to the `last` one taken, and to any that the formula `uses`."""
    flat = ties.reshape(len(ties), -1)
    tied = (np.minimum(each @ flat, 1).reshape(len(uses), *ties.shape[1:]) for each in (last, uses))
    return np.concatenate([*tied, np.stack([last, uses > 0, uses > 1], -1)], -1, dtype=np.float32)


def _relu(x: Array) -> Array:
    return x.clip(0, None)


def _normed(x: Array) -> Array:
    return x / ((x * x).mean(-1)[..., None] + 1e-5) ** 0.5


@dataclass(frozen=True)
class Network:
    """Operands attend to each other, and a recurrent state picks the steps. `library` is numpy or torch."""

    weights: Mapping[str, Array]
    library: Any = np
    dropout: Callable[[Array], Array] = lambda x: x

    def _linear(self, x: Array, name: str) -> Array:
        return x @ self.weights[name] + self.weights[f"{name}.bias"]

    def _softmax(self, x: Array) -> Array:
        shares = self.library.exp(x - self.library.amax(x, -1)[..., None])
        return shares / shares.sum(-1)[..., None]

    def _deepened(self, x: Array, name: str) -> Array:
        return x + self.dropout(self._linear(_relu(self._linear(_normed(x), f"{name}.in")), f"{name}.out"))

    def _attended(self, x: Array, given: Mapping[str, Array], name: str) -> Array:
        count, size, _ = x.shape
        parts = self._linear(_normed(x), f"{name}.attend").reshape(count, size, 3 * HEADS, -1).swapaxes(1, 2)
        query, key, value = (parts[:, at : at + HEADS] for at in range(0, 3 * HEADS, HEADS))
        tied = self._linear(given["ties"], f"{name}.ties").swapaxes(1, 3)
        scores = (
            query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5 + 4 * tied + given["absent"][:, None, None]
        )
        mixed = (self._softmax(scores) @ value).swapaxes(1, 2).reshape(count, size, -1)
        return self._deepened(x + self.dropout(self._linear(mixed, f"{name}.mixed")), name)

    def read(self, given: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        """From `Problem.inputs`, stacked: a vector for each operand, its key, and the first state."""
        words = (self.weights["buckets"][given["clues"]] * (given["clues"] > 0)[..., None]).sum(1)
        target = self._deepened(
            self._linear(given["target"], "target") + self._linear(words, "clues"), "target"
        )
        mentions = self._linear(given["features"], "features") + self._linear(target, "aim")[:, None]
        mentions, member = self._deepened(mentions, "mentions"), given["member"]
        salience = self._linear(mentions, "salience").swapaxes(1, 2) + NEVER * (1 - member)
        x = (self._softmax(salience) * member) @ mentions + self._linear(given["operands"], "operands")
        for layer in range(LAYERS):
            x = self._attended(x, given, str(layer))
        x = _normed(x)
        whole = self.library.amax(x + given["absent"][..., None], 1)
        state = self.library.tanh(self._linear(_normed(target), "start") + self._linear(whole, "whole"))
        return x, self._linear(x, "keys"), state

    def advanced(self, state: Array, kinds: Array, taken: Array, now: Array) -> Array:
        """After a step of `kinds`. `taken` is its operand's vector, or zero."""
        step = self.weights["kinds"][kinds] + self._linear(taken, "taken") + self._linear(now, "now")
        both = self.library.tanh(self._linear(_relu(step), "step") + self._linear(state, "state"))
        kept, fresh = (1 + both[:, : state.shape[1]]) / 2, both[:, state.shape[1] :]
        return kept * state + (1 - kept) * fresh

    def scores(self, state: Array, keys: Array, past: Array, ahead: Array) -> tuple[Array, Array]:
        """Of the next step, shaped as `Stacks.outcomes`."""
        query, gate = (self._linear(state, name)[:, None] for name in ("query", "gate"))
        hidden = _relu((keys + past @ self.weights["history"]) * (1 + gate) + query)
        wish = self._linear(state, "wish").reshape(len(state), TAKING, -1)
        taking = self._linear(hidden, "taking") + self.library.einsum("fokc,fkc->fok", ahead, wish)
        return taking, self._linear(_relu(self._linear(state, "alone.in")), "alone")

"""Examples as padded tensors, and the loss on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from encoder.workings.examples import Example
from halluspan.workings.formula import KINDS, TAKING
from halluspan.workings.network import NEVER, Network, history, outlook

_SIZE = 32
# In powers of ten, how far off a wrong number tends to be: a result, and a miscopied value.
_SLIP, _MISCOPY = 0.1, 0.25


class Batch(NamedTuple):
    """`given` is by example, and `along` by example and step."""

    given: dict[str, torch.Tensor]
    along: dict[str, torch.Tensor]


def _along(example: Example, ties: np.ndarray, rough: float) -> dict[str, np.ndarray]:
    steps, stacks = np.array(example.steps), example.stacks
    taken, last = np.zeros((2, len(steps), len(ties)), np.float32)
    for at, (kind, operand) in enumerate(example.steps[:-1], 1):
        taken[at, operand] = kind < TAKING
        last[at] = taken[at] if kind < TAKING else last[at - 1]
    now, ahead = outlook(stacks, stacks.outcomes(example.problem.amounts)[0], rough)
    return {
        "now": now,
        "ahead": ahead,
        "taken": taken,
        "past": history(ties, taken.cumsum(0), last),
        "kinds": np.append(KINDS, steps[:-1, 0]),
        "barred": np.float32(NEVER) * ~stacks.allowed(),
        "steps": steps,
        "real": np.ones(len(steps), bool),
    }


def _stacked(rows: Sequence[dict[str, np.ndarray]]) -> dict[str, torch.Tensor]:
    tensors = {}
    for name, first in rows[0].items():
        shape = np.max([row[name].shape for row in rows], 0)
        dtype = np.float32 if first.dtype.kind == "f" else first.dtype
        padded = np.full((len(rows), *shape), NEVER * (name == "absent"), dtype)
        for into, row in zip(padded, rows, strict=True):
            into[tuple(map(slice, row[name].shape))] = row[name]
        tensors[name] = torch.from_numpy(padded)
    return tensors


def batch_of(examples: Sequence[Example], random: np.random.Generator) -> Batch:
    """Each target is moved at random, as a wrong one would be."""
    given, along = [], []
    for example in examples:
        rough = example.amount * 10 ** ((_MISCOPY if example.is_copy else _SLIP) * random.standard_t(4))
        given.append(example.problem.inputs(rough))
        along.append(_along(example, given[-1]["ties"], rough))
    return Batch(_stacked(given), _stacked(along))


def groups_of(examples: Sequence[Example], random: np.random.Generator) -> list[list[Example]]:
    """Shuffled, but of like size within a group, for less padding."""
    ordered = sorted(examples, key=lambda e: len(e.problem.amounts) + len(e.steps) + 6 * random.random())
    starts: Iterator[int] = iter(random.permutation(range(0, len(ordered), _SIZE)).tolist())
    return [ordered[start : start + _SIZE] for start in starts]


def loss_of(network: Network, batch: Batch) -> torch.Tensor:
    """Per formula."""
    given, along = batch
    operands, keys, state = network.read(given)
    states, taken, real = [], along["taken"] @ operands, along["real"]
    for at in range(real.shape[1]):
        state = network.advanced(state, along["kinds"][:, at], taken[:, at], along["now"][:, at])
        states.append(state)
    rows, barred, (kinds, chosen) = real.nonzero()[:, 0], along["barred"][real], along["steps"][real].T
    taking, alone = network.scores(
        torch.stack(states, 1)[real], keys[rows], along["past"][real], along["ahead"][real]
    )
    taking = taking + barred[:, None, :TAKING] + given["absent"][rows, :, None]
    scores = torch.cat([taking.flatten(1), alone + barred[:, TAKING:]], 1)
    wanted = kinds + TAKING * torch.where(kinds < TAKING, chosen, operands.shape[1] - 1)
    return torch.nn.functional.cross_entropy(scores, wanted, reduction="sum") / len(operands)

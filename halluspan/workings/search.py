"""The likeliest formulas for a number, by beam search."""

from typing import NamedTuple

import numpy as np

from halluspan.workings.formula import KINDS, MOST_STEPS, TAKING, Kind, Stacks
from halluspan.workings.network import NEVER, Network, history, outlook
from halluspan.workings.numbers import Number
from halluspan.workings.problem import Problem

_BEAM, _LEAST_PROB = 24, 3e-4
# The network is surer than it has reason to be.
_TEMPERATURE = 1.3
# An unlikely formula that gives the very digits still counts, so it is followed this much further.
_FAVOUR_FOR_HITS = 1000


class Formulas(NamedTuple):
    """Each one's probability and result, how often it `uses` each operand, and if its end `rescales` it.

    `Kind.none` gives NaN.
    """

    probs: np.ndarray
    results: np.ndarray
    uses: np.ndarray
    rescales: np.ndarray


def _side_by_side(taking: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return np.hstack([taking.reshape(len(alone), -1), alone])


def _gives_digits(results: np.ndarray, target: Number) -> np.ndarray:
    with np.errstate(all="ignore"):
        shifted = abs(results) * 10 ** np.round(np.log10(target.amount / abs(results)))
    return abs(shifted - target.amount) <= target.reach


def likely_formulas(network: Network, problem: Problem, target: Number) -> Formulas:
    given, count = problem.inputs(target.amount), len(problem.amounts)
    [operands], [keys], state = network.read({name: each[None] for name, each in given.items()})
    kind_of = np.append(np.tile(np.arange(TAKING), count), np.arange(TAKING, KINDS))
    operand_of = np.eye(count, dtype=np.float32).repeat(TAKING, 0)
    operand_of = np.pad(operand_of, [(0, KINDS - TAKING), (0, 0)])
    stacks, probs, kinds, found = Stacks.empty(), np.ones(1), np.array([KINDS]), []
    uses, last, taken = np.zeros((3, 1, count), np.float32)
    for _ in range(MOST_STEPS):
        taking, alone = stacks.outcomes(problem.amounts)
        now, ahead = outlook(stacks, taking, target.amount)
        state = network.advanced(state, kinds, taken @ operands, now)
        scores = _side_by_side(*network.scores(state, keys, history(given["ties"], uses, last), ahead))
        scores = scores / _TEMPERATURE + NEVER * ~stacks.allowed()[:, kind_of]
        shares = np.exp(scores - scores.max(1, keepdims=True))
        shares *= (probs / shares.sum(1))[:, None]
        parents, steps = np.nonzero(shares > _LEAST_PROB / _FAVOUR_FOR_HITS)
        probs, tops = shares[parents, steps], _side_by_side(taking, alone)[parents, steps]
        merits, ends = (
            probs * np.where(_gives_digits(tops, target), _FAVOUR_FOR_HITS, 1),
            kind_of[steps] >= Kind.none,
        )
        done = ends & (merits > _LEAST_PROB)
        found.append((probs[done], abs(tops[done]), uses[parents[done]], kind_of[steps[done]] > Kind.end))
        going = np.flatnonzero(~ends & (merits > _LEAST_PROB))
        if not len(kept := going[np.argsort(-merits[going], kind="stable")[:_BEAM]]):
            break
        parents, probs, kinds, taken = (
            parents[kept],
            probs[kept],
            kind_of[steps[kept]],
            operand_of[steps[kept]],
        )
        stacks = stacks.after(parents, kinds, tops[kept], taken @ problem.terms)
        state, uses = state[parents], uses[parents] + taken
        last = np.where(kinds[:, None] < TAKING, taken, last[parents])
    return Formulas(*map(np.concatenate, zip(*found, strict=True)))

"""What the network sees of one number of the answer, the *target*, and of those that it may come from.

It never sees the target's digits, only its rough size, so it cannot choose a formula for fitting.
"""

from functools import lru_cache
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from halluspan.text.matching import search_terms
from halluspan.workings.numbers import FORMS, Number, Zone
from halluspan.workings.page import Page
from halluspan.workings.totals import TOTALS

CONSTANTS = (*range(1, 13), 24, 30, 52, 60, 100, 365, 1000, 1024, 3600)
BUCKETS, _CLUES = 4096, 38
_DIMENSIONS = (None, "share", "time")
_SECONDS = (1, 60, 3600, 86_400, 604_800)
# In powers of ten: about the target, a part of it, a multiple, and the same as a fraction or in thousands.
_CENTRES = np.array([0, 0, -0.3, -0.6, -1, 0.3, 1, -2, -2, 2, -3, 3, -6, 6], np.float32)
_WIDTHS = np.array([0.15, 0.4, 0.2, 0.3, 0.4, 0.3, 0.5, 0.15, 0.5, 0.3, 0.3, 0.3, 0.4, 0.4], np.float32)
_FARTHEST = 12


def nearness(amounts: np.ndarray, rough: np.ndarray | float) -> np.ndarray:
    """How each amount compares in size with `rough`."""
    with np.errstate(all="ignore"):
        gap = np.fmin(np.log10(abs(amounts) / rough), _FARTHEST).clip(-_FARTHEST)[..., None]
    near = np.exp(-np.minimum(((gap - _CENTRES) / _WIDTHS) ** 2, 30))
    return np.concatenate([near, np.tanh(gap / [0.3, 2]), (amounts < 0)[..., None]], -1, dtype=np.float32)


@lru_cache(maxsize=4096)
def _kind_features(zone: Zone, form: str, dimension: str | None, size: float, has_key: bool) -> list[bool]:
    return [
        *(zone == each for each in Zone),
        *(form == each for each in (*FORMS, *TOTALS)),
        *(dimension == each for each in _DIMENSIONS),
        *(dimension == "time" and size == each for each in _SECONDS),
        dimension == "time" and size > _SECONDS[-1],
        has_key,
    ]


def _kind_of(number: Number) -> list[bool]:
    return _kind_features(number.zone, number.form, number.dimension, number.size, bool(number.key))


def _clues(page: Page, target: Number) -> np.ndarray:
    """The words that hint at the operation, such as "average", hashed. 0 is none."""
    terms = {
        "after": target.after[:1],
        "before": target.before[:1],
        "near": (*target.before, *target.after, *search_terms(target.key)),
        "asked": [term for term in page.asked if not term[0].isdigit()],
    }
    named = [f"{where} {term}".encode(errors="replace") for where, own in terms.items() for term in own]
    buckets = [crc32(each) % (BUCKETS - 1) + 1 for each in named[:_CLUES]]
    return np.array(buckets + [0] * (_CLUES - len(buckets)))


def _word_features(page: Page, at: int) -> np.ndarray:
    """How much of each label stands near the target, in its claim, the claim before and the question."""
    target, given = page.numbers[at], page.column("zone") != Zone.answer
    earlier = (n.title for n in page.numbers if (n.zone, n.line) == (Zone.answer, target.line - 1))
    around = [*page.words[at, [0, 2, 3]], *map(page.holding, (target.title, page.asked, next(earlier, ())))]
    shared = page.words @ np.array(around).T
    of_own = shared / (page.words.sum(2, keepdims=True) + 0.3)
    of_best = np.minimum(shared / (shared[given].max(0, initial=0) + 0.1), 1)
    return np.hstack([of_own, of_best]).reshape(len(shared), -1)


def _layout_features(page: Page, at: int, usable: np.ndarray) -> np.ndarray:
    target, (amounts, zones, lines) = page.numbers[at], map(page.column, ("amount", "zone", "line"))
    said = zones == Zone.answer
    gap, line_gap = (np.arange(len(said)) - at) * said, (lines - target.line) * said
    copies = (amounts[:, None] == amounts) & usable
    quoted = np.array([(copies & where).any(1) for where in (said, said & (line_gap == 0))]).T
    return np.column_stack(
        [
            page.ties[:, at].T,
            *(gap == step for step in (-3, -2, -1, 1, 2, 3)),
            *(line_gap == step for step in (-1, 1)),
            np.tanh(gap / 6),
            np.tanh(line_gap / 3),
            page.column("dimension") == target.dimension,
            np.log1p((copies & (zones == Zone.evidence)).sum(1)),
            np.log1p(page.ties[2].sum(1)),
            quoted,
            *(page.ties[tie] @ quoted for tie in (0, 2)),
            amounts % 1 > 0,
            page.column("is_negative"),
            np.tanh(np.log10(amounts + 0.01) / 3),
        ]
    )


def _working_ties(amounts: np.ndarray, worked_out: np.ndarray) -> np.ndarray:
    """Which operands went into which of the answer's other results: by a sum, a difference or a product."""
    ties = np.zeros((len(amounts), len(amounts), 3), bool)
    one, other = amounts[:, None], amounts
    for kind, results in enumerate((one + other, abs(one - other), one * other * (one > 1) * (other != 1))):
        hits = abs(results - amounts[worked_out, None, None]) < 1e-6
        ties[worked_out, :, kind] = hits.any(1) | hits.any(2)
    return np.dstack([ties, ties.swapaxes(0, 1)])


class Problem(NamedTuple):
    """An *operand* is an amount, however often it is mentioned. The first are CONSTANTS.

    `mentions` are places on the page, each with its operand in `owners` and a row of `features`.
    `terms` counts the parts of an operand that is a total. `ties` are by two operands and kind of tie.
    """

    amounts: np.ndarray
    terms: np.ndarray
    mentions: np.ndarray
    owners: np.ndarray
    features: np.ndarray
    ties: np.ndarray
    target: np.ndarray
    clues: np.ndarray

    @classmethod
    def of(cls, page: Page, at: int) -> Self:
        """The number `at` is no operand of itself, and nor is its like elsewhere in the answer."""
        target, written, said = page.numbers[at], page.column("amount"), page.column("zone") == Zone.answer
        usable = ~said | (written != target.amount)
        operands = {float(amount): place for place, amount in enumerate(CONSTANTS)}
        owners = np.array(
            [operands.setdefault(each, len(operands)) for each in written[usable].tolist()], int
        )
        amounts, mentions, terms = np.array(list(operands)), np.flatnonzero(usable), np.ones(len(operands))
        np.maximum.at(terms, owners, [len(page.numbers[each].parts) for each in mentions.tolist()])
        member = (np.arange(len(amounts))[:, None] == owners).astype(np.float32)
        tied = member @ page.ties[:, usable][:, :, usable].astype(np.float32) @ member.T > 0
        worked_out = (member @ said[usable] > 0) & (member @ ~said[usable] == 0)
        features = (
            list(map(_kind_of, page.numbers)),
            _word_features(page, at),
            _layout_features(page, at, usable),
        )
        place = not said[:at].any(), np.tanh(target.line / 3), np.tanh(said.sum() / 6)
        return cls(
            amounts,
            terms,
            mentions,
            owners,
            np.hstack(features, dtype=np.float32)[usable],
            np.dstack([tied.transpose(1, 2, 0), _working_ties(amounts, worked_out)]),
            np.array([*_kind_of(target), *place], np.float32),
            _clues(page, target),
        )

    def inputs(self, rough: float) -> dict[str, np.ndarray]:
        """`absent` is for padding, in training."""
        count = len(self.amounts)
        return {
            "features": self.features,
            "target": self.target,
            "clues": self.clues,
            "ties": self.ties.astype(np.float32),
            "member": (np.arange(count)[:, None] == self.owners).astype(np.float32),
            "operands": np.hstack(
                [np.eye(count, len(CONSTANTS), dtype=np.float32), nearness(self.amounts, rough)]
            ),
            "absent": np.zeros(count, np.float32),
        }

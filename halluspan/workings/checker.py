"""A number that the evidence lacks, held against the formulas that its words call for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
import regex
from safetensors import SafetensorError
from safetensors.numpy import load

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.errors import HalluspanError
from halluspan.evidence.context import ContextChooser
from halluspan.interruption import checkpoint
from halluspan.text.lexicon import Lexicon
from halluspan.values.facts import STATUSES, TEMPERATURES
from halluspan.workings.network import Network
from halluspan.workings.numbers import Number, Zone
from halluspan.workings.page import Page, pages
from halluspan.workings.problem import CONSTANTS, Problem
from halluspan.workings.search import Formulas, likely_formulas

WEIGHTS_FILE = "workings.safetensors"
_UNSETTLED = ("derived", "maybe_derived", "absent")
_MOST_NUMBERS = 100
_IN_A_CODE = regex.compile(r"[A-Za-z]+\d")
# A result that must be rounded may be a coincidence.
_ROUNDED = 0.3
# A wrong number tends to be within this share of the right one.
_USUAL_SLIP = 0.2
# What speaks against a number even with no rival near it: a copy or no formula, and what the search missed.
_UNWORKED_DOUBT, _LEAST_DOUBT = 0.1, 0.01
_SOUND_ODDS, _REFUTED_ODDS = 0.1, 0.01
_LEAST_WORKED, _LEAST_RIVALS = 0.7, 0.03
# Weights of other shapes fail on this, and not in the middle of a batch.
_TRIAL = Page([Number(2, "digits", (0, 1), 1, zone=zone) for zone in (Zone.evidence, Zone.answer)], (), True)


class Weighing(NamedTuple):
    """The odds that a number is right, each formula's weight as its rival, and its chance to be a result."""

    odds: float
    rivals: np.ndarray
    worked: float

    @classmethod
    def of(cls, number: Number, problem: Problem, formulas: Formulas, void: np.ndarray) -> Self:
        """A `void` formula that gives the number speaks neither for it nor against."""
        probs, results, uses, _ = formulas
        hits, is_result = abs(results - number.amount) <= number.reach, uses @ problem.terms > 1
        # Constants alone give any small number.
        hits &= uses[:, problem.owners].any(1)
        with np.errstate(all="ignore"):
            digits, gaps = results / number.step, np.fmin(abs(np.log(results / number.amount)), np.inf)
            weights = probs * np.where(abs(digits - digits.round()) < 1e-6, 1, _ROUNDED)
        rivals, unworked = weights * ~hits * np.exp(-gaps / _USUAL_SLIP), probs[~hits & ~is_result].sum()
        doubt = rivals.sum() + _UNWORKED_DOUBT * unworked + _LEAST_DOUBT
        return cls(weights[hits & ~void].sum() / doubt, rivals * is_result, 1 - unworked)

    @property
    def is_sound(self) -> bool:
        return self.odds >= _SOUND_ODDS

    @property
    def is_worked(self) -> bool:
        return self.worked >= _LEAST_WORKED

    @property
    def is_refuted(self) -> bool:
        return self.is_worked and self.odds < _REFUTED_ODDS and self.rivals.sum() >= _LEAST_RIVALS


def _may_refute(number: Number, page: Page) -> bool:
    """A formula knows only the rows on its page, and cannot turn kilograms into pounds."""
    kinds = {(each.dimension, each.size) for each in page.numbers if each.zone != Zone.answer}
    powers = np.log10([size / number.size for kind, size in kinds if kind == number.dimension != "time"])
    scales = {number.dimension, *(kind for kind, _ in kinds)}
    mixes_degrees = number.dimension in TEMPERATURES and scales.issuperset(TEMPERATURES)
    return page.has_all_rows and not mixes_degrees and np.allclose(powers, powers.round())


def _restates_minutes(number: Number, page: Page) -> bool:
    """As "6 h 20 min" does "380 minutes"."""
    given = (each for each in page.numbers if each.zone != Zone.answer and each.form == "digits")
    same = number.amount, number.dimension, number.size
    return number.form == "duration" and any(
        (each.amount, each.dimension, each.size) == same for each in given
    )


def _status(number: Number, page: Page, weighing: Weighing, rival: list[Number], before: str) -> str:
    """`before` is the value reader's. Where that found a cheap way to the number, the two only disagree."""
    if weighing.is_sound or _restates_minutes(number, page):
        return "derived"
    if any(each.form == "day" for each in rival):
        return before
    if before == "derived":
        return "maybe_derived"
    return "conflict" if weighing.is_refuted and _may_refute(number, page) else before


class Revision(NamedTuple):
    """`operands` are as in a Judgement."""

    doc: Doc
    operands: np.ndarray


def _operands(page: Page, problem: Problem, uses: np.ndarray) -> list[Number]:
    """One mention of each, or the parts of a total: in the evidence, and tied most to the others."""
    mentions = problem.mentions[uses[problem.owners] > 0]
    tied = page.ties[:3, mentions][:, :, mentions].sum((0, 2))
    merits = tied + 1000 * (page.column("zone")[mentions] == Zone.evidence)
    best_last = (page.numbers[at] for at in mentions[np.argsort(-merits, kind="stable")][::-1].tolist())
    chosen = {each.amount: each for each in best_last}
    return [part for each in chosen.values() for part in each.parts or [each]]


@component("workings", "workings.v2")
@dataclass(frozen=True)
class Workings:
    name: ClassVar[str] = "workings.v2"

    path: Path
    network: Network

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            weights = {name: each.astype(np.float32) for name, each in load(path.read_bytes()).items()}
            likely_formulas(network := Network(weights), Problem.of(_TRIAL, 1), _TRIAL.numbers[1])
        except (OSError, SafetensorError, LookupError, ValueError) as error:
            raise HalluspanError(f"{path}: cannot read the weights: {error}") from error
        return cls(path, network)

    @property
    def digest(self) -> str:
        return sha256(self.name.encode() + self.path.read_bytes()).hexdigest()

    def void(self, number: Number, page: Page, problem: Problem, formulas: Formulas) -> np.ndarray:
        """Which formulas bring in a power of ten that no unit, share or word ("thousands") calls for."""
        if page.names_a_scale or number.dimension == "share":
            return np.zeros(len(formulas.probs), bool)
        units = [(page.numbers[at].dimension, page.numbers[at].size) for at in problem.mentions.tolist()]
        others = problem.owners[[unit != (number.dimension, number.size) for unit in units]]
        tens = np.setdiff1d([CONSTANTS.index(100), CONSTANTS.index(1000)], problem.owners)
        return (formulas.rescales | formulas.uses[:, tens].any(1)) & ~formulas.uses[:, others].any(1)

    def may_clear(self, number: Number, page: Page) -> bool:
        """A formula gives a size, and says nothing of a minus sign."""
        return not number.is_negative

    def revised(self, doc: Doc, lexicon: Lexicon) -> Revision:
        """With new statuses for its first _MOST_NUMBERS unsettled numbers. Later ones keep theirs."""
        values, operands = {status: each.copy() for status, each in doc.values.items()}, []
        for page, at, words in islice(_unsettled(doc, lexicon), _MOST_NUMBERS):
            checkpoint()
            number, problem = page.numbers[at], Problem.of(page, at)
            if not (
                len(problem.mentions) and len((found := likely_formulas(self.network, problem, number)).probs)
            ):
                continue
            weighing = Weighing.of(number, problem, found, self.void(number, page, problem, found))
            rival = _operands(page, problem, found.uses[weighing.rivals.argmax()])
            before = [each for each in _UNSETTLED if doc.values[each][words].any()][-1]
            is_open = weighing.is_sound and not self.may_clear(number, page)
            status = before if is_open else _status(number, page, weighing, rival, before)
            for each in STATUSES:
                values[each][words] = each == status
            if weighing.is_worked:
                shown = [] if weighing.is_sound else [each for each in rival if each.zone == Zone.evidence]
                places = [(each.line, *each.place) for each in shown] or [(-1, 0, 0)]
                operands += [(words[0], *place) for place in places]
        return Revision(replace(doc, values=values), np.array(operands, int).reshape(-1, 4))


def _unsettled(doc: Doc, lexicon: Lexicon) -> Iterator[tuple[Page, int, np.ndarray]]:
    """Each number that no unit states, with its words and those of its unit, as in "2 million km"."""
    if not isinstance(doc.evidence, ContextChooser):
        return
    unsettled, (starts, ends) = np.any([doc.values[status] for status in _UNSETTLED], 0), doc.words.T
    has_digit = np.array([doc.text[start].isdigit() for start in starts[unsettled].tolist()], bool)
    for page, places in pages(doc, np.unique(doc.claim_of[unsettled][has_digit]).tolist(), lexicon):
        for at in places:
            number = page.numbers[at]
            words = np.arange(ends.searchsorted(number.place[0], "right"), starts.searchsorted(number.end))
            if (
                number.may_be_result
                and not _IN_A_CODE.match(doc.text, number.place[1])
                and unsettled[words[:1]].any()
            ):
                yield page, at, words[unsettled[words]]

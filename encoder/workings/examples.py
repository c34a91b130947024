"""Each number of a training answer with the steps that give it: its formula, a plain copy, or none."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from encoder.workings.steps import NO_FORMULA, steps_for
from halluspan.doc import Doc
from halluspan.pipeline import support_pipeline
from halluspan.records.record import Record
from halluspan.training.mix import wrong_characters
from halluspan.workings.formula import Stacks, Step, stacks_along
from halluspan.workings.numbers import Number, Zone
from halluspan.workings.page import Page, pages
from halluspan.workings.problem import Problem

_MOST_UNWORKED = 2
# In the worked answers, where copies would otherwise outnumber the formulas.
_COPIES_KEPT = 0.15


class Example(NamedTuple):
    """`stacks` are those before each of the `steps`."""

    amount: float
    problem: Problem
    steps: list[Step]
    stacks: Stacks

    @property
    def is_copy(self) -> bool:
        return len(self.steps) == 2 and self.problem.terms[self.steps[0].operand] == 1


def _within(number: Number, ranges: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    return [each for each in ranges if each[0] < number.place[1] and number.place[0] < each[1]]


def _formulas(doc: Doc, page: Page, places: list[int], random: Random) -> list[tuple[int, str]]:
    fields, wrong = doc.record.fields, wrong_characters(doc.record)
    given = {each.amount for each in page.numbers if each.zone != Zone.answer and not each.parts}
    # What a real answer adds and is not blamed for is seldom a sum: "here is a summary in 75 words".
    worked, unworked, is_real = [], [], fields.get("task") == "Summary"
    for at in places:
        if not (number := page.numbers[at]).may_be_result:
            continue
        is_right = wrong[number.place[0]] == 0
        if found := _within(number, fields.get("formulas", ())):
            worked.append((at, str(found[0][2])))
        elif _within(number, fields.get("unsupported") or ()) or (
            is_real and is_right and number.amount not in given
        ):
            unworked.append((at, NO_FORMULA))
        elif number.amount in given and is_right:
            unworked += [(at, f"{number.amount:f}")] * (
                "formulas" not in fields or random.random() < _COPIES_KEPT
            )
    return worked + random.sample(unworked, min(len(unworked), _MOST_UNWORKED))


def examples_of(record: Record) -> Iterator[Example]:
    pipeline, random = support_pipeline(), Random(record.answer)
    doc = pipeline.doc(record)
    for page, places in pages(doc, range(len(doc.claims)), pipeline.lexicon):
        for at, formula in _formulas(doc, page, places, random):
            problem = Problem.of(page, at)
            if len(problem.mentions) and (steps := steps_for(formula, page, at, problem)):
                stacks = stacks_along(steps[:-1], problem.amounts, problem.terms)
                compact = problem._replace(features=problem.features.astype(np.float16))
                yield Example(page.numbers[at].amount, compact, steps, stacks)

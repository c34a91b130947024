"""The workings that let a formula bring in any power of ten, unless the evidence has the very digits."""

from typing import ClassVar

import numpy as np

from halluspan.components import component
from halluspan.workings.checker import Workings
from halluspan.workings.numbers import Number, Zone
from halluspan.workings.page import Page
from halluspan.workings.problem import Problem
from halluspan.workings.search import Formulas


@component("workings", "workings.v1")
class AnyScaleWorkings(Workings):
    name: ClassVar[str] = "workings.v1"

    def void(self, number: Number, page: Page, problem: Problem, formulas: Formulas) -> np.ndarray:
        return np.zeros(len(formulas.probs), bool)

    def may_clear(self, number: Number, page: Page) -> bool:
        unit = number.dimension, number.size
        given = (each for each in page.numbers if each.zone == Zone.evidence)
        like = [each.amount for each in given if (each.dimension, each.size) == unit]
        powers = np.log10([each / number.amount for each in like if each and each != number.amount])
        moves_the_point = number.dimension and np.isclose(powers, powers.round(), rtol=0, atol=1e-9).any()
        return super().may_clear(number, page) and not moves_the_point

"""A written formula as steps over a problem's operands, in one fixed order so that there is less to learn."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from halluspan.workings.formula import MOST_STEPS, POWERS, Kind, Step, stacks_along
from halluspan.workings.page import Page
from halluspan.workings.problem import Problem

NO_FORMULA = "count"
_KINDS = {ast.Add: Kind.plus, ast.Sub: Kind.minus, ast.Mult: Kind.times, ast.Div: Kind.over}
_TO_JOINING = Kind.add - Kind.plus
# A formula may give "1.2" of a table headed "millions" in full, or the reverse.
_SCALES = (1e3, 1e-2, 1e6, 1e4, 1e-3, 1e9, 1e8, 1e-6)


class _Part(NamedTuple):
    steps: list[Step]
    amount: float


def _operation(node: Any) -> int | None:
    return _KINDS.get(type(node.op)) if isinstance(node, ast.BinOp) else None


def _flattened(node: Any, forward: int, is_forward: bool = True) -> Iterator[tuple[bool, Any]]:
    """The terms of a sum or the factors of a product, and whether each is added or multiplied."""
    if (kind := _operation(node)) in (forward, forward + 1):
        yield from _flattened(node.left, forward, is_forward)
        yield from _flattened(node.right, forward, is_forward == (kind == forward))
    else:
        yield is_forward, node


class _Compiler:
    def __init__(self, page: Page, problem: Problem) -> None:
        self._problem = problem
        self._numbers = [page.numbers[at] for at in problem.mentions]

    def _operand(self, amount: float, scales: tuple[float, ...] = ()) -> _Part | None:
        for scale in (1, *scales):
            for at in np.flatnonzero(np.isclose(self._problem.amounts, amount * scale, rtol=1e-9)).tolist():
                if scale == 1 or at in self._problem.owners:
                    return _Part([Step(Kind.take, at)], self._problem.amounts[at])
        return None

    def _rank(self, part: _Part) -> tuple[int, int]:
        """Longer parts first, which keeps the stack shallow; then as the text has them, constants last."""
        owners = self._problem.owners.tolist()
        first = part.steps[0].operand
        return -min(len(part.steps), 2), owners.index(first) if first in owners else len(owners) + first

    def _chain(self, forward: int, ahead: list[_Part], back: list[_Part]) -> _Part:
        first, *others = sorted(ahead, key=self._rank)
        steps, amount = list(first.steps), first.amount
        for kind, parts in ((forward, others), (forward + 1, sorted(back, key=self._rank))):
            for own, value in parts:
                steps += [Step(kind, own[0].operand)] if len(own) == 1 else [*own, Step(kind + _TO_JOINING)]
                amount = (amount + value, amount - value, amount * value, amount / (value or 1))[kind - 1]
        return _Part(steps, amount)

    def _gathered(self, terms: list[_Part]) -> list[_Part]:
        """With one of the page's totals in place of the terms that it holds."""
        totals = sorted((each for each in self._numbers if each.parts), key=lambda each: -len(each.parts))
        for total in totals if len(terms) > 1 else ():
            amounts, rest = [each.amount for each in total.parts], list(terms)
            if total.form == "total of products":
                amounts = np.prod(np.reshape(amounts, (2, -1)), 0).tolist()
            with suppress(StopIteration):
                for amount in filter(None, amounts):
                    rest.remove(next(each for each in rest if np.isclose(each.amount, amount)))
                if len(terms) - len(rest) > 1 and (whole := self._operand(total.amount)):
                    return [whole, *rest]
        return terms

    def _net_total(self, terms: list[tuple[bool, _Part]]) -> _Part | None:
        """A column with minus signs in it, which a formula writes as a difference."""
        amounts = sorted(each.amount for _, each in terms)
        net = sum(each.amount if is_added else -each.amount for is_added, each in terms)
        is_total = any(sorted(part.amount for part in each.parts) == amounts for each in self._numbers)
        return self._operand(net) if is_total and len(terms) > 2 else None

    def _product(self, node: Any, is_whole: bool) -> _Part:
        """The end of a formula gives its power of ten."""
        sides: dict[bool, list[_Part]] = {True: [], False: []}
        percents = 0
        for is_factor, each in _flattened(node, Kind.times):
            if _is_percentage(each) and is_factor and self._operand(each.left.value):
                each, percents = each.left, percents + 1
            is_scale = isinstance(each, ast.Constant) and each.value in (100, 1000, 1e4, 1e6)
            if not (is_whole and is_scale and all(n.amount != each.value for n in self._numbers)):
                sides[is_factor].append(self.part(each))
        steps, amount = self._chain(Kind.times, sides[True], sides[False])
        return _Part(steps + [Step(Kind.percent)] * percents * (not is_whole), amount / 100**percents)

    def _call(self, name: str, given: list[Any]) -> _Part:
        if name == "avg":
            steps, amount = self._chain(Kind.plus, self._gathered(list(map(self.part, given))), [])
            return _Part([*steps, Step(Kind.mean)], amount / len(given))
        one, other = (each.value for each in given)
        if name == "d":
            return self.part(ast.Constant(date(2025, one, other).toordinal()))
        return self._operand(60 * one + other) or self.part(_parsed(f"{one}*60" + f"+{other}" * bool(other)))

    def part(self, node: Any, is_whole: bool = False) -> _Part:
        if _is_percentage(node):
            found = self._operand(node.left.value)
            return self._product(node, False) if found else self.part(ast.Constant(node.left.value / 100))
        if isinstance(node, ast.Call):
            return self._call(node.func.id, node.args)  # type: ignore[attr-defined]
        if (kind := _operation(node)) in (Kind.times, Kind.over):
            return self._product(node, is_whole)
        if kind:
            terms = [(is_added, self.part(each)) for is_added, each in _flattened(node, Kind.plus)]
            if net := self._net_total(terms):
                return net
            sides = ([each for is_added, each in terms if is_added == side] for side in (True, False))
            return self._chain(Kind.plus, *map(self._gathered, sides))
        if isinstance(node, ast.Constant) and (found := self._operand(node.value, _SCALES)):  # type: ignore[arg-type]
            return found
        raise ValueError(ast.unparse(node))


def _is_percentage(node: Any) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod)


def _parsed(formula: str) -> ast.expr:
    return ast.parse(re.sub(r"([\d.]+)%", r"(\1%1)", formula), mode="eval").body


def steps_for(formula: str, page: Page, at: int, problem: Problem) -> list[Step] | None:
    """None if the page lacks one of its numbers, or it does not give the number `at`."""
    if formula == NO_FORMULA:
        return [Step(Kind.none)]
    try:
        steps = _Compiler(page, problem).part(_parsed(formula), is_whole=True).steps
        result = abs(stacks_along(steps, problem.amounts, problem.terms).results[-1, 0])
    except ValueError:
        return None
    misses = abs(result * 10.0 ** np.array(POWERS) - page.numbers[at].amount)
    fits = misses.min() <= page.numbers[at].reach and len(steps) < MOST_STEPS
    return [*steps, Step(Kind.end + int(misses.argmin()))] if fits else None

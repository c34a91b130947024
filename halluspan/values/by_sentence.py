"""Whether the evidence bears out each number, unit and date, which an NLI model often lets pass."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import without_citations, without_markers
from halluspan.text.spans import Range, pool
from halluspan.text.values import Value, find_values

_SIGNALS = ("confirmed", "near", "other_digits", "other_words", "other_unit", "other_date")
_QUESTION_CHARS = 2000
_EXACT = 1e-14
_CONVERSION_TOLERANCE = 0.025
_ROUNDING_TOLERANCE = 0.06
_POUND = 453.592


def _values(text: str, lexicon: Lexicon) -> list[Value]:
    """This reader does not tell the pound that is money from the one that is a weight."""
    return [
        replace(value, dimension="mass", size=_POUND) if value.dimension in ("pound", "sterling") else value
        for value in find_values(text, lexicon)
    ]


def _is_near(claim: Value, fact: Value) -> bool:
    """Rounded, a twelve-hour clock, a year's last two digits, or a separator read the other way."""
    low, high = sorted((claim.amount, fact.amount))
    is_year = 1000 <= claim.amount <= 2100 and claim.amount % 100 > 0
    significant = len(f"{claim.written:f}".replace(".", "").strip("0"))
    rounded = float(f"{fact.amount:.{max(significant, 1)}g}")
    return (
        (
            not is_year
            and math.isclose(claim.amount, rounded, rel_tol=_EXACT)
            and math.isclose(low, high, rel_tol=_ROUNDING_TOLERANCE)
        )
        or (high <= 24 and high - low == 12 and (claim.may_be_hour or fact.may_be_hour))
        or (
            1900 <= high <= 2100 and high % 100 == low and (claim.may_be_short_year or fact.may_be_short_year)
        )
        or (low % 1 > 0 and math.isclose(low * 1000, high) and claim.scale is fact.scale is None)
    )


def _judge_number(claim: Value, facts: Sequence[Value]) -> tuple[str, Range]:
    whole = (claim.place[0], (claim.scale or claim.place)[1])
    numbers = [fact for fact in facts if fact.kind in ("digits", "words") and fact.sign * claim.sign >= 0]
    for fact in numbers:
        if claim.dimension and fact.dimension:
            tolerance = _EXACT if claim.size == fact.size else _CONVERSION_TOLERANCE
            same = math.isclose(claim.amount * claim.size, fact.amount * fact.size, rel_tol=tolerance)
            if same and claim.dimension == fact.dimension:
                return "confirmed", whole
        elif math.isclose(claim.amount, fact.amount, rel_tol=_EXACT):
            return "confirmed", claim.place
    for fact in (fact for fact in numbers if fact.written == claim.written):
        if claim.dimension and fact.dimension and claim.dimension != fact.dimension:
            return "other_unit", claim.scale or claim.place
        if claim.scale and fact.scale:
            return "other_unit", claim.scale
    if claim.may_be_month and any(fact.kind == "months" and fact.amount == claim.amount for fact in facts):
        return "confirmed", claim.place
    near = any(claim.written == fact.written or _is_near(claim, fact) for fact in numbers)
    return "near" if near else f"other_{claim.kind}", claim.place


def _judge_date(claim: Value, facts: Sequence[Value]) -> tuple[str, Range]:
    rivals = {f.amount for f in facts if f.kind == claim.kind or (claim.kind == "months" and f.may_be_month)}
    return "confirmed" if claim.amount in rivals else "other_date" if rivals else "near", claim.place


@component("value_reader", "values.v1")
def value_signals(doc: Doc, lexicon: Lexicon) -> dict[str, np.ndarray]:
    """Whether each word is part of a value with each verdict. A value from the question counts as near."""
    if doc.evidence is None:
        return {name: np.full(len(doc.words), np.nan) for name in _SIGNALS}
    answer, asked = (
        without_markers(doc.record.answer),
        _values(doc.record.question[-_QUESTION_CHARS:], lexicon),
    )
    marks = {name: np.zeros(len(answer)) for name in _SIGNALS}
    for (offset, end, *_), selection in zip(doc.claims, doc.selections, strict=True):
        for claim in _values(answer[offset:end], lexicon):
            judge = _judge_date if claim.kind in ("months", "weekdays") else _judge_number
            verdict, (first, last) = judge(claim, _values(without_citations(selection.text), lexicon))
            if verdict in ("other_digits", "other_words") and judge(claim, asked)[0] == "confirmed":
                verdict = "near"
            marks[verdict][offset + first : offset + last] = 1
    return {name: pool(np.maximum, values, doc.words) for name, values in marks.items()}

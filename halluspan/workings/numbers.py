"""The numbers of an answer, its question and its evidence, each with the words that say what it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import regex

from halluspan.doc import Doc, Unit
from halluspan.evidence.units import cell_at
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range
from halluspan.text.values import Value
from halluspan.values.facts import in_name, is_year
from halluspan.values.keyed import unit_of_key
from halluspan.values.setting import whole
from halluspan.values.statement import Statement, read_statement, step_of

FORMS = ("digits", "words", "year", "name", "clock", "day", "duration")
_NEAR_CHARS, _NEAR_TERMS = 70, 6
QUESTION_CHARS = 1000
_HOUR, _MINUTE = 3600, 60
_HOURS_THEN_MINUTES = regex.compile(r"\s?(?:[hч]|hrs?|std\.?|tim|時間|小时|시간)\s?", regex.I)
_JOINS = regex.compile(r"[\s,]{0,2}(?:(?:and|und|et|en|och|[eiyи]) )?")
# All days are taken to be of one year, so a gap between two never refutes a number.
_YEAR = 2025
_ROUNDING = 0.03


class Zone(IntEnum):
    evidence = 0
    question = 1
    answer = 2


@dataclass(frozen=True)
class Number:
    """`amount` is in minutes for a clock time or "2 h 30 min", and in days for a date.

    It stands at `place` of the text that `line` numbers: a unit of the evidence, or a claim.
    Its unit runs to `end`. `step` is that of its last digit, `key` its column's header, and `title` what
    names its row. `before` and `after` are the nearest terms, and `parts` are a total's.
    """

    amount: float
    form: str
    place: Range
    end: int
    dimension: str | None = None
    size: float = 1.0
    step: float = 1.0
    is_negative: bool = False
    zone: Zone = Zone.evidence
    line: int = 0
    key: str = ""
    title: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    parts: tuple["Number", ...] = ()

    @property
    def signed(self) -> float:
        return -self.amount if self.is_negative else self.amount

    @property
    def may_be_result(self) -> bool:
        return self.form in ("digits", "year", "duration") and self.amount > 0

    @property
    def reach(self) -> float:
        """How far off a result may be and still round to it."""
        return min(self.step / 2, _ROUNDING * self.amount + min(self.step, 1) / 2) * (1 + 1e-6)


def _plain(statement: Statement, value: Value) -> Number:
    form = "year" if is_year(value) else "name" if in_name(statement, value) else value.kind
    step = 1.0 if form == "year" else step_of(statement, value)
    return Number(
        value.amount, form, value.place, whole(value)[1], value.dimension, value.size, step, value.sign < 0
    )


def _joined(text: str, first: Value, second: Value) -> Number | None:
    """One number in two parts: "2 hours 30 minutes", "6億1,500万"."""
    place, end = (first.place[0], second.place[1]), whole(first)[1]
    is_hours = (first.dimension, first.size) == ("time", _HOUR)
    has_minutes = (second.dimension, second.size) == ("time", _MINUTE) and is_hours
    if second.amount < _MINUTE and (
        (has_minutes and _JOINS.fullmatch(text, end, second.place[0]))
        or _HOURS_THEN_MINUTES.fullmatch(text, first.place[1], second.place[0])
    ):
        return Number(
            first.amount * _MINUTE + second.amount, "duration", place, whole(second)[1], "time", _MINUTE
        )
    if end == second.place[0] and not first.dimension and second.amount * first.written < first.amount:
        step = second.amount / (second.written or 1)
        return Number(
            first.amount + second.amount,
            "digits",
            place,
            whole(second)[1],
            second.dimension,
            second.size,
            step,
        )
    return None


def _amounts(statement: Statement) -> Iterator[Number]:
    days = {day.place: day for day in reversed(statement.days) if 1 <= day.month <= 12}
    for place, month, day in days.values():
        yield Number(date(_YEAR, month, 1).toordinal() + day - 1, "day", place, place[1])
    yield from (Number(time.minutes, "clock", time.place, time.place[1]) for time in statement.times)
    values = [
        value
        for value in statement.numbers
        if value.amount > 31 or not any(start <= value.place[0] < end for start, end in days)
    ]
    while values:
        if len(values) > 1 and (joined := _joined(statement.text, *values[:2])):
            yield joined
            del values[:2]
        else:
            yield _plain(statement, values.pop(0))


def _words(text: str) -> list[str]:
    return [term for term in search_terms(text) if not term[0].isdigit()]


@lru_cache(maxsize=1024)
def _numbers_in(text: str, lexicon: Lexicon) -> list[Number]:
    return [
        replace(
            number,
            before=tuple(_words(text[max(start - _NEAR_CHARS, 0) : start])[::-1][:_NEAR_TERMS]),
            after=tuple(_words(text[end : end + _NEAR_CHARS])[:_NEAR_TERMS]),
        )
        for number in sorted(_amounts(read_statement(text, lexicon)), key=lambda each: each.place)
        for start, end in [number.place]
    ]


def _under(number: Number, key: str, lexicon: Lexicon) -> Number:
    """A key such as "distance km" lends its unit."""
    unit = unit_of_key(key, lexicon) if key and not number.dimension else None
    return replace(number, key=key, dimension=unit.kind, size=unit.size) if unit else replace(number, key=key)


def unit_numbers(unit: Unit, line: int, lexicon: Lexicon) -> Iterator[Number]:
    names = [
        cell.text for at, cell in enumerate(unit.cells) if not (at and cell.text.replace(".", "").isdigit())
    ]
    title = tuple(search_terms(" ".join(names) or unit.text))
    for number in _numbers_in(unit.text, lexicon):
        cell = cell_at(unit, number.place[0])
        yield _under(replace(number, line=line, title=title), cell.key if cell else "", lexicon)


def question_numbers(doc: Doc, lexicon: Lexicon) -> list[Number]:
    question = doc.record.question[-QUESTION_CHARS:]
    return [replace(number, zone=Zone.question) for number in _numbers_in(question, lexicon)]


def claim_numbers(doc: Doc, line: int, lexicon: Lexicon) -> Iterator[Number]:
    """Their places are in the whole answer."""
    claim = doc.claims[line]
    text = doc.text[claim.start : claim.end]
    title = tuple(chain(search_terms(text), *(search_terms(doc.text[a:b]) for a, b in claim.lead)))
    for number in _numbers_in(text, lexicon):
        start, stop, end = (claim.start + at for at in (*number.place, number.end))
        key = next((doc.record.answer[slice(*head)] for head, (a, b) in claim.cells if a <= start < b), "")
        placed = replace(number, place=(start, stop), end=end, zone=Zone.answer, line=line, title=title)
        yield _under(placed, key, lexicon)

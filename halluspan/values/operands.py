"""The numbers that a claim may have been worked out from, each with a cost for how far off it stands."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations

from halluspan.text.values import Value
from halluspan.values.arithmetic import Operand
from halluspan.values.facts import is_year
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import Placed, Setting
from halluspan.values.statement import Day, Statement

_OWN, _ASKED, _ANSWERED, _BEST, _AROUND = 0.0, 0.25, 0.5, 0.75, 1.25
_MINUTE, _DAY = 60, 86_400
_MOST_MOMENTS, _MOST_FIGURES = 6, 60
# A day's year is seldom given, so February may have either length.
_YEARS = (2025, 2024)


def _operand(value: Value, cost: float, row: object = None, column: object = None) -> Operand:
    dimension = "year" if is_year(value) else value.dimension
    return Operand(value.amount * (value.sign or 1), dimension, value.size, cost, row, column)


def _dates(days: Iterable[Day], year: int) -> list[date]:
    real = {day[1:] for day in days if 1 <= day.month <= 12 and 1 <= day.day <= 31}
    return [date(year, month, 1) + timedelta(day - 1) for month, day in sorted(real)][:_MOST_MOMENTS]


def _intervals(statements: Sequence[Statement], cost: float) -> Iterator[Operand]:
    """The times between their clock times, dates and years."""
    minutes = dict.fromkeys(time.minutes for each in statements for time in each.times)
    for start, end in combinations(list(minutes)[:_MOST_MOMENTS], 2):
        yield Operand(abs(end - start), "time", _MINUTE, cost, column="intervals")
    days = [day for each in statements for day in each.days]
    gaps = ((last - first).days for year in _YEARS for first, last in combinations(_dates(days, year), 2))
    yield from (Operand(gap, "time", _DAY, cost) for gap in dict.fromkeys(gaps))


def _figures(facts: KeyedFacts) -> Iterator[tuple[Value, int, str | None]]:
    """A day of the month is no amount."""
    for value, row, key in facts.figures[:_MOST_FIGURES]:
        if not (value.may_be_month or (value.place[1] - value.place[0] > 9 and value.amount <= 31)):
            yield value, id(facts.units[row]), key


def operands_for(
    setting: Setting[KeyedFacts], own: Sequence[Value], answered: Sequence[Value]
) -> tuple[list[Operand], list[Operand]]:
    """As Arithmetic takes them. `own` are the claim's sound numbers, and `answered` its neighbours'."""
    _, claim, best, around, asked = setting
    said = [
        *(_operand(value, _OWN, "claim") for value in own),
        *(_operand(value, _ASKED, "claim") for value in asked.amounts),
        *(_operand(value, _ANSWERED, "claim") for value in answered),
    ]
    near = set(map(id, best.units))
    cheapest = {each.amount: each.cost for each in reversed(said)}
    shown = [
        _operand(value, min(cheapest.get(value.amount, _AROUND), _BEST if row in near else _AROUND), row, key)
        for value, row, key in _figures(around)
    ]
    # A number that the answer quotes keeps its row and column; it is not there twice.
    quoted = {each.amount for each in shown if each.column}
    said = list({each[:3]: each for each in reversed(said) if each.amount not in quoted}.values())
    spoken = {each.amount for each in said}
    operands = [*reversed(said), *(each for each in shown if each.column or each.amount not in spoken)]
    operands += _intervals([claim, *asked.statements], _ANSWERED)
    for unit, statement in zip(around.units, around.statements, strict=True):
        operands += _intervals([statement], _BEST if id(unit) in near else _AROUND)
    finished = [Operand(count, None, 1, _BEST) for count in around.counts]
    finished += _intervals([*best.statements, *asked.statements], 2 * _AROUND)
    for key, values in around.columns.items():
        amounts = [_operand(value, 0).amount * value.size / values[0].size for value in values]
        total = Operand(sum(amounts), values[0].dimension, values[0].size, _BEST, "totals", key)
        operands.append(total)
        finished.append(total._replace(amount=total.amount / len(values), cost=_AROUND))
    return operands, finished


def shifted_moments(setting: Setting[KeyedFacts]) -> Iterator[Placed]:
    """The claim's clock times and dates that lie a stated length of time from one of the evidence's."""
    _, claim, best, around, asked = setting
    if not (claim.times or claim.days):
        return
    lengths = [*claim.numbers[:_MOST_FIGURES], *asked.numbers, *(value for value, *_ in _figures(around))]
    seconds = {value.amount * value.size for value in lengths if value.dimension == "time"}
    seconds |= {-each for each in seconds}
    times = claim.times[:_MOST_MOMENTS]
    for time in times:
        starts = best.minutes | asked.minutes | {t.minutes for t in times if t != time} & around.minutes
        ends = {(start + length / _MINUTE) % 1440 for start in starts for length in seconds | {0}}
        ends |= {length / _MINUTE for length in seconds}
        if time.minutes in ends or (time.either_half and time.minutes + 720 in ends):
            yield time.place, "derived"
    days = [day for facts in (best, asked) for each in facts.statements for day in each.days]
    dates = [each for year in _YEARS for each in _dates(days, year)]
    gaps = [timedelta(seconds=each) for each in seconds if _DAY <= abs(each) <= 400 * _DAY]
    later = {((start + gap).month, (start + gap).day) for start in dates for gap in gaps}
    yield from ((day.place, "derived") for day in claim.days if day[1:] in later - around.days - asked.days)

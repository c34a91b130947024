"""Times and dates that can be worked out exactly: across zones, in parts, and by their weekday."""

from collections.abc import Iterator

import regex

from halluspan.text.values import Value
from halluspan.values.facts import is_year
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import Placed, whole
from halluspan.values.statement import Day, Statement

_AMERICAN = {"E": -5, "C": -6, "M": -7, "P": -8}
# Hours from UTC. A name for several zones, or for a zone in both seasons, has each.
_ZONES = {
    **dict.fromkeys(["CET", "MEZ"], (1, 2)),
    **dict.fromkeys(["CEST", "MESZ", "EET", "SAST"], (2,)),
    **dict.fromkeys(["EEST", "MSK"], (3,)),
    **dict.fromkeys(["JST", "KST"], (9,)),
    **dict.fromkeys(["SGT", "HKT"], (8,)),
    **{"BST": (1,), "IST": (5.5, 1), "AEST": (10,), "AEDT": (11,), "BRT": (-3,)},
    **{f"{zone}{kind}T": (hours, hours + 1) for zone, hours in _AMERICAN.items() for kind in ("", "S")},
    **{f"{zone}DT": (hours + 1,) for zone, hours in _AMERICAN.items()},
}
_ZONE = regex.compile(r"\b(?:\L<names>\b|(?:UTC|GMT) ?(?P<hours>[-+]\d\d?))", names=_ZONES)
_IN_UTC = regex.compile(r"\dZ\b|\b(?:UTC|GMT)\b|\+00:?00")
_IN_DIGITS = regex.compile(r"\d\d?[./]\d\d?[./](?:19|20)\d\d")
_BEFORE_DATE = regex.compile(r"[\s,]*(?:(?:the|den|dem|der|le|el) )?")
_DAY = 24 * 60
_MOST_BETWEEN = 7


def in_other_zones(claim: Statement, around: KeyedFacts) -> Iterator[Placed]:
    """The claim's times that the evidence gives in UTC."""
    named = list(_ZONE.finditer(claim.text)) if claim.times else []
    offsets = {hours for m in named for hours in ((int(m["hours"]),) if m["hours"] else _ZONES[m[0]])}
    given = (
        time for each in around.statements if offsets and _IN_UTC.search(each.text) for time in each.times
    )
    local = {(time.minutes + 60 * hours) % _DAY for time in given for hours in offsets}
    for time in claim.times:
        if time.minutes in local or (time.either_half and time.minutes + _DAY // 2 in local):
            yield time.place, "derived"


def _goes_on(first: Value, second: Value) -> bool:
    are_times = first.dimension == second.dimension == "time" and second.amount * second.size < first.size
    return are_times and 0 <= second.place[0] - whole(first)[1] <= _MOST_BETWEEN


def in_parts(claim: Statement, around: KeyedFacts) -> Iterator[Placed]:
    """As "3 minutes 32 seconds" gives 212 seconds."""
    lengths: list[list[Value]] = []
    for value in claim.numbers:
        if lengths and _goes_on(lengths[-1][-1], value):
            lengths[-1].append(value)
        else:
            lengths.append([value])
    for parts in (each for each in lengths if each[1:]):
        seconds = sum(part.amount * part.size for part in parts)
        given = (fact.amount * fact.size for fact, *_ in around.figures if fact.dimension == "time")
        if any(abs(each - seconds) < parts[-1].size for each in given):
            yield from ((whole(part), "stated") for part in parts)


def other_dates(claim: Statement, around: KeyedFacts) -> Iterator[Placed]:
    """Dates in digits whose day the evidence has in another month, where no length of time leads there."""
    lengths = (value for value in (*claim.numbers, *around.numbers) if value.dimension == "time")
    if not any(value.size >= _DAY * 60 for value in lengths):
        known = {place for place, *day in claim.days if tuple(day) in around.days}
        for (start, end), _, day in claim.days:
            date = _IN_DIGITS.match(claim.text, start)
            if date and (start, end) not in known and any(day == other for _, other in around.days):
                yield date.span(), "conflict"


def _weekdays_of(day: Day, years: set[float], around: KeyedFacts) -> Iterator[float]:
    """From the evidence's full dates, unless the claim names another year."""
    for each in around.statements:
        for name in each.names:
            is_date = name.kind == "weekdays" and (name.place, *day[1:]) in each.days
            if is_date and years <= {value.amount for value in each.numbers if value.place == name.place}:
                yield name.amount


def wrong_weekdays(claim: Statement, around: KeyedFacts) -> Iterator[Placed]:
    """A weekday before a date that the evidence gives in full, and that falls on another."""
    years = {value.amount for value in claim.numbers if is_year(value)}
    starting = {day.place[0]: day for day in reversed(claim.days)}
    for name in claim.names:
        before = _BEFORE_DATE.match(claim.text, name.place[1])
        if name.kind == "weekdays" and before and (day := starting.get(before.end())):
            known = set(_weekdays_of(day, years, around))
            if known and name.amount not in known and claim.text[name.place[0]].isalpha():
                yield name.place, "conflict"

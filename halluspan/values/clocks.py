"""Times and dates that can be worked out exactly: across zones, in parts, and by their weekday."""

from collections.abc import Iterator

import regex

from halluspan.text.values import Value
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import Placed, whole
from halluspan.values.statement import Statement

# Hours from UTC. A name for several zones, or for a zone in both seasons, has each.
_ZONES = {
    **dict.fromkeys(["CET", "MEZ"], (1, 2)),
    **dict.fromkeys(["CEST", "MESZ", "EET", "SAST"], (2,)),
    **dict.fromkeys(["EEST", "MSK"], (3,)),
    **dict.fromkeys(["JST", "KST"], (9,)),
    **dict.fromkeys(["SGT", "HKT"], (8,)),
    **{"BST": (1,), "IST": (5.5, 1), "AEST": (10,), "AEDT": (11,), "BRT": (-3,)},
    **{
        f"{zone}{kind}T": (hours, hours + 1)
        for zone, hours in zip("ECMP", range(-5, -9, -1), strict=True)
        for kind in ("", "S", "D")
    },
}
_ZONE = regex.compile(r"\b(?:\L<names>\b|(?:UTC|GMT) ?(?P<hours>[-+]\d\d?))", names=_ZONES)
_IN_UTC = regex.compile(r"\dZ\b|\b(?:UTC|GMT)\b|\+00:?00")
_IN_DIGITS = regex.compile(r"\d\d?[./]\d\d?[./](?:19|20)\d\d")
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


def other_dates(claim: Statement, around: KeyedFacts, asked: KeyedFacts) -> Iterator[Placed]:
    """Dates in digits that the evidence lacks, where it has others and no length of time leads to one."""
    lengths = (
        value for value in (*claim.numbers, *around.numbers, *asked.numbers) if value.dimension == "time"
    )
    if around.days and not any(value.size >= _DAY * 60 for value in lengths):
        known = {place for place, *day in claim.days if tuple(day) in around.days | asked.days}
        for start, end in {day.place for day in claim.days} - known:
            if date := _IN_DIGITS.match(claim.text, start):
                yield (start, max(end, date.end())), "conflict"


def wrong_weekdays(claim: Statement, around: KeyedFacts) -> Iterator[Placed]:
    """A weekday before a date that the evidence gives in full, and that falls on another."""
    named = [name for name in claim.names if name.kind == "weekdays" and claim.text[name.place[0]].isalpha()]
    for name, (place, month, day) in ((name, day) for name in named for day in claim.days):
        if (
            regex.fullmatch(r"[\s,]*(?:(?:the|den|dem|der|le|el) )?", claim.text[name.place[1] : place[0]])
            and name.place[1] <= place[0]
        ):
            known = {
                weekday.amount
                for each in around.statements
                for weekday in each.names
                if weekday.kind == "weekdays" and (weekday.place, month, day) in each.days
            }
            if known and name.amount not in known:
                yield name.place, "conflict"

"""Hours by weekday: "Monday to Friday, 9 to 5" must hold for every day in between."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from halluspan.text.spans import Range
from halluspan.values.statement import Statement

_WEEK = frozenset(range(1, 8))
_THROUGH = regex.compile(
    r"(?i)\s*(?:[-–—~〜至到]|to|through|thru|till?|until|bis|à|au|a|al|até|по|日から)\s*"
)
_SPANS = (
    (
        regex.compile(r"(?i)\b(?:week ?days|werktags|en semaine|entre semana)\b|工作日|平日"),
        frozenset(range(1, 6)),
    ),
    (regex.compile(r"(?i)\b(?:week-?ends?|wochenende|fines de semana)\b|周末|週末"), frozenset({6, 7})),
    (
        regex.compile(
            r"(?i)\b(?:(?:seven|7) days a week|every ?day|daily|täglich|tous les jours|todos los días)\b"
            r"|每天|毎日"
        ),
        _WEEK,
    ),
)
# The model reads these; pairing days with times would misread them.
_QUALIFIED = regex.compile(
    r"(?i)\b(?:except\w*|closed|not|but|most|vary\w*|außer|geschlossen|sauf|fermé|cerrado)\b|除|休"
)
_OPEN = regex.compile(r"(?i)\b(?:open|operat|geöffnet|ouvert|abiert)")
_LEAST_DAYS = 3


class _Mention(NamedTuple):
    place: Range
    days: frozenset[int] = frozenset()
    minutes: frozenset[int] = frozenset()


def _mentions(statement: Statement) -> list[_Mention]:
    """Runs of days and runs of times, by turns."""
    text, found = statement.text, [_Mention(t.place, minutes=frozenset({t.minutes})) for t in statement.times]
    weekdays = [name for name in statement.names if name.kind == "weekdays" and text[name.place[0]].isalpha()]
    for before, name in zip([None, *weekdays], weekdays, strict=False):
        days = {int(name.amount)}
        if before and _THROUGH.fullmatch(text, before.place[1], name.place[0]):
            days = {
                (int(before.amount) + step - 1) % 7 + 1
                for step in range(int(name.amount - before.amount) % 7 + 1)
            }
        found.append(_Mention(name.place, frozenset(days)))
    for pattern, span in _SPANS:
        if not (span is _WEEK and any(each.days for each in found)):
            found += [_Mention(match.span(), span) for match in pattern.finditer(text)]
    runs = [list(run) for _, run in groupby(sorted(found), lambda each: bool(each.days))]
    return [
        _Mention(
            (run[0].place[0], run[-1].place[1]),
            frozenset().union(*(each.days for each in run)),
            frozenset().union(*(each.minutes for each in run)),
        )
        for run in runs
    ]


def _entries(mentions: Sequence[_Mention]) -> Iterator[_Mention]:
    for one, other in zip(mentions[::2], mentions[1::2], strict=True):
        yield _Mention((one.place[0], other.place[1]), one.days | other.days, one.minutes | other.minutes)


class Timetable:
    def __init__(self, facts: Sequence[Statement]) -> None:
        self._hours: dict[int, frozenset[int]] = {}
        for mentions in (_mentions(fact) for fact in facts if fact.times):
            for entry in _entries(mentions) if len(mentions) % 2 == 0 else ():
                self._hours |= {day: self._hours.get(day, frozenset()) | entry.minutes for day in entry.days}

    def conflicts(self, claim: Statement) -> list[Range]:
        if len(self._hours) < _LEAST_DAYS or _QUALIFIED.search(claim.text):
            return []
        mentions = _mentions(claim)
        if len(mentions) == 1 and _OPEN.search(claim.text):
            return (
                [mentions[0].place]
                if len(mentions[0].days) > 2 and mentions[0].days - self._hours.keys()
                else []
            )
        entries = list(_entries(mentions)) if len(mentions) % 2 == 0 else []
        either_half = {time.minutes for time in claim.times if time.either_half}
        conflicts, later = [], frozenset[int]()
        # "Daily 9 to 5, and Friday until 8": a later entry overrides an earlier one.
        for entry in reversed(entries):
            for day in entry.days - later:
                hours = self._hours.get(day, frozenset())
                if any(t not in hours and not (t in either_half and t + 720 in hours) for t in entry.minutes):
                    conflicts.append(entry.place)
            later |= entry.days
        return conflicts

"""Clock times and numeric dates, each with one spelling, so that 5 PM meets 17:00."""

import calendar
from datetime import date
from typing import NamedTuple

import regex

from halluspan.text.emphasis import SEAM, without_seams
from halluspan.text.spans import Range

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAY = 24 * 60
_MOMENT = regex.compile(
    r"""(?xi) (?=[\dnm上下午晚早])
    (?: (?<![\d-]) (?P<year>[12]\d{3}) - (?P<month>\d\d) - (?P<day>\d\d) (?:T(?=\d)|(?![\d-]))
    | (?<![\d:.,]) (?P<hour>\d\d?) (?:[:.](?P<minute>[0-5]\d))? [ \u202f]? (?P<half>[ap]) (?:\.m\b|m\b)
    | (?P<half>上午|下午|晚上|早上|午前|午後) \s? (?P<hour>\d\d?)
        (?:[:：](?P<minute>[0-5]\d) | [点時](?:(?P<minute>[0-5]?\d)分)?)
    | (?<![\d:.,]) (?P<hour>\d\d?) (?: :(?P<minute>[0-5]\d) (?::[0-5]\d(?:\.\d+)?Z?|Z)? (?![\d:])
        | :(?P<minute>0)(?=-\d\d?:\d) | (?<=:\d\d?-\d\d?):(?P<minute>0)\b
        | \ ?h\ ?(?P<minute>[0-5]\d)\b | (?:\.(?P<minute>[0-5]\d))?(?=\ Uhr) | 時(?P<minute>[0-5]?\d)分 )
    | \b (?P<word>noon|midnight) \b )"""
)
_AFTERNOON = ("p", "下午", "晚上", "午後")


class Moment(NamedTuple):
    """A `day`, or a time in `minutes` after midnight. With `either_half`, it may be on a 12-hour clock."""

    place: Range
    day: date | None = None
    minutes: int = 0
    either_half: bool = False

    @property
    def spelling(self) -> str:
        if self.day:
            return f"{self.day.day} {_MONTHS[self.day.month - 1]} {self.day.year} "
        return f"{self.minutes // 60}:{self.minutes % 60:02}"


def _moment(match: regex.Match[str]) -> Moment | None:
    if match["year"]:
        year, month, day = map(int, match.group("year", "month", "day"))
        is_real = 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
        return Moment(match.span(), date(year, month, day)) if is_real else None
    if match["word"]:
        return Moment(match.span(), minutes=_DAY // 2 * (match["word"].lower() == "noon"))
    hour, half = int(match["hour"]), match["half"]
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half.lower() in _AFTERNOON)
    minutes = 60 * hour + int(match["minute"] or 0)
    return Moment(match.span(), None, minutes % _DAY, not half and hour <= 12) if hour <= 24 else None


def find_moments(text: str) -> list[Moment]:
    if SEAM in text:
        shown = without_seams(text)
        return [moment._replace(place=shown.back(moment.place)) for moment in find_moments(shown.text)]
    return [moment for match in _MOMENT.finditer(text) if (moment := _moment(match))]


def respelled(text: str) -> str:
    pieces, done = [], 0
    for moment in find_moments(text):
        pieces += [text[done : moment.place[0]], moment.spelling]
        done = moment.place[1]
    return "".join(pieces) + text[done:]

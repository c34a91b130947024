"""Numbers and dates: the ways to write one, and wrong values that look as likely as the right one."""

from collections.abc import Sequence
from datetime import date
from random import Random

from autolabel.synthetic.language import Language

# Each unit, the next smaller one, and how many of those it holds.
CONVERSIONS = {"km": ("m", 1000), "kg": ("g", 1000), "g": ("mg", 1000), "m": ("cm", 100)}
_HAN_DIGITS = "零一二三四五六七八九"


def is_year(value: int) -> bool:
    return 1000 <= value <= 2035


def other_number(value: int, nearby: Sequence[int], rng: Random, year: bool = False) -> int:
    """A value of the same size: one of `nearby`, a near miss, or one further off."""
    similar = [
        other
        for other in nearby
        if other != value and other > 1 and is_year(other) == year and value / 8 <= other <= value * 8
    ]
    if similar and rng.random() < 0.5:
        return rng.choice(similar)
    zeros = 0 if year or value < 100 else len(str(value)) - len(str(value).rstrip("0"))
    while True:
        if rng.random() < 0.4:
            other = value + rng.choice((-2, -1, 1, 2)) * 10**zeros
        elif year:
            other = value + rng.randint(-25, min(25, 2035 - value))
        else:
            other = int(round(value * rng.uniform(0.4, 2.2) + rng.randint(0, 3), -zeros))
        if other != value and other > 1:
            return other


def other_date(day: date, nearby: Sequence[int], rng: Random) -> date:
    """The same date but for its day, its month or its year."""
    while True:
        part = rng.choice(("day", "month", "year"))
        try:
            other = date(
                other_number(day.year, nearby, rng, year=True) if part == "year" else day.year,
                rng.randint(1, 12) if part == "month" else day.month,
                rng.randint(2, 28) if part == "day" else day.day,
            )
        except ValueError:
            continue
        if other != day:
            return other


def write_date(day: date, pattern: str, language: Language) -> str:
    return pattern.format(d=day.day, m=day.month, y=day.year, month=language.months[day.month - 1])


def number_styles(value: int, language: Language) -> list[str]:
    if value >= 10_000:
        return ["grouped", "plain", "rounded"]
    if value >= 1000:
        return ["grouped", "plain"]
    return ["plain", "words"] if value < (100 if language.code == "zh" else 13) else ["plain"]


def write_number(value: int, style: str, language: Language) -> str:
    if style == "words" and 2 <= value < 2 + len(language.numbers):
        return language.numbers[value - 2]
    if style == "words" and language.code == "zh" and 10 < value < 100:
        return f"{_HAN_DIGITS[value // 10]}十{_HAN_DIGITS[value % 10]}".removeprefix("一").removesuffix("零")
    if style == "rounded":
        return language.about.format(_rounded(value, language))
    return str(value) if style == "plain" else f"{value:,}".replace(",", language.thousands)


def _rounded(value: int, language: Language) -> str:
    value = round(value, 2 - len(str(value)))
    scale = {"zh": 10_000, "hi": 100_000}.get(language.code, 1_000_000)
    if value < scale:
        return write_number(value, "grouped", language)
    return language.million.format(f"{value / scale:g}".replace(".", language.decimal))


def write_both(value: int, other: int, language: Language, rng: Random) -> tuple[str, str]:
    """Both values in one style. Rounding is used only where it cannot hide the difference."""
    styles = [
        style
        for style in number_styles(value, language)
        if style in number_styles(other, language) and (style != "rounded" or abs(other / value - 1) > 0.2)
    ]
    style = rng.choice(styles)
    return write_number(value, style, language), write_number(other, style, language)

"""The values that fill a frame. A slot's name is its kind, with a 2 after it for a second of that kind."""

from datetime import date
from random import Random
from typing import Any

from autolabel.synthetic.language import Language, languages
from autolabel.synthetic.names import Names, latin_names
from autolabel.synthetic.sources import Source
from autolabel.synthetic.values import (
    CONVERSIONS,
    is_year,
    other_date,
    other_number,
    write_both,
    write_date,
    write_number,
)
from halluspan.text.matching import terms

NAME_KINDS = ("person", "firm", "city", "country")
DATE_KINDS = ("year", "date", "day", "weekday", "time")
_RANGES = {"n": (3, 60), "big": (1100, 9_000_000), "pct": (3, 60), "id": (100, 99_999), "money": (5, 900)}
_RANGES |= {"span": (3, 30), "far": (2, 90), "mass": (2, 40), "dose": (2, 9), "version": (11, 99)}
_UNITS = {"far": ("km", "m"), "mass": ("kg", "g"), "dose": ("g", "mg")}
_CURRENCIES = ("€", "$", "£")


def kind_of(slot: str) -> str:
    return slot.rstrip("2")


def _listed(kind: str, language: Language) -> list[str]:
    return {"person": language.people, "city": language.cities, "country": language.countries}[kind]


class Slots:
    """Draws values, from one source's evidence where it has some. A listed name is held as its index."""

    def __init__(self, source: Source, names: Names, rng: Random) -> None:
        self._rng = rng
        found = names.find(source.reply_text, source.language)
        self._people = [name.text for name in found if name.kind == "person"][:1]
        self._numbers = [int(term) for term in terms(source.reply_text) if term.isascii() and term.isdigit()]
        self._used: list[tuple[str, Any]] = []

    def draw(self, kind: str) -> Any:
        """A value that this pair does not hold yet, unless the kind has run out of them."""
        for _ in range(30):
            if (kind, (value := self._any(kind))) not in self._used:
                break
        self._used.append((kind, value))
        return value

    def _any(self, kind: str) -> Any:
        rng = self._rng
        if kind == "person" and self._people:
            return self._people.pop()
        if kind == "firm":
            return rng.choice(latin_names()["companies"])
        if kind in NAME_KINDS:
            return rng.randrange(len(_listed(kind, languages()["en"])))
        if kind == "year":
            return rng.choice([*[n for n in self._numbers if 1950 < n < 2026][:2], rng.randint(1995, 2025)])
        if kind in ("date", "day"):
            return date(self._any("year"), rng.randint(1, 12), rng.randint(2, 28))
        if kind in ("weekday", "time"):
            return rng.randrange(7) if kind == "weekday" else rng.randrange(7 * 4, 22 * 4)
        low, high = _RANGES[kind]
        own = [n for n in self._numbers if low <= n <= high and not is_year(n)]
        value = rng.choice([*own[:2], round(low * (high / low) ** rng.random())])
        if kind == "span":
            return value, rng.randrange(1, 4)
        if kind == "dose":
            return value * 50, 1
        if kind == "money":
            return value, rng.randrange(len(_CURRENCIES))
        return (value, 0) if kind in _UNITS else value

    def other(self, kind: str, value: Any, nearby: list[Any]) -> Any:
        """A wrong value for the slot, often one that the evidence holds in another place."""
        rng = self._rng
        if kind in ("span", "money", *_UNITS):
            return other_number(value[0], [amount for amount, _ in nearby], rng), value[1]
        nearby = [each for each in nearby if each != value and kind not in ("date", "day")]
        if nearby and rng.random() < 0.55:
            return rng.choice(nearby)
        while True:
            if kind in ("date", "day"):
                day = other_date(value, [], rng)
                if kind == "date" or day.year == value.year:
                    return day
            elif kind in (*NAME_KINDS, "weekday", "time"):
                if (other := self.draw(kind)) != value:
                    return other
            elif (other := other_number(value, [], rng, kind == "year")) < 100 or kind != "pct":
                return other

    def other_unit(self, kind: str, value: tuple[int, int]) -> tuple[int, int]:
        count = {"span": 5, "money": len(_CURRENCIES)}.get(kind, 2)
        return value[0], self._rng.choice([unit for unit in range(count) if unit != value[1]])

    def write(self, kind: str, values: list[Any], language: Language) -> list[str]:
        """Values of one kind in one style, chosen at random."""
        rng = self._rng
        if kind in NAME_KINDS:
            return [value if isinstance(value, str) else _listed(kind, language)[value] for value in values]
        if kind in ("date", "day"):
            pattern = language.day if kind == "day" else rng.choice(language.dates[:1] * 2 + language.dates)
            return [write_date(value, pattern, language) for value in values]
        if kind in ("n", "big"):
            return list(write_both(values[0], values[-1], language, rng))[: len(values)]
        if kind == "span":
            amounts = write_both(values[0][0], values[-1][0], language, rng)
            return [
                a + language.space + language.durations[v[1]] for a, v in zip(amounts, values, strict=False)
            ]
        if kind == "money":
            pattern = "{1}{0}" if language.code in ("en", "hi") else "{0} {1}"
            cents = rng.choice(("", "", language.decimal + "00"))
            return [pattern.format(f"{amount}{cents}", _CURRENCIES[unit]) for amount, unit in values]
        if kind in _UNITS:
            large, small = _UNITS[kind]
            if values[0][1] == values[-1][1] == 0 and rng.random() < 0.25:
                factor = CONVERSIONS[large][1]
                return [
                    f"{write_number(amount * factor, 'grouped', language)} {small}" for amount, _ in values
                ]
            return [f"{amount} {_UNITS[kind][unit]}" for amount, unit in values]
        if kind == "time" and language.code == "en" and rng.random() < 0.5:
            return [f"{(v // 4 - 1) % 12 + 1}:{v % 4 * 15:02} {'am' if v < 48 else 'pm'}" for v in values]
        plain = {
            "time": lambda value: f"{value // 4}:{value % 4 * 15:02}",
            "weekday": lambda value: language.weekdays[value],
            "version": lambda value: f"{value // 10}.{value % 10}",
            "pct": lambda value: f"{value}%",
        }
        return [plain[kind](value) if kind in plain else str(value) for value in values]

    def write_exact(self, kind: str, value: Any, language: Language) -> str:
        """For evidence, which must not round what the answer states exactly."""
        if kind == "big":
            return write_number(value, self._rng.choice(("grouped", "grouped", "plain")), language)
        return self.write(kind, [value], language)[0]

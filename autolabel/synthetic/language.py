"""What the generator knows of each language, from languages/LANG.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex

FOLDER = Path(__file__).with_name("languages")


@dataclass(frozen=True, eq=False)
class Language:
    """Lists of months, weekdays, numbers, durations and names have the same order in every language."""

    code: str
    thousands: str
    decimal: str
    digits: str
    about: str
    million: str
    day: str
    months: list[str]
    weekdays: list[str]
    dates: list[str]
    numbers: list[str]
    units: list[str]
    durations: list[str]
    people: list[str]
    cities: list[str]
    countries: list[str]
    negations: list[str]
    antonyms: list[str]
    bounds: list[str]
    asides: list[str]
    doubts: list[str]
    openers: list[str]
    attributions: list[str]
    closers: list[str]
    refusals: list[str]
    questions: list[str]
    yes: list[str]
    no: list[str]

    @property
    def space(self) -> str:
        return "" if self.code == "zh" else " "

    def find(self, phrases: list[str], text: str) -> list[regex.Match[str]]:
        """Whole-word matches, the longest phrase first."""
        return list(_phrase_pattern(tuple(phrases), bool(self.space)).finditer(text))


@cache
def _phrase_pattern(phrases: tuple[str, ...], spaced: bool) -> regex.Pattern[str]:
    choices = "|".join(map(regex.escape, sorted(phrases, key=len, reverse=True)))
    return regex.compile(rf"(?<![\w-])(?:{choices})(?![\w'’-])" if spaced else choices)


@cache
def languages() -> dict[str, Language]:
    found = {}
    for path in sorted(FOLDER.glob("*.toml")):
        content = tomllib.loads(path.read_text(encoding="utf-8"))
        lists = {name: text.split("|") for name, text in content.pop("lists").items()}
        found[path.stem] = Language(code=path.stem, **content, **lists)
    return found

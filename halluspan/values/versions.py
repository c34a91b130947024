"""Versions of three parts, such as 16.1.2, which would pass for 16.2.1 if read as numbers."""

from collections.abc import Iterator

import regex

from halluspan.text.spans import Range
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import Setting

_VERSION = regex.compile(r"(?<![\d.])\d{1,3}(?:\.\d\d?){2}(?!\.?\d|\.[x*])")
_DOTTED = regex.compile(r"(?<![\d.])\d{1,4}(?:\.\d{1,6}){1,3}")


def _parts(version: str) -> tuple[int, ...]:
    """3.11 is 3.11.0, and 2.4.1.300 is a build of 2.4.1."""
    return (*map(int, version.split(".")), 0)[:3]


def other_versions(setting: Setting[KeyedFacts]) -> Iterator[Range]:
    """The claim's that the evidence lacks, where it has another with the same first part."""
    if not (versions := list(_VERSION.finditer(setting.claim.text))):
        return
    texts = [unit.text for unit in (*setting.around.units, *setting.asked.units)]
    known = {_parts(each) for text in texts for each in _DOTTED.findall(text)}
    firsts = {_parts(each)[0] for text in texts for each in _VERSION.findall(text)}
    # 1.3.25 may be the date 01.03.2025.
    known |= {(day, month, year % 100) for day, month, year in known if year > 1900}
    for version in versions:
        parts = _parts(version[0])
        if parts not in known and parts[0] in firsts:
            yield version.span()

"""A claim's values that its evidence writes another way. The encoder cannot convert, so it reads that way."""

from collections.abc import Iterable, Iterator

import regex

from halluspan.text.emphasis import seamless
from halluspan.text.moments import respelled
from halluspan.text.rewritten import Edit
from halluspan.text.values import Value
from halluspan.values.facts import is_year
from halluspan.values.scales import CURRENCIES
from halluspan.values.setting import Setting, whole
from halluspan.values.strict import StrictFacts

_AFTER_SIGN = regex.compile(r"(?<=\p{Sc}\s*)")


def _numbers(setting: Setting[StrictFacts], borne_out: Iterable[Value]) -> Iterator[Edit]:
    _, claim, best, around, _ = setting
    for value in borne_out:
        if (
            value.kind != "digits"
            or is_year(value)
            or any(v.written == value.written for v in around.numbers)
        ):
            continue
        if found := best.spelling_of(claim, value) or around.spelling_of(claim, value):
            fact, written = found
            is_signed = _AFTER_SIGN.match(claim.text, value.place[0])
            # A bare number in place of "2 million dollars" would leave the currency unread.
            if fact.dimension or value.dimension not in CURRENCIES or is_signed:
                yield whole(value), written


def _times(setting: Setting[StrictFacts]) -> Iterator[Edit]:
    for place, _, minutes, _ in setting.claim.times:
        written = respelled(setting.around.time_spellings.get(minutes, ""))
        if written and written != respelled(seamless(setting.claim.text[slice(*place)])):
            yield place, written


def restated(setting: Setting[StrictFacts], borne_out: Iterable[Value]) -> list[Edit]:
    """At their ranges in the whole answer."""
    edits = *_numbers(setting, borne_out), *_times(setting)
    return sorted(((setting.start + start, setting.start + end), written) for (start, end), written in edits)

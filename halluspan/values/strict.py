"""Facts among which a number that stands for something else excuses no wrong value."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import regex

from halluspan.text.values import Value
from halluspan.values.codes import find_codes
from halluspan.values.facts import compared, is_year
from halluspan.values.keyed import unit_of_key
from halluspan.values.scales import CURRENCIES, ScaledFacts
from halluspan.values.setting import whole
from halluspan.values.statement import Statement, read_statement, step_of

_FREE = regex.compile(
    r"(?i)(?<!-|feel )\b(?:free|no (?:charge|cost|fee)|waived|kostenlos|gr[aá]tis|gratuit\w*)\b|免费|無料"
)
_DOTTED_TIME = regex.compile(r"([01]?\d|2[0-3])\.([0-5]\d)")
_GLUED_M, _M = regex.compile(r"[\d.]+m"), {("length", 1), ("time", 60), ("data", 1e6)}
# The 4 of "4B" or "Section 4.2".
_LABEL = regex.compile(r"(?<=(?:§|\b(?i:section|clause|article|chapter|page|step)) ?)\d|\d+\p{Lu}\b")
# As in "at 9" or "8-8 pm".
_HOUR_WITHOUT_HALF = regex.compile(
    r"(?i)\bat (\d\d?)\b(?![:.]\d| ?[ap]\.?m)|\b(\d\d?)(?::\d\d)? ?(?:[-–]|to) ?\d\d?(?::\d\d)? ?[ap]"
)
_HALF_DAY = 720
_BINARY, _LEAST_BYTES = 1.024, 10_000


def _dotted_minutes(written: str) -> int | None:
    time = _DOTTED_TIME.fullmatch(written)
    return 60 * int(time[1]) + int(time[2]) if time else None


def _as_sizes(value: Value, fact: Value) -> Iterator[Value]:
    """A large, odd, bare number may be in bytes, and a kilobyte may be 1,024 of them."""
    if (
        value.dimension == "data"
        and not fact.dimension
        and fact.amount >= _LEAST_BYTES
        and fact.amount % 1000
    ):
        yield (fact := replace(fact, dimension="data"))
    if value.dimension == fact.dimension == "data" and fact.size != value.size:
        yield replace(fact, amount=fact.amount * _BINARY ** math.log(fact.size / value.size, 1000))


def _is_in_binary_k(value: Value, fact: Value) -> bool:
    """The K of 128K may be 1,024."""
    return value.amount == 1000 * value.written and fact.amount == 1024 * value.written


def _shares_an_m(value: Value, written: str, fact: Value, its: str) -> bool:
    """The m of 47m may be metres, minutes or megabytes."""
    meanings = {(each.dimension, each.size) for each in (value, fact)}
    return value.written == fact.written and meanings <= _M and any(map(_GLUED_M.fullmatch, (written, its)))


def _converts(value: Value, step: float, fact: Value) -> bool:
    """Exactly, or rounded at another scale, as 1,204,000 is to 1.2 million."""
    if not fact.dimension and value.dimension not in (None, "share", *CURRENCIES):
        return False
    status = compared(value, step, fact, says_minus=True)
    is_rescaled = not math.isclose(fact.amount * value.written, value.amount * fact.written)
    return status == "stated" or (
        status == "rounded" and is_rescaled and abs(fact.amount - value.amount) <= step / 2
    )


class StrictFacts(ScaledFacts):
    @cached_property
    def _bystanders(self) -> set[Value]:
        """Days of the month, and the digits of codes and labels."""
        found = set()
        for each in self.statements:
            places = [day.place for day in each.days] + [place for place, _ in find_codes(each.text)]
            for value in each.numbers:
                if _LABEL.match(each.text, value.place[0]) or any(a <= value.place[0] < b for a, b in places):
                    found.add(value)
        return found

    @cached_property
    def _currencies(self) -> set[str]:
        """Those whose code or sign fills a cell, or ends a key, as in "price usd"."""
        cells = [cell for unit in self.units for cell in unit.cells]
        meanings = [self.lexicon.meaning(cell.text) for cell in cells if 0 < len(cell.text) <= 3]
        meanings += [unit_of_key(cell.key, self.lexicon) for cell in cells]
        return {meaning.kind for meaning in meanings if meaning and meaning.kind in CURRENCIES}

    @cached_property
    def _spelled(self) -> list[tuple[Value, str]]:
        """Each number, with its key's unit if it has one, and how it is written."""
        cells = (read_statement(cell.text, self.lexicon) for unit in self.units for cell in unit.cells)
        written = {(whole(v), v.amount): each.text[slice(*whole(v))] for each in cells for v in each.numbers}
        keyed = [(fact, written[whole(fact), fact.amount]) for fact, _, key in self.figures if key]
        return keyed + [(v, each.text[slice(*whole(v))]) for each in self.statements for v in each.numbers]

    @cached_property
    def time_spellings(self) -> dict[int | None, str]:
        """By minutes after midnight. 18.40 may be a time, and 8:30-5:30 may end in the afternoon."""
        spellings = {_dotted_minutes(written): written for _, written in self._spelled}
        for each in self.statements:
            spellings |= {time.minutes: each.text[slice(*time.place)] for time in each.times}
            for start, end in pairwise(each.times):
                if (
                    end.either_half
                    and end.minutes < start.minutes
                    and end.place[0] - start.place[1] <= len(" to ")
                ):
                    spellings[end.minutes + _HALF_DAY] = each.text[slice(*end.place)]
        return spellings

    def spelling_of(self, claim: Statement, value: Value) -> tuple[Value, str] | None:
        """The fact that gives it in another unit or scale, and how that is written."""
        step = step_of(claim, value)
        for fact, written in self._spelled:
            ways = (fact, *_as_sizes(value, fact)) if fact.written != value.written else ()
            if any(_converts(value, step, each) or _is_in_binary_k(value, each) for each in ways):
                return fact, written
        return None

    def _rivals(self, value: Value) -> Iterable[Value]:
        """Beside "10 micrograms", the bare 10 of "1 in 10" does not bear out "10 mg"."""
        rivals = list(super()._rivals(value))
        if not value.dimension or is_year(value):
            return rivals
        # The 2 of "1/2 cup" may be a month, and is no amount.
        taken = {v.written for v in rivals if v.dimension == value.dimension and not v.may_be_month}
        taken -= {fact.written for fact, _, key in self.figures if key}
        kept = (v for v in rivals if v.dimension or not (v.written in taken or v in self._bystanders))
        return [*kept, *(size for fact, *_ in self.figures for size in _as_sizes(value, fact))]

    def _has_other_currency(self, value: Value) -> bool:
        if value.dimension not in CURRENCIES or not self._currencies:
            return False
        named = {kind for kind, *_ in self._loose_words} | {fact.dimension for fact in self.numbers}
        return value.dimension not in named | self._currencies

    def _holds_otherwise(self, claim: Statement, value: Value) -> bool:
        """As 5.4.5 holds 5.4, 14:30 holds 14.30, and "no charge" holds $0."""
        written = claim.text[slice(*whole(value))]
        if any(
            _is_in_binary_k(value, fact) or _shares_an_m(value, written, fact, its)
            for fact, its in self._spelled
        ):
            return True
        if value.dimension:
            is_nothing = value.dimension in CURRENCIES and not value.amount
            return is_nothing and any(_FREE.search(unit.text) for unit in self.units)
        is_prefix = "." in written and any(each.startswith(f"{written}.") for each in self.versions)
        return is_prefix or _dotted_minutes(written) in self.minutes

    def of_number(self, claim: Statement, value: Value) -> str | None:
        status = super().of_number(claim, value)
        if status == "stated":
            return "conflict" if self._has_other_currency(value) else status
        if self._holds_otherwise(claim, value):
            return "stated"
        return "conflict" if self.misscales(claim, value) and not self.spelling_of(claim, value) else status

    def _denies_half(self, minutes: int) -> bool:
        """Whether it has this time only in the other half of the day. 09:30 is in the morning."""
        bare = {int(a or b) for unit in self.units for a, b in _HOUR_WITHOUT_HALF.findall(unit.text)}
        return (minutes // 60 % 12 or 12) not in bare and any(
            abs(time.minutes - minutes) == _HALF_DAY
            and (not time.either_half or each.text[time.place[0]] == "0")
            for each in self.statements
            for time in each.times
        )

    def of_time(self, minutes: int, either_half: bool) -> str | None:
        status = "stated" if minutes in self.time_spellings else super().of_time(minutes, either_half)
        return "conflict" if status != "stated" and not either_half and self._denies_half(minutes) else status

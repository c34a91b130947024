"""Everything with a value that one stretch of text states: numbers, times, days and weekdays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex
from text_to_num import alpha2digit, text2num

from halluspan.text.emphasis import SEAM, without_seams
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import ascii_digits
from halluspan.text.moments import Moment, find_moments
from halluspan.text.rewritten import Rewritten
from halluspan.text.spans import Range
from halluspan.text.values import Value, find_values

_NUMBER_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl")
# In running text, the parser takes these for numbers only beside another.
_NUMBERS_BY_CONTEXT = ("o", "neuf")
_WORD = regex.compile(r"\p{Latin}+")
# Only runs that hold a ten or a hundred are worth a parser's time; the lexicon has the simple numbers.
_COMPOUND = regex.compile(
    r"(?i)h[uo]nd[er]|thousand|t?[ad]u[si]i?z?end|[cz]i?ent|quin[ih]ent|cents?\b|vingt|soixante|[zßt]ig\b"
    r"|[ae]nta|v[ei]+nt[ie]|ente\b|ante\b|\bmil+[ae]?\b|mila"
)
_NUMERIC_DAY = regex.compile(r"(?<![\d./])(\d\d?)(?:[./](\d\d?)[./](?=\d{2})|\s?月\s?(\d\d?))")
_BESIDE_MONTH = regex.compile(r"(?i)(?:st|nd|rd|th|er|º|\.)? (?:(?:of|de|di) )?")
_VERSION = regex.compile(
    r"(?<=(?:\b\p{Lu}[\w.+#]{0,20}|(?i:versi\w+)) |\b[vV]|版本 ?)\d+\.\d+"
    r"|(?<![\d.])\d+\.\d\d?\.\d{1,2}(?![\d.]\d)"
)
_AFTER_DIGIT = regex.compile(r"\d\s*$")
_MOST_WORDS = 9


class Day(NamedTuple):
    place: Range
    month: int
    day: int


@dataclass(frozen=True)
class Statement:
    """`versions` holds the spelling of each number that may be one, by where it starts: 3.10 is not 3.1."""

    text: str
    numbers: list[Value]
    names: list[Value]
    times: list[Moment]
    days: list[Day]
    versions: dict[int, str]


@lru_cache(maxsize=50_000)
def _number_in_words(words: str) -> int | None:
    for language in _NUMBER_LANGUAGES:
        try:
            return text2num(words, language)
        except ValueError:
            continue
    return None


def _may_be_numbers(words: Sequence[str]) -> set[str]:
    """Asked of all the words at once, since each call to the parser builds its language anew."""
    listed = " ; ".join(words)
    found = {word for word in words if word.lower() in _NUMBERS_BY_CONTEXT}
    for spelled in {alpha2digit(listed, language, 0) for language in _NUMBER_LANGUAGES} - {listed}:
        found.update(word for word, read in zip(words, spelled.split(" ; "), strict=True) if read != word)
    return found


def _with_digits(text: str) -> str:
    """Compounds such as "two hundred and fifty" as digits, padded so that offsets hold."""
    if not _COMPOUND.search(text):
        return text
    words, result, at = [match.span() for match in _WORD.finditer(text)], list(text), 0
    numbers = _may_be_numbers([text[start:end] for start, end in words])
    while at < len(words):
        start, taken = words[at][0], 1
        if (word := text[slice(*words[at])]) in numbers and _number_in_words(word) is not None:
            for count in range(min(_MOST_WORDS, len(words) - at), 0, -1):
                end = words[at + count - 1][1]
                amount = _number_in_words(text[start:end])
                is_scale = _AFTER_DIGIT.search(text, pos=max(start - 3, 0), endpos=start)
                if (
                    amount
                    and amount > 20
                    and not is_scale
                    and (count > 1 or (end - start > 6 and amount < 1e6))
                ):
                    result[start:end], taken = str(amount).rjust(end - start, "0")[: end - start], count
                    break
        at += taken
    return "".join(result)


def _days(text: str, values: list[Value]) -> Iterator[Day]:
    for match in _NUMERIC_DAY.finditer(text):
        first, second = int(match[1]), int(match[2] or match[3])
        yield Day(match.span(), first, second)
        if match[2]:
            yield Day(match.span(), second, first)
    for left, right in pairwise(values):
        month, day = (left, right) if left.kind == "months" else (right, left)
        is_day = day.kind == "digits" and day.amount in range(1, 32) and not day.dimension
        if month.kind == "months" and is_day and _BESIDE_MONTH.fullmatch(text, left.place[1], right.place[0]):
            yield Day((left.place[0], right.place[1]), int(month.amount), int(day.amount))


def step_of(claim: Statement, value: Value) -> float:
    """The step of the last digit that the writer vouches for: 0.1 in 47.3, 1,000 in 27,000."""
    if value.step or value.kind != "digits":
        return value.step or 1.0
    written = claim.text[slice(*value.place)]
    scale = value.amount / value.written if value.written else 1.0
    digits = "".join(filter(str.isdigit, written))
    whole = str(int(value.written))
    decimals = len(digits.lstrip("0") if value.written >= 1 else digits) - len(whole) if digits else 0
    zeros = len(whole) - len(whole.rstrip("0")) if value.written else 0
    return scale * 10.0 ** (-decimals if decimals > 0 else zeros)


def _placed_in(text: str, stated: Statement, copy: Rewritten) -> Statement:
    """What was read in a `copy` of `text`, at the text's own ranges."""
    back = copy.back

    def placed(value: Value) -> Value:
        scale, step = value.scale and back(value.scale), step_of(stated, value)
        return replace(value, place=back(value.place), scale=scale, step=step)

    return Statement(
        text,
        list(map(placed, stated.numbers)),
        list(map(placed, stated.names)),
        [time._replace(place=back(time.place)) for time in stated.times],
        [day._replace(place=back(day.place)) for day in stated.days],
        {back((start, start + 1))[0]: spelling for start, spelling in stated.versions.items()},
    )


@lru_cache(maxsize=4096)
def read_statement(text: str, lexicon: Lexicon) -> Statement:
    if SEAM in text:
        shown = without_seams(text)
        return _placed_in(text, read_statement(shown.text, lexicon), shown)
    if edits := lexicon.edits(ascii_digits(text)):
        respelled = Rewritten(text, edits)
        return _placed_in(text, _as_written(respelled.text, lexicon), respelled)
    return _as_written(text, lexicon)


def _as_written(text: str, lexicon: Lexicon) -> Statement:
    plain = ascii_digits(text).replace("−", "-")
    moments = find_moments(plain)
    masked = list(plain)
    for (start, end), *_ in moments:
        masked[start:end] = "#" * (end - start)
    plain = _with_digits("".join(masked))
    values = [
        value if value.kind != "digits" or text[value.place[0]].isdigit() else replace(value, kind="words")
        for value in find_values(plain, lexicon)
    ]
    days = list(_days(plain, values))
    for place, day, *_ in moments:
        if day:
            days.append(Day(place, day.month, day.day))
            parts = (
                ("digits", day.year),
                ("digits", day.day),
                ("months", day.month),
                ("weekdays", day.isoweekday()),
            )
            values += [Value(kind, place, amount, amount) for kind, amount in parts]
    return Statement(
        text,
        [value for value in values if value.kind in ("digits", "words")],
        [value for value in values if value.kind in ("months", "weekdays")],
        [moment for moment in moments if not moment.day],
        days,
        {match.start(): match[0] for match in _VERSION.finditer(plain)},
    )

"""The numbers, quantities, months and weekdays that a text states, whatever their spelling or language."""

from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from halluspan.text.lexicon import HAN_DIGITS, Lexicon, Meaning
from halluspan.text.matching import terms
from halluspan.text.spans import Range

_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}
_LONGEST_NUMBER = 30
_DATE_PART = regex.compile(r"(?<=\d[-/])\d\d?(?!\d)|\d\d?(?=[-/]\d|\s?月)")

_HOUR = regex.compile(
    r"(?i)\d\d?(?:[:.]\d\d|\s?(?:[ap]\.?m\b|h\b|uhr|o.clock|heures|बजे|[点时時]))|\p{Han}{1,3}点"
)
_SHORT_YEAR = regex.compile(r"(?<=['’]|\d[-–/])\d\d(?!\d)|\d0(?:s|er|年代)")
_SIGN = regex.compile(r"(?<=(?<![\w)%])([-−+]))")
_CURRENCIES = ("euro", "dollar")
_OTHER_CURRENCY = regex.compile(r"(?i)\p{Sc}|gbp|pounds")


@dataclass(frozen=True)
class Value:
    """`kind` is digits, words, months or weekdays. `amount` is `written` times any word such as "million".

    `scale` is where that word and the unit stand. `size` is the unit's, in its dimension's base unit.
    `sign` is 0 unless one is written: "fell 5%" may stand for -5%. `step` is set where the text at
    `place` does not show it.
    """

    kind: str
    place: Range
    written: float
    amount: float
    scale: Range | None = None
    dimension: str | None = None
    size: float = 1.0
    sign: int = 0
    may_be_month: bool = False
    may_be_hour: bool = False
    may_be_short_year: bool = False
    step: float | None = None


def _han_amount(numeral: str) -> int:
    total = digits = 0
    for character in numeral:
        if character in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[character], 0
        else:
            digits = digits * 10 + HAN_DIGITS[character]
    return total + digits


@lru_cache(maxsize=256)
def find_values(text: str, lexicon: Lexicon) -> tuple[Value, ...]:
    values: list[Value] = []
    tokens = list(lexicon.tokens.finditer(text))
    meanings = [None if token.lastgroup else lexicon.meaning(token[0]) for token in tokens]
    prefixes = _read_prices(tokens, meanings) if lexicon.prices else set()
    # The number that a word such as "million" or "km" would belong to.
    open_number = False
    for at, (token, meaning) in enumerate(zip(tokens, meanings, strict=True)):
        before, open_number = open_number, False
        if token.lastgroup and len(token[0]) <= _LONGEST_NUMBER and token[0] != "一":
            numerals, symbol = _numerals(token), _currency(at - 1, tokens, meanings)
            if symbol and (at - 1 in prefixes or not (at > 1 and tokens[at - 2].lastgroup)):
                numerals = [replace(value, dimension=symbol.kind, size=symbol.size) for value in numerals]
            values += numerals
            open_number = bool(numerals)
        elif (
            meaning is None
            or at in prefixes
            or (meaning.ambiguous and not _is_confirmed(meaning, at, tokens, meanings))
        ):
            continue
        elif meaning.kind in ("months", "weekdays"):
            values.append(Value(meaning.kind, token.span(), meaning.size, meaning.size))
        elif meaning.kind == "numbers":
            start, amount = token.start(), meaning.size
            if (
                before
                and values[-1].kind == "words"
                and values[-1].amount > amount
                and not values[-1].amount % 10
            ):
                start, amount = values[-1].place[0], values.pop().amount + amount
            values.append(Value("words", (start, token.end()), amount, amount))
            open_number = True
        elif before and (meaning.kind == "magnitudes" or values[-1].dimension is None):
            last = replace(values[-1], scale=((values[-1].scale or token.span())[0], token.end()))
            open_number = meaning.kind == "magnitudes"
            scaled = replace(last, amount=last.amount * meaning.size)
            values[-1] = scaled if open_number else replace(last, dimension=meaning.kind, size=meaning.size)
    return tuple(values)


def _currency(at: int, tokens: list[regex.Match[str]], meanings: list[Meaning | None]) -> Meaning | None:
    meaning = meanings[at] if 0 <= at < len(meanings) else None
    is_money = meaning and (meaning.kind in _CURRENCIES or _OTHER_CURRENCY.fullmatch(tokens[at][0]))
    return meaning if is_money else None


def _read_prices(tokens: list[regex.Match[str]], meanings: list[Meaning | None]) -> set[int]:
    """Make the "m" of "£5m" or "5 M€" a million, and find the signs that open a price, as in "2020 £5"."""
    prefixes = set()
    for at, token in enumerate(tokens):
        if token[0] in ("m", "M") and any(_currency(near, tokens, meanings) for near in (at - 2, at + 1)):
            meanings[at] = Meaning("magnitudes", 1e6)
        elif (
            token.lastgroup == "digits"
            and _currency(at - 1, tokens, meanings)
            and token.string.endswith(f" {tokens[at - 1][0]}", 0, token.start())
        ):
            prefixes.add(at - 1)
    return prefixes


def _numerals(token: regex.Match[str]) -> list[Value]:
    text, start = token.string, token.start()
    if token.lastgroup == "han":
        kind, parts = "words", [float(_han_amount(token[0]))]
    else:
        kind, parts = "digits", [float(part) for part in terms(token[0]) if part.isascii()]
    sign = _SIGN.match(text, start)
    return [
        Value(
            kind,
            token.span(),
            part,
            part,
            sign=0 if sign is None else 1 if sign[1] == "+" else -1,
            may_be_month=len(parts) > 2 or bool(_DATE_PART.match(text, start)),
            may_be_hour=bool(_HOUR.match(text, start)),
            may_be_short_year=len(parts) > 2 or bool(_SHORT_YEAR.match(text, start)),
        )
        for part in parts
    ]


def _is_confirmed(
    meaning: Meaning, at: int, tokens: list[regex.Match[str]], meanings: list[Meaning | None]
) -> bool:
    if meaning.kind == "months":
        return any(token.lastgroup == "digits" for token in tokens[max(at - 2, 0) : at + 3])
    following = meanings[at + 1] if at + 1 < len(meanings) else None
    return following is not None and following.kind not in ("months", "weekdays")

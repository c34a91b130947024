"""Order numbers, hosts, hashes and telephone numbers: each is compared whole, and is no amount."""

from collections.abc import Iterator
from functools import lru_cache

import regex
from rapidfuzz.fuzz import ratio

from halluspan.text.spans import Range
from halluspan.values.facts import Facts
from halluspan.values.setting import Placed

_CODE = regex.compile(
    r"""(?ax) (?<![\w.-]) (?=[\w.-]{4}|[A-Z]\d\d)
    # Not a version, a period, a price or a word with a number, which can be written in other ways.
    (?! [vV]\d+\.\d | (?:[FC]Y|Q\d|H\d-|USD|EUR|GBP|CHF|INR|Rs\.?)[\d.-]+\b
      | [A-Z]?[a-z]+-(?:19|20)\d\ds?\b | (?i:under|over|top|mid|pre|post|early|late|sub)-\d )
    # After a first digit, letters may be a unit, as in 20GB or 7h35m, unless they come again and again.
    (?: (?=[A-Za-z][\w.-]{0,60}\d) | (?=(?:\d++[A-Za-z]++){2}\d) (?![\dhm]+s?\b) (?=\w{7})
      | (?!\d+(?:\.\d{3}){3}) (?=\d+(?:\.\d+){3}(?!\.?\d)) )
    \w++ (?:[-.]\w++)*+"""
)
_HASH = regex.compile(r"[0-9a-f]{7,}")
_GROUPS = regex.compile(r"\d(?:[ ()-]{0,2}\d){6,}+")
_LEAST_DIGITS, _LOCAL_DIGITS = 7, 8
_ALIKE, _ALIKE_IN_SHAPE = 80, 50
_LONGEST = 80
# Past these, a claim's codes are read as numbers, and the evidence's are no rivals.
_MOST_CODES, _MOST_SPARE = 24, 200


@lru_cache(maxsize=4096)
def find_codes(text: str) -> list[tuple[Range, str]]:
    return [(match.span(), match[0]) for match in _CODE.finditer(text) if len(match[0]) <= _LONGEST]


@lru_cache(maxsize=4096)
def _bare(code: str) -> str:
    return regex.sub(r"[\W_]", "", code.lower())


@lru_cache(maxsize=4096)
def _shape(code: str) -> list[bool]:
    return list(map(str.isdigit, _bare(code)))


def look_alike(one: str, other: str) -> bool:
    """Whether one may have been miswritten as the other."""
    if _HASH.fullmatch(one) and _HASH.fullmatch(other):
        return True
    least = _ALIKE_IN_SHAPE if _shape(one) == _shape(other) else _ALIKE
    return ratio(_bare(one), _bare(other)) >= least


def _is_held(code: str, text: str) -> bool:
    """With other separators too, as the start of a hash, or as us-east-1 is in us-east-1a."""
    parts = r"[\W_]{0,2}".join(regex.findall(r"[a-z]+|\d+", code.lower().removesuffix("s")))
    end = "" if _HASH.fullmatch(code) else r"(?:(?<=\d)[a-z]|s)?(?![a-z\d])"
    return bool(regex.search(rf"(?a)(?<![a-z\d]){parts}{end}", text))


def _digits(text: str) -> Iterator[tuple[Range, str]]:
    """Without the 0 that a number has only within its country."""
    return ((match.span(), _bare(match[0]).lstrip("0")) for match in _GROUPS.finditer(text))


def code_statuses(claim: str, around: Facts, asked: Facts) -> Iterator[Placed]:
    """A code that the evidence lacks is in "conflict" if it has a like one that the claim leaves out."""
    codes = find_codes(claim)[:_MOST_CODES]
    grouped = [each for each in _digits(claim) if len(each[1]) >= _LEAST_DIGITS][:_MOST_CODES]
    if not (codes or grouped):
        return
    known, question = ("\n".join(unit.text for unit in facts.units) for facts in (around, asked))
    held = [code for unit in around.units for _, code in find_codes(unit.text)][:_MOST_SPARE]
    # The A100 of A100-SXM4 is a code too.
    held += [code for each in held for _, code in find_codes(each.partition("-")[0])]
    spare = set(held) - {code for _, code in find_codes(claim)}
    for place, code in codes:
        if _is_held(code, known.lower()):
            yield place, "stated"
        elif not _is_held(code, question.lower()):
            yield place, "conflict" if any(look_alike(code, each) for each in spare) else "absent"
    whole = [digits for _, digits in _digits(known) if len(digits) >= _LEAST_DIGITS]
    for place, digits in grouped:
        # One of the two may lack its country's code.
        pairs = (sorted((each, digits), key=len) for each in whole)
        is_held = any(
            long.endswith(short) and (short == long or len(short) > _LOCAL_DIGITS) for short, long in pairs
        )
        if is_held and not claim[slice(*place)].isdigit():
            yield place, "stated"

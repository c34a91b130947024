"""The values and names in a text, and what one would become if another took its place."""

import math
from functools import lru_cache
from typing import NamedTuple

import regex

from halluspan.doc import Cell
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range
from halluspan.values.codes import find_codes, look_alike
from halluspan.values.facts import is_year
from halluspan.values.keyed import unit_of_key
from halluspan.values.statement import read_statement

_NAME_WORD = r"\p{Lu}[\p{L}\p{M}]*(?:[-'’]\p{Lu}[\p{L}\p{M}]+|-\p{Ll}+)*"
_NAME = regex.compile(
    rf"\b{_NAME_WORD}(?: (?:(?:van|von|de|da|di|del|der|la|al|bin) )?{_NAME_WORD}){{0,4}}\b"
    rf"|[\p{{Katakana}}ー・]{{3,}}"
)
_SIGN = regex.compile(r"(?<![\w)%])[-−+]$")
_NUMERIC_DATE = regex.compile(r"\d+[-./]\d\d?[-./]\d{2}(?:\d\d|T)?")
_REPLIES = ("Yes", "No", "Ja", "Nein", "Oui", "Non", "Sí", "Sì", "Sim", "Não")
_OTHER_MARK = str.maketrans(".,", ",.")
_FAR_LARGER, _CONVERSION = 1000, 0.05


class Item(NamedTuple):
    """A value or a name. `core` is its number alone; `same` is equal for two spellings of one thing."""

    kind: str
    place: Range
    core: Range
    same: object
    dimension: str | None = None
    scale: tuple[float, float] = (1.0, 1.0)
    written: float | None = None


@lru_cache(maxsize=1024)
def items_of(text: str, lexicon: Lexicon) -> list[Item]:
    stated = read_statement(text, lexicon)
    items = [Item("time", time.place, time.place, time.minutes) for time in stated.times]
    items += [Item(name.kind, name.place, name.place, name.amount) for name in stated.names]
    days = {day.place for day in stated.days}
    for value in stated.numbers:
        core = value.place[0] - bool(value.sign and _SIGN.search(text, endpos=value.place[0])), value.place[1]
        is_day = value.amount <= 31 and any(a <= core[0] < b for a, b in days)
        kind = "year" if is_year(value) else "day" if is_day else "number"
        scale = value.size, value.amount / value.written if value.written else 1.0
        place = core[0], (value.scale or core)[1]
        items.append(
            Item(kind, place, core, (value.amount, value.sign < 0), value.dimension, scale, value.written)
        )
    codes = [Item("code", place, place, code) for place, code in find_codes(text)]
    items = [each for each in items if not any(a <= each.core[0] < b for _, (a, b), *_ in codes)] + codes
    taken = [item.place for item in items]
    for match in _NAME.finditer(text):
        if not any(a < match.end() and match.start() < b for a, b in taken):
            items.append(Item("name", match.span(), match.span(), match[0]))
    return items


class Offer(NamedTuple):
    """A value or name of the evidence. `item` is placed in `text`, which starts at `offset` of its unit."""

    item: Item
    text: str
    unit: int
    offset: int
    cell: Cell | None


def are_alike(one: Item, other: Item) -> bool:
    return one.kind == other.kind or {one.kind, other.kind} == {"day", "number"}


def in_place_of(wrong: Item, text: str, span: Range, offer: Offer) -> tuple[Range, str] | None:
    """The part of `wrong` that must go and what replaces it, if `offer` is another thing of its kind."""
    item, words = offer.item, offer.text[slice(*offer.item.core)]
    if not are_alike(item, wrong):
        return None
    if item.kind == "code":
        is_rival = item.same != wrong.same and look_alike(words, str(wrong.same))
        return _marked_part(text, wrong.place, span, words) if is_rival else None
    if item.kind == "name":
        are_replies = {str(each.same) in _REPLIES for each in (item, wrong)}
        return _differing_words(text, wrong.place, words) if len(are_replies) == 1 else None
    written = text[slice(*wrong.core)]
    if _NUMERIC_DATE.fullmatch(written):
        return (
            (wrong.core, words.rstrip("T"))
            if _NUMERIC_DATE.fullmatch(words) and words.rstrip("T") != written
            else None
        )
    if _NUMERIC_DATE.fullmatch(words):
        is_iso = words[4] == "-"
        part = {"year": words[:4], "day": words[8:10].lstrip("0")}.get(item.kind) if is_iso else None
        return (wrong.core, part) if part else None
    words = _punctuated_as(written, wrong, words, item)
    has_units = item.place != item.core and wrong.place != wrong.core
    if item.same == wrong.same and (item.dimension, item.scale) == (wrong.dimension, wrong.scale):
        return None
    if has_units and item.written == wrong.written:
        unit = offer.text[item.core[1] : item.place[1]].strip()
        return (wrong.place[1] - len(text[wrong.core[1] : wrong.place[1]].lstrip()), wrong.place[1]), unit
    if item.same == wrong.same or (wrong.dimension and item.dimension and wrong.dimension != item.dimension):
        return None
    if wrong.scale == item.scale or (not item.dimension and wrong.scale[1] == item.scale[1]):
        return wrong.core, words
    # After a currency's sign, the evidence's word for it would come twice.
    is_signed = item.scale[1] == 1 and regex.search(r"\p{Sc}$", text[: wrong.place[0]])
    whole = words if is_signed else offer.text[slice(*item.place)]
    return (wrong.place, whole) if has_units and wrong.place[1] <= span[1] else None


def is_in_other_unit(wrong: Item, offer: Offer, lexicon: Lexicon) -> bool:
    """Then its digits are no correction: 1 hour is 60 minutes, and a bare number may be in cents or bytes."""
    item, keyed = offer.item, offer.cell and unit_of_key(offer.cell.key, lexicon)
    if not (wrong.dimension and wrong.written and item.written):
        return False
    if not item.dimension and keyed and keyed.kind == wrong.dimension:
        return keyed.size != wrong.scale[0] and item.written != wrong.written
    ratio = item.written * item.scale[1] / (wrong.written * wrong.scale[1])
    if not item.dimension:
        is_fraction = wrong.dimension == "share" and item.written < 1 <= wrong.written
        return item.place == item.core and (math.isclose(ratio, 100) or ratio > _FAR_LARGER or is_fraction)
    in_other_unit = item.dimension == wrong.dimension and item.scale[0] != wrong.scale[0]
    return in_other_unit and math.isclose(ratio * item.scale[0], wrong.scale[0], rel_tol=_CONVERSION)


def _decimal_mark(words: str, item: Item) -> str | None:
    marks = regex.findall(r"[.,]", words)
    if not marks or item.written is None:
        return None
    is_grouped = item.written == int(item.written) and len(words) - words.rfind(marks[-1]) == 4
    return marks[-1].translate(_OTHER_MARK) if is_grouped else marks[-1]


def _punctuated_as(written: str, wrong: Item, words: str, item: Item) -> str:
    """To a reader of "35.000", the evidence's "25,000" would be 25."""
    marks = {_decimal_mark(written, wrong), mark := _decimal_mark(words, item)}
    if mark and (space := regex.search(r"\s", written)):
        words = words.replace(mark.translate(_OTHER_MARK), space[0])
    return words.translate(_OTHER_MARK) if marks == {".", ","} else words


def _marked_part(text: str, place: Range, span: Range, code: str) -> tuple[Range, str] | None:
    """Of INV-1043 for INV-1042, only the number may be marked."""
    start, end = max(place[0], span[0]), min(place[1], span[1])
    before, after = text[place[0] : start], text[end : place[1]]
    fits = code.startswith(before) and code.endswith(after) and len(before + after) < len(code)
    return ((start, end), code[len(before) : len(code) - len(after)]) if fits else None


def _differing_words(text: str, place: Range, name: str) -> tuple[Range, str] | None:
    """Of "Jonah Pierce" for "Jonah Reeve", only the surname is wrong."""
    (start, end), old, new = place, text[slice(*place)].split(" "), name.split(" ")
    while old and new and old[0] == new[0]:
        start += len(old.pop(0)) + 1
        new.pop(0)
    while old and new and old[-1] == new[-1]:
        end -= len(old.pop()) + 1
        new.pop()
    is_new = not set(search_terms(" ".join(new))) & set(search_terms(text))
    return ((start, end), " ".join(new)) if old and new and is_new else None

"""The evidence's own words for a wrong value or name, where only one reading is plain."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from halluspan.doc import Cell, Doc, Unit
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range
from halluspan.values.in_context import is_year
from halluspan.values.statement import read_statement

_NAME_WORD = r"\p{Lu}[\p{L}\p{M}]*(?:[-'’]\p{Lu}[\p{L}\p{M}]+|-\p{Ll}+)*"
_NAME = regex.compile(
    rf"\b{_NAME_WORD}(?: (?:(?:van|von|de|da|di|del|der|la|al|bin) )?{_NAME_WORD}){{0,4}}\b"
    rf"|[\p{{Katakana}}ー・]{{3,}}"
)
_SIGN = regex.compile(r"(?<![\w)%])[-−+]$")
_NEIGHBOURS = 6
_LEAST_LEAD = 0.35


class Correction(NamedTuple):
    text: str
    unit: Unit
    cell: Cell | None


class _Item(NamedTuple):
    """A value or a name. `core` is its number alone; `same` is equal for two spellings of one thing."""

    kind: str
    place: Range
    core: Range
    same: object
    dimension: str | None = None
    scale: tuple[float, float] = (1.0, 1.0)


@lru_cache(maxsize=1024)
def _items(text: str, lexicon: Lexicon) -> list[_Item]:
    stated = read_statement(text, lexicon)
    items = [_Item("time", time.place, time.place, time.minutes) for time in stated.times]
    items += [_Item(name.kind, name.place, name.place, name.amount) for name in stated.names]
    days = {day.place for day in stated.days}
    for value in stated.numbers:
        core = value.place[0] - bool(value.sign and _SIGN.search(text, endpos=value.place[0])), value.place[1]
        is_day = value.amount <= 31 and any(a <= core[0] < b for a, b in days)
        kind = "year" if is_year(value) else "day" if is_day else "number"
        scale = value.size, value.amount / value.written if value.written else 1.0
        place = core[0], (value.scale or core)[1]
        items.append(_Item(kind, place, core, (value.amount, value.sign < 0), value.dimension, scale))
    taken = [item.place for item in items]
    for match in _NAME.finditer(text):
        if not any(a < match.end() and match.start() < b for a, b in taken):
            items.append(_Item("name", match.span(), match.span(), match[0]))
    return items


def _surroundings(text: str, place: Range) -> dict[str, float]:
    """The terms around `place`, the nearer the heavier."""
    sides = search_terms(text[: place[0]])[::-1], search_terms(text[place[1] :])
    weights: dict[str, float] = {}
    for side in sides:
        for distance, term in enumerate(side[:_NEIGHBOURS]):
            weights[term] = max(
                weights.get(term, 0), (0.5 if len(term) < 4 and term.isascii() else 1) / (1 + distance) ** 0.5
            )
    return weights


class Corrector:
    def __init__(self, doc: Doc, lexicon: Lexicon) -> None:
        self._doc, self._lexicon = doc, lexicon

    def correction(self, claim: int, span: Range, units: Sequence[Unit]) -> Correction | None:
        start, end, *_ = self._doc.claims[claim]
        text, place = self._doc.text[start:end], (span[0] - start, span[1] - start)
        items = _items(text, self._lexicon)
        inside = [item for item in items if item.core[0] < place[1] and place[0] < item.place[1]]
        if len(inside) != 1 or not (place[0] <= inside[0].core[0] and inside[0].core[1] <= place[1]):
            return None
        [wrong] = inside
        # Only a sign or a currency's symbol may stand in the span besides the value.
        opening = text[place[0] : wrong.core[0]]
        if any(map(str.isalnum, opening + text[wrong.place[1] : place[1]])):
            return None
        around = _surroundings(text, wrong.core)
        said = {item.same for item in items}
        rivals: dict[str, tuple[float, Correction]] = {}
        for rank, unit in enumerate(units):
            for read, cell, item in self._offered(unit):
                if words := self._in_place_of(wrong, text, place, item, read, said):
                    near = _surroundings(read, item.core)
                    fit = sum(weight * near.get(term, 0) for term, weight in around.items()) - 0.5 * rank
                    fit += bool(wrong.dimension) and wrong.dimension == item.dimension
                    if words not in rivals or fit > rivals[words][0]:
                        rivals[words] = fit, Correction(opening.strip("-−+") + words, unit, cell)
        (best, found), (second, _) = [
            *sorted(rivals.values(), key=lambda each: -each[0]),
            *[(-0.5, None)] * 2,
        ][:2]
        return found if best - second >= _LEAST_LEAD and (wrong.kind != "name" or best > 0) else None

    def _offered(self, unit: Unit) -> Iterator[tuple[str, Cell | None, _Item]]:
        for cell in unit.cells or [None]:
            read = f"{cell.key}: {cell.text}" if cell else unit.text
            first = len(read) - len(cell.text) if cell else 0
            yield from ((read, cell, item) for item in _items(read, self._lexicon) if item.place[0] >= first)

    def _in_place_of(
        self, wrong: _Item, text: str, span: Range, item: _Item, read: str, said: set[object]
    ) -> str | None:
        """What would replace the span, if `item` is another thing of the same kind."""
        words = read[slice(*item.core)]
        if item.kind != wrong.kind or item.same in said:
            return None
        if len(words) > 9 and words[4] == "-" and item.kind != "name":
            # A part of a numeric date.
            return {"year": words[:4], "day": words[8:10].lstrip("0")}.get(item.kind)
        if item.kind == "name":
            is_opening = item.place[0] == 0 and " " not in words
            return None if is_opening or set(search_terms(words)) & set(search_terms(text)) else words
        if wrong.dimension and item.dimension and wrong.dimension != item.dimension:
            return None
        has_unit = span[1] > wrong.core[1]
        if has_unit and item.place != item.core and span[1] >= wrong.place[1]:
            return read[slice(*item.place)]
        same_scale = wrong.scale == item.scale or (not item.dimension and wrong.scale[1] == item.scale[1])
        return words + text[wrong.core[1] : span[1]] if same_scale else None

"""The evidence's own words for a wrong value or name, where only one reading is plain."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from halluspan.doc import Cell, Doc, Unit
from halluspan.evidence.units import cell_places
from halluspan.explain.attention import Gaze
from halluspan.explain.items import Item, Offer, are_alike, in_place_of, is_in_other_unit, items_of
from halluspan.explain.sources import term_set
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range

_CLAUSE_END = regex.compile(r"[,;] |[，；]")
# Not a symbol, such as km.
_WORD, _SAID_CHARS = regex.compile(r"\p{L}{4}|\p{Han}"), 1000
_MOST_ITEMS, _MOST_OTHER_LETTERS = 3, 12
# By the words around it, the best offer must lead by this; by attention, it needs a share and a ratio.
_NEIGHBOURS, _UNITS, _LEAST_LEAD = 6, 2, 0.35
_NO_FIT, _OTHER_SIDE_OF_A_NAME = -0.5, 0.3
_LEAST_GAZE, _LEAST_RATIO = 0.15, 1.5


class Correction(NamedTuple):
    text: str
    unit: Unit
    cell: Cell | None


@lru_cache(maxsize=256)
def _surroundings(text: str, place: Range) -> list[dict[str, float]]:
    """The terms before and after `place`, the nearer the heavier, and lighter again past each comma."""
    before = (search_terms(clause)[::-1] for clause in _CLAUSE_END.split(text[: place[0]])[::-1])
    sides = []
    for side in (before, map(search_terms, _CLAUSE_END.split(text[place[1] :]))):
        weights: dict[str, float] = {}
        placed = ((term, commas) for commas, clause in enumerate(side) for term in clause)
        for distance, (term, commas) in enumerate(islice(placed, _NEIGHBOURS)):
            weight = (0.3 if len(term) < 4 and term.isascii() else 1) * 0.5**commas / (1 + distance) ** 0.5
            weights[term] = max(weights.get(term, 0), weight)
        sides.append(weights)
    return sides


def _likeness(around: list[dict[str, float]], near: list[dict[str, float]], other_side: float) -> float:
    return sum(
        weight * max(same.get(term, 0), other_side * other.get(term, 0))
        for side, same, other in zip(around, near, near[::-1], strict=True)
        for term, weight in side.items()
    )


def _letters_beside(text: str, span: Range, places: Iterable[Range]) -> int:
    count, done = 0, max(span[0], 0)
    for start, end in (*sorted(places), (span[1], span[1])):
        count += sum(map(str.isalpha, text[done:start]))
        done = max(done, end)
    return count


def _is_plain(fits: list[float], by_attention: bool, wrong: Item) -> bool:
    best, second, *_ = *fits, _NO_FIT, _NO_FIT
    if by_attention:
        return best >= max(_LEAST_GAZE, _LEAST_RATIO * second)
    return best - second >= _LEAST_LEAD and (wrong.kind != "name" or best >= _LEAST_LEAD)


class Corrector:
    def __init__(self, doc: Doc, lexicon: Lexicon) -> None:
        self._doc, self._lexicon = doc, lexicon
        self._units = doc.evidence.units if doc.evidence else []

    def correction(
        self, claim: int, span: Range, gaze_on: Callable[[Range], Gaze | None]
    ) -> Correction | None:
        """The span with each of its values and names put right, if it holds little else."""
        first, last, *_ = self._doc.claims[claim]
        text, (start, end) = self._doc.text[first:last], (span[0] - first, span[1] - first)
        items = items_of(text, self._lexicon)
        inside = {item.place: item for item in items if item.place[0] < end and start < item.place[1]}
        if (
            not 0 < len(inside) <= _MOST_ITEMS
            or _letters_beside(text, (start, end), inside) > _MOST_OTHER_LETTERS
        ):
            return None
        written, corrected, done, used = self._doc.record.answer[first:last], "", start, list[Offer]()
        for (a, b), wrong in sorted(inside.items()):
            gaze = gaze_on((first + max(a, start), first + min(b, end)))
            offers = self._looked_at(gaze) if gaze else self._placed_alike(claim, text, wrong)
            said = {item.same for item in items if item is not wrong}
            # None stands for leaving it, as with the right month beside a wrong day.
            rivals: dict[tuple[Range, str] | None, tuple[float, Offer]] = {}
            for fit, offer in sorted(offers, key=lambda each: -each[0]):
                is_unlike = is_in_other_unit(wrong, offer, self._lexicon)
                stays = is_unlike or (inside.keys() - {(a, b)} and offer.item.same == wrong.same)
                change = None if is_unlike else in_place_of(wrong, text, (start, end), offer)
                if offer.item.same not in said and (change or stays):
                    rivals.setdefault(change, (fit, offer))
                if len(rivals) == 2:
                    break
            if not _is_plain([fit for fit, _ in rivals.values()], bool(gaze), wrong):
                return None
            if change := next(iter(rivals)):
                ((a, b), words), offer = change, rivals[change][1]
                if not self._suits(claim, wrong, words, offer):
                    return None
                # Parts of two facts, or one value twice, would make a new falsehood.
                if a < done or end < b or any(each == offer or each.unit != offer.unit for each in used):
                    return None
                corrected, done, used = corrected + written[done:a] + words, b, [*used, offer]
        if (corrected := corrected + written[done:end]) == written[start:end]:
            return None
        return Correction(corrected, self._units[used[-1].unit], used[-1].cell)

    def _suits(self, claim: int, wrong: Item, words: str, offer: Offer) -> bool:
        """A row keeps a label that the evidence has, and a claim takes no word from another language."""
        start, end, _, _, cells = self._doc.claims[claim]
        if wrong.kind == "name":
            is_label = bool(cells) and start + wrong.place[1] <= cells[0][1][1]
            return not (
                is_label and all(term in (self._doc.evidence or ()) for term in term_set(str(wrong.same)))
            )
        said, unit = f"{self._doc.record.question} {self._doc.text[start:end]}", self._units[offer.unit]
        shares_words = any(
            not term[0].isdigit() for term in term_set(said[-_SAID_CHARS:]) & term_set(unit.text)
        )
        return wrong.kind == "code" or shares_words or not _WORD.search(words)

    def _looked_at(self, gaze: Gaze) -> Iterator[tuple[float, Offer]]:
        for unit, _ in gaze.units():
            for offer in self._offers(unit):
                start, end = offer.item.place
                yield gaze.share(unit, (offer.offset + start, offer.offset + end)), offer

    def _placed_alike(self, claim: int, text: str, wrong: Item) -> Iterator[tuple[float, Offer]]:
        """Without an encoder: how alike the words around each offer are to those around `wrong`."""
        around, units = _surroundings(text, wrong.core), self._doc.selections[claim].units[:_UNITS]
        held = [term_set(text) & term_set(self._units[unit].text) for unit in units]
        for unit, terms in zip(units, held, strict=True):
            for offer in self._offers(unit):
                item, key = offer.item, f"{offer.cell.key}: " if offer.cell else ""
                if not are_alike(item, wrong) and item.same != wrong.same:
                    continue
                # Any word has a capital at the start of a sentence.
                if item.kind == "name" and not (key or item.place[0] or " " in str(item.same)):
                    continue
                near = _surroundings(key + offer.text, (len(key) + item.core[0], len(key) + item.core[1]))
                # Which side of a verb a name stands on tells its role.
                fit = _likeness(around, near, _OTHER_SIDE_OF_A_NAME if item.kind == "name" else 1)
                fit -= 0.5 * (terms != held[0] and item.kind != "name")
                yield fit + (bool(wrong.dimension) and wrong.dimension == item.dimension), offer

    def _offers(self, number: int) -> Iterator[Offer]:
        unit = self._units[number]
        parts: list[tuple[str, int, Cell | None]] = [
            (cell.text, start, cell) for cell, _, (start, _) in cell_places(unit)
        ]
        for text, offset, cell in parts or [(unit.text, 0, None)]:
            yield from (Offer(item, text, number, offset, cell) for item in items_of(text, self._lexicon))

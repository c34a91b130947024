"""The smallest stretches of the evidence that decide a claim."""

import json
from functools import cached_property, lru_cache, reduce
from itertools import islice
from operator import getitem

from halluspan.doc import Cell, Doc, Unit
from halluspan.evidence.units import cell_at, cell_places, data_of
from halluspan.explain.attention import Gaze
from halluspan.records.passages import addressed
from halluspan.result import Source
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range

_MOST_SOURCES, _CANDIDATES = 3, 5
_LEAST_NEW_LETTERS = 0.15
_LEAST_SHARE_OF_BEST = 0.3
_CLAIM_WEIGHT, _QUESTION_WEIGHT, _QUESTION_CHARS = 1.3, 0.75, 1000
_MOST_CELLS = 4
# Evidence this short decides a claim even if they share no word, as across languages.
_FEW_UNITS = 3


@lru_cache(maxsize=256)
def term_set(text: str) -> frozenset[str]:
    """Cached, since each span of a claim asks for the same units."""
    return frozenset(search_terms(text))


@lru_cache(maxsize=256)
def _size(terms: frozenset[str]) -> int:
    return sum(4 if term[0].isdigit() or term[0] >= "\u0e00" else max(len(term) - 2, 0) for term in terms)


class Sources:
    def __init__(self, doc: Doc) -> None:
        self._doc, self._passages = doc, addressed(doc.record.evidence)
        self._units = doc.evidence.units if doc.evidence else []
        self._by_words: dict[int, tuple[Source, ...]] = {}

    @cached_property
    def _data(self) -> list[object]:
        return list(map(data_of, self._passages))

    @cached_property
    def _asked(self) -> frozenset[str]:
        return term_set(self._doc.record.question[-_QUESTION_CHARS:])

    def _claim_terms(self, claim: int) -> frozenset[str]:
        start, end, _, _, cells = self._doc.claims[claim]
        return term_set(
            " ".join(self._doc.text[a:b] for a, b in ((start, end), *(title for title, _ in cells)))
        )

    def _share_held(self, at: int, terms: frozenset[str]) -> float:
        return _size(terms & term_set(self._units[at].text)) / _size(terms) if _size(terms) else 0.0

    def _most_looked_at(self, claim: int, gaze: Gaze, deciding: Gaze | None) -> list[int]:
        """From a whole claim, attention also strays to a fact's rival, so shared words count too."""
        wanted = self._claim_terms(claim) if deciding else frozenset()
        fits = {at: share + self._share_held(at, wanted) for at, share in gaze.units()[:_CANDIDATES]}
        best = sorted(fits, key=lambda at: -fits[at])[:_MOST_SOURCES]
        kept = [at for at in best if fits[at] >= _LEAST_SHARE_OF_BEST * fits[best[0]]]
        if not (deciding and (shares := dict(deciding.units()))):
            return kept
        ranked = sorted(
            dict.fromkeys([*kept, *islice(shares, _CANDIDATES)]),
            key=lambda at: (
                -shares.get(at, 0)
                - _CLAIM_WEIGHT * self._share_held(at, wanted)
                - _QUESTION_WEIGHT * self._share_held(at, self._asked)
            ),
        )
        return [at for at in ranked if at == ranked[0] or at in kept]

    def _most_shared(self, claim: int) -> list[int]:
        """The best unit, and those that hold a fair part of the claim that it lacks."""
        wanted = self._claim_terms(claim)
        least, chosen = _LEAST_NEW_LETTERS * _size(wanted), list[int]()
        for at in self._doc.selections[claim].units:
            if chosen and (len(chosen) == _MOST_SOURCES or _size(wanted) <= least):
                break
            held = wanted & term_set(self._units[at].text)
            if not chosen or _size(held) > least:
                chosen.append(at)
                wanted -= held
        return chosen or list(range(len(self._units) if len(self._units) <= _FEW_UNITS else 0))

    def of_claim(self, claim: int, gaze: Gaze | None, deciding: Gaze | None = None) -> tuple[Source, ...]:
        """Best first: by where the encoder looked, else by shared words.

        If `gaze` is a whole claim's, `deciding` is that of the words that matter most, and sets the order.
        """
        if gaze:
            units = self._most_looked_at(claim, gaze, deciding) or self._most_shared(claim)
            return self._sources_in(units, claim, gaze)
        if claim not in self._by_words:
            self._by_words[claim] = self._sources_in(self._most_shared(claim), claim, None)
        return self._by_words[claim]

    def _sources_in(self, units: list[int], claim: int, gaze: Gaze | None) -> tuple[Source, ...]:
        found: list[Source] = []
        for at in units:
            unit = self._units[at]
            cells = self._cells(claim, at, gaze) if unit.path is not None else []
            found += [self.source(unit, cell) for cell in cells] or [self.source(unit)]
        return tuple(dict.fromkeys(found))

    def _cells(self, claim: int, at: int, gaze: Gaze | None) -> list[Cell]:
        unit, wanted = self._units[at], self._claim_terms(claim) or self._asked
        sizes = [
            gaze.share(at, key) + gaze.share(at, value)
            if gaze
            else _size(wanted & term_set(f"{cell.key} {cell.text}"))
            for cell, key, value in cell_places(unit)
        ]
        best = sorted(range(len(sizes)), key=lambda cell: -sizes[cell])[:_MOST_CELLS]
        return [unit.cells[cell] for cell in best if sizes[cell] >= _LEAST_SHARE_OF_BEST * sizes[best[0]]]

    def holding(self, at: int, place: Range) -> Source:
        """The source of a `place` in the text of the unit `at`."""
        return self.source(self._units[at], cell_at(self._units[at], place[0]))

    def source(self, unit: Unit, cell: Cell | None = None) -> Source:
        """A table's row stays whole, since a cell says little alone. A JSON value's path says what it is."""
        if unit.passage is None:
            start, end = unit.place or (0, 0)
            return Source(None, self._doc.record.question[start:end], start, end)
        passage = self._passages[unit.passage]
        if unit.place:
            return Source(passage.places[0], passage[slice(*unit.place)], *unit.place, id=passage.id)
        path = cell.address if cell else unit.path or ()
        value = reduce(getitem, path, self._data[unit.passage])  # type: ignore[arg-type]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        return Source(passage.places[0], text, path=path, id=passage.id)

"""The numbers around some claims, and how they are tied to each other by layout and by words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, islice

import numpy as np
import regex

from halluspan.doc import Doc
from halluspan.evidence.context import ContextChooser
from halluspan.interruption import checkpoint
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import mask_of
from halluspan.values.keyed import names_a_scale
from halluspan.workings.numbers import (
    QUESTION_CHARS,
    Number,
    Zone,
    claim_numbers,
    question_numbers,
    unit_numbers,
)
from halluspan.workings.totals import totals_of

_CLAIMS, _NEIGHBOURS = 12, 5
_CONTEXT_TOKENS = 900
_MOST_SHOWN, _MOST_ASKED, _MOST_SAID = 120, 20, 80
_LISTED_NUMBER = regex.compile(r"(?:[-*•]|\d+[.)]) \D*\d")
_FADING, _SHORT_WORD = 0.8, 0.3


@dataclass(frozen=True)
class Page:
    """`numbers` are the evidence's, its totals, the question's and the answer's, each in their own order."""

    numbers: Sequence[Number]
    asked: Sequence[str]
    has_all_rows: bool
    names_a_scale: bool = False

    @cached_property
    def _labels(self) -> list[list[dict[str, float]]]:
        titles = {(each.zone, each.line): each.title for each in self.numbers if each.zone != Zone.answer}
        holders = Counter(term for title in titles.values() for term in set(title))

        def by_rarity(terms: Iterable[str]) -> dict[str, float]:
            return {term: _weight(term) / max(holders[term], 1) for term in terms}

        def by_distance(terms: Sequence[str]) -> dict[str, float]:
            return {term: _weight(term) * _FADING**at for at, term in reversed(list(enumerate(terms)))}

        return [
            [
                by_rarity(search_terms(each.key)),
                by_rarity(term for term in each.title if each.key or not term[0].isdigit()),
                by_distance(each.before),
                by_distance(each.after),
            ]
            for each in self.numbers
        ]

    @cached_property
    def _terms(self) -> dict[str, int]:
        found = dict.fromkeys(term for labels in self._labels for label in labels for term in label)
        return {term: at for at, term in enumerate(found)}

    @cached_property
    def words(self) -> np.ndarray:
        """A weight by number, label and term. The labels are its key, its title, and each side of it."""
        weights = np.zeros((len(self.numbers), 4, len(self._terms)), np.float32)
        for own, labels in zip(weights, self._labels, strict=True):
            for row, label in zip(own, labels, strict=True):
                row[[self._terms[term] for term in label]] = list(label.values())
        return weights

    def holding(self, terms: Iterable[str]) -> np.ndarray:
        """Like a row of `words`."""
        held = np.zeros(len(self._terms), np.float32)
        held[[self._terms[term] for term in terms if term in self._terms]] = 1
        return held

    def column(self, name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in self.numbers])

    def _alike(self, *names: str) -> np.ndarray:
        known: dict[object, int] = {}
        values = (tuple(getattr(each, name) for name in names) for each in self.numbers)
        codes = np.array([known.setdefault(each, len(known)) for each in values])
        return codes[:, None] == codes

    @cached_property
    def ties(self) -> np.ndarray:
        """By kind of tie and two numbers. The first three are a unit, a claim and a column in common."""
        later = np.triu(np.ones((len(self.numbers),) * 2, bool), 1)
        line, zone = self._alike("zone", "line"), self._alike("zone")
        column = self._alike("zone", "key") & (self.column("key") != "")
        kind, said = self._alike("dimension", "size", "form"), self.column("zone") == Zone.answer

        def following(tied: np.ndarray) -> np.ndarray:
            return tied & later & ((tied & later).cumsum(1) == 1)

        labels = self.words[:, [0, 2, 3]].max(1)
        shared = labels @ labels.T
        ties = [line & ~said, line & said, column, kind, zone & later & ~said, zone & later & said]
        ties += [following(line), following(line).T, following(column), following(column).T]
        ties += [following(zone & kind & ~said), following(zone & kind & said), shared > 0.6, shared > 1.5]
        return np.array(ties) & (later | later.T)


def _weight(term: str) -> float:
    return _SHORT_WORD if len(term) < 4 and term.isascii() and term.isalpha() else 1.0


def pages(doc: Doc, claims: Sequence[int], lexicon: Lexicon) -> Iterator[tuple[Page, list[int]]]:
    """For `claims`, in order, a few at a time. With each page, the places of those claims' numbers on it.

    A page that would hold too many numbers is left out.
    """
    evidence, asked = doc.evidence, search_terms(doc.record.question[-QUESTION_CHARS:])
    assert isinstance(evidence, ContextChooser)
    if not claims:
        return
    numbering = mask_of(len(doc.text), doc.segments.numbering)
    rows = {at for at, unit in enumerate(evidence.units) if unit.cells or _LISTED_NUMBER.match(unit.text)}
    for _, run in groupby(claims, lambda claim: claim // _CLAIMS):
        checkpoint()
        own = list(run)
        near = range(max(own[0] - _NEIGHBOURS, 0), min(own[-1] + _NEIGHBOURS + 1, len(doc.claims)))
        written = chain.from_iterable(claim_numbers(doc, claim, lexicon) for claim in near)
        said = list(islice((each for each in written if not numbering[each.place[0]]), _MOST_SAID + 1))
        units = evidence.context([doc.selections[claim] for claim in own], _CONTEXT_TOKENS)
        passages = (
            unit_numbers(evidence.units[at], at, lexicon)
            for at in units
            if evidence.units[at].passage is not None
        )
        shown = list(islice(chain.from_iterable(passages), _MOST_SHOWN + 1))
        if len(shown) <= _MOST_SHOWN and len(said) <= _MOST_SAID:
            given = [
                *shown,
                *totals_of(shown, evidence.units),
                *question_numbers(doc, lexicon)[-_MOST_ASKED:],
            ]
            claimed = doc.text[doc.claims[near[0]].start : doc.claims[near[-1]].end]
            texts = (
                doc.record.question[-QUESTION_CHARS:],
                claimed,
                *(evidence.units[at].text for at in units),
            )
            is_scaled = any(names_a_scale(text, lexicon) for text in texts)
            page = Page(given + said, asked, rows.issubset(units), is_scaled)
            yield page, [at for at, each in enumerate(said, len(given)) if each.line in own]

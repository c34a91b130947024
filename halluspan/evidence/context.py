"""Choosing the evidence for several claims at once: all of it if it fits, else what bears on them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from halluspan.components import component
from halluspan.doc import Selection
from halluspan.evidence.units import Cutter
from halluspan.interruption import checkpoint
from halluspan.records.record import Record
from halluspan.text.matching import estimated_tokens, search_terms

_CANDIDATES = 24
_MOST_UNITS = 6
_LEAD_WEIGHT = 0.5
_QUESTION_WEIGHT = 0.3
_QUESTION_TERMS = 60
_COVERED_WEIGHT = 0.2
_LEAST_SHARE_OF_BEST = 0.12
# A term in more units than this tells nothing, and would make the time grow with the evidence.
_MOST_HOLDERS = 2000
_FARTHEST_NEIGHBOUR = 40


@component("chooser", "context.v2")
class ContextChooser:
    cutter = Cutter()

    def __init__(self, record: Record) -> None:
        self.units = self.cutter.units(record)
        self.addresses = self.cutter.addresses(record)
        self.terms: list[frozenset[str]] = []
        self._tokens = [estimated_tokens(unit.text) for unit in self.units]
        self.size = sum(self._tokens)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, unit in enumerate(self.units):
            checkpoint()
            self.terms.append(frozenset(search_terms(unit.text)))
            for term in self.terms[-1]:
                self._holders[term].append(at)
        self._asked = self.weights(search_terms(record.question)[-_QUESTION_TERMS:], _QUESTION_WEIGHT)

    def __contains__(self, term: str) -> bool:
        return term in self._holders

    def weights(self, terms: Iterable[str], factor: float = 1.0) -> dict[str, float]:
        """How telling each term is. Short words are mostly function words, however few units hold them."""
        return {
            term: factor
            * (0.4 if len(term) < 4 and term.isalpha() and term[0] < "\u0e00" else 1.0)
            * math.log(1 + (len(self.units) + 1) / (len(self._holders.get(term, ())) + 1))
            for term in terms
        }

    def select(self, claim: str, lead: str) -> Selection:
        checkpoint()
        own = self.weights(search_terms(claim))
        chosen = self._most_relevant(self._asked | self.weights(search_terms(lead), _LEAD_WEIGHT) | own)
        best = max((self.coverage(own, [at]) for at in chosen), default=0.0)
        text = " ".join(self.units[at].text for at in sorted(chosen))
        return Selection(chosen, text, self.coverage(own, chosen), best)

    def coverage(self, weights: dict[str, float], units: Sequence[int]) -> float:
        held = sum(weight for term, weight in weights.items() if any(term in self.terms[at] for at in units))
        return held / (sum(weights.values()) or 1)

    def _most_relevant(self, weights: dict[str, float]) -> list[int]:
        """Greedily, the units that add most of the terms not yet covered."""
        weights = {term: weight for term, weight in weights.items() if term in self._holders}
        holders = [self._holders[term][:_MOST_HOLDERS] for term in weights]
        units, which = np.unique(np.fromiter(chain.from_iterable(holders), int), return_inverse=True)
        scores = np.bincount(which, np.repeat(list(weights.values()), np.fromiter(map(len, holders), int)))
        shared = {
            at: self._shared(at, weights)
            for at in units[np.argsort(-scores, kind="stable")[:_CANDIDATES]].tolist()
        }
        chosen: list[int] = []
        while shared and len(chosen) < _MOST_UNITS:
            gain, negated = max(
                (sum(weights[term] * share for term, share in held), -at) for at, held in shared.items()
            )
            if gain < _LEAST_SHARE_OF_BEST * scores.max():
                break
            chosen.append(-negated)
            for term, share in shared.pop(-negated):
                weights[term] *= _COVERED_WEIGHT if share == 1 else 1
        return chosen

    def _shared(self, at: int, terms: Iterable[str]) -> list[tuple[str, float]]:
        """A term of the unit's lead counts by half: "It has 120 rooms" is about the hotel named above it."""
        above = [self.terms[lead] for lead in self.units[at].lead]
        return [
            (term, 1.0 if term in self.terms[at] else _LEAD_WEIGHT)
            for term in terms
            if term in self.terms[at] or any(term in each for each in above)
        ]

    def context(self, selections: Sequence[Selection], budget: float) -> list[int]:
        """Units of about `budget` tokens for these claims, in their own order."""
        if self.size <= budget:
            return list(range(len(self.units)))
        chosen: set[int] = set()
        for at in self._by_need(selections):
            missing = {at, *self.units[at].lead} - chosen
            cost = sum(self._tokens[each] for each in missing)
            if cost <= budget or not chosen:
                chosen |= missing
                budget -= cost
            if budget < 8:
                break
        return sorted(chosen)

    def _by_need(self, selections: Sequence[Selection]) -> Iterator[int]:
        """Each claim's best unit, then each one's next, then ever farther neighbours of the best."""
        for rank in zip_longest(*(selection.units for selection in selections)):
            yield from (at for at in rank if at is not None)
        centres = [at for selection in selections for at in selection.units[:2]] or [0]
        for distance in range(_FARTHEST_NEIGHBOUR):
            around = (at for centre in centres for at in (centre - distance, centre + distance))
            yield from (at for at in around if 0 <= at < len(self.units))

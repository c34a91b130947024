"""Choosing, from evidence of any length, the few sentences that bear on one sentence of the answer."""

import math
from collections import defaultdict
from heapq import heappop, heappush
from itertools import chain

import numpy as np

from halluspan.components import component
from halluspan.doc import Selection, Unit
from halluspan.interruption import checkpoint
from halluspan.records.passages import addressed
from halluspan.records.record import Record
from halluspan.text.matching import estimated_tokens, hide_citations, search_terms, without_citations
from halluspan.text.sentences import split_long, split_sentences

_LONGEST_UNIT = 360
_CANDIDATES = 24
_QUESTION_WEIGHT = 0.4
_QUESTION_TERMS = 200
# A term that a chosen sentence already holds still counts a little: a second mention may be the one meant.
_COVERED_WEIGHT = 0.25
_LEAST_SHARE_OF_BEST = 0.18
_POOR_COVERAGE = 0.4


@component("chooser", "sentences.v1")
class SentenceChooser:
    def __init__(self, record: Record) -> None:
        self.units: list[Unit] = []
        self.addresses: list[str] = []
        self._terms: list[frozenset[str]] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        seen = set()
        for number, passage in enumerate(addressed(record.evidence)):
            for start, end in split_long(passage, split_sentences(passage), _LONGEST_UNIT):
                checkpoint()
                text = passage[start:end]
                if text not in seen:
                    seen.add(text)
                    self._terms.append(frozenset(search_terms(without_citations(text))))
                    for term in self._terms[-1]:
                        self._holders[term].append(len(self.units))
                    place, path = ((start, end), None) if passage.data is None else (None, ())
                    self.units.append(Unit(text, number, passage.id, place, path))
        self._tokens = [estimated_tokens(unit.text) for unit in self.units]
        asked = search_terms(record.question)[-_QUESTION_TERMS:]
        self._asked = {term: _QUESTION_WEIGHT * self._rarity(term) for term in asked}
        self._openings = [
            at for at, unit in enumerate(self.units) if not at or self.units[at - 1].passage != unit.passage
        ][:_CANDIDATES]

    def __contains__(self, term: str) -> bool:
        return term in self._holders

    def _rarity(self, term: str) -> float:
        # Short words are mostly function words, which a few sentences are too few to reveal by their counts.
        plainness = 0.4 if len(term) < 4 and term.isalpha() and term[0] < "\u0e00" else 1.0
        return plainness * math.log(1 + (len(self.units) + 1) / (len(self._holders.get(term, ())) + 1))

    def select(self, sentence: str, lead: str = "") -> Selection:
        checkpoint()
        own = {term: self._rarity(term) for term in search_terms(hide_citations(sentence, " "))}
        weights = self._asked | own
        budget = min(250.0, 70 + 3 * estimated_tokens(sentence))
        chosen = self._most_relevant(weights, budget)
        chosen = self._with_numbers(chosen, own, budget)
        best_coverage = max((self._coverage(own, [at]) for at in chosen), default=0.0)
        # Few shared words suggest another language or a paraphrase, so read as much as fits.
        reach, share = (12, 1.0) if self._coverage(own, chosen) < _POOR_COVERAGE else (1, 0.6)
        chosen = self._with_neighbours(chosen or self._passage_openings(budget), reach, share * budget)
        text = " ".join(self.units[at].text for at in sorted(chosen))
        return Selection(chosen, text, self._coverage(own, chosen), best_coverage)

    def _coverage(self, weights: dict[str, float], chosen: list[int]) -> float:
        held = set().union(*(self._terms[at].intersection(weights) for at in chosen))
        return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)

    def _most_relevant(self, weights: dict[str, float], budget: float) -> list[int]:
        """Greedily, the sentences that add most of the terms not yet covered."""
        weights = {term: weight for term, weight in weights.items() if term in self._holders}
        holders = [self._holders[term] for term in weights]
        scores = np.bincount(
            np.fromiter(chain.from_iterable(holders), int),
            np.repeat(list(weights.values()), np.fromiter(map(len, holders), int)),
        )
        least_gain, candidates = (
            _LEAST_SHARE_OF_BEST * scores.max(initial=0),
            np.argsort(-scores, kind="stable"),
        )
        # A gain can only fall, so only the leader's is worked out again.
        waiting: list[tuple[float, int]] = [
            (-scores.item(at), at) for at in candidates[:_CANDIDATES].tolist() if scores.item(at)
        ]
        chosen: list[int] = []
        while waiting and -waiting[0][0] >= least_gain:
            known, at = heappop(waiting)
            covered, cost = [term for term in weights if term in self._terms[at]], self._tokens[at]
            if (now := -sum(map(weights.__getitem__, covered))) > known:
                heappush(waiting, (now, at))
            elif cost <= budget or not chosen:
                chosen.append(at)
                budget -= cost
                for term in covered:
                    weights[term] *= _COVERED_WEIGHT
        return chosen

    def _with_numbers(self, chosen: list[int], own: dict[str, float], budget: float) -> list[int]:
        """A number is never left unsupported when a passage already chosen holds it."""
        for number in (term for term in own if term[0].isdigit()):
            holders = self._holders.get(number, [])[:_CANDIDATES]
            passages = {self.units[at].passage for at in chosen}
            holders = [at for at in holders if self.units[at].passage in passages]
            if holders and not any(number in self._terms[at] for at in chosen):
                best = max(holders, key=lambda at: self._coverage(own, [at]))
                if sum(self._tokens[at] for at in (*chosen, best)) <= budget:
                    chosen = [*chosen, best]
        return chosen

    def _passage_openings(self, budget: float) -> list[int]:
        spent = np.cumsum([self._tokens[at] for at in self._openings])
        return self._openings[: max(1, int(np.count_nonzero(spent <= budget)))]

    def _with_neighbours(self, chosen: list[int], reach: int, budget: float) -> list[int]:
        """Add the sentences around those chosen, which say who "he" is and what happened next."""
        result = list(chosen)
        budget -= sum(self._tokens[at] for at in chosen)
        for distance in range(1, reach + 1):
            for centre in chosen if reach > 1 else chosen[:2]:
                for at in (centre - distance, centre + distance):
                    if at in result or not 0 <= at < len(self.units):
                        continue
                    cost = self._tokens[at]
                    if self.units[at].passage == self.units[centre].passage and cost <= budget:
                        result.append(at)
                        budget -= cost
        return result

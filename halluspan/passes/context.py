"""Passes that read several claims at once, after as much of the evidence as fits, in its own order."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
import regex
from tokenizers import Tokenizer

from halluspan.components import component
from halluspan.doc import Claim, Doc
from halluspan.evidence.context import ContextChooser
from halluspan.text.emphasis import SEAM, seamless
from halluspan.text.markup import SIGNS
from halluspan.text.matching import ascii_digits, estimated_tokens, search_terms
from halluspan.text.moments import find_moments, respelled
from halluspan.text.rewritten import Edit
from halluspan.text.spans import Range, mask_of, paint
from halluspan.values.facts import STATUSES

# What matching alone says of a word. The encoder gets it beside the token, since it sees the whole evidence.
HINTS = ("none", "in_evidence", "in_question", "missing", *STATUSES)
_WINDOW_TOKENS = 420
_QUESTION_TOKENS = 56
_LEAD_CHARS, _SEAM_CHARS = 200, 10
_LEAST_EVIDENCE, _MOST_EVIDENCE, _EVIDENCE_PER_TOKEN = 480, 900, 4.5
# Text can take far more tokens than estimated, and a pass's cost grows with the square of its length.
_MOST_ANSWER_IDS, _MOST_EVIDENCE_IDS = 576, 1280
_NOWHERE = (-1, 0, 0)
_SAME_LANGUAGE = 0.2
_ENDED = regex.compile(r"[\p{Sentence_Terminal}:：;,，、…][\p{Pe}\p{Pf}\"']*$")
_COLONS = (":", "：")
_RUN = regex.compile(rf"[\S{SEAM}]+")
_CLINGS = regex.compile(r"[.,:;!?)，。：；、]")


@dataclass(frozen=True)
class ContextPass:
    """`[CLS] evidence [SEP] question, lead, claims [SEP]`. `ids[first:]` is what follows the evidence.

    For each of those tokens, `ranges` holds its characters in the answer, an empty range if it is only
    context, and `hints` its place in HINTS. For each token before them, `places` holds the number of its
    unit, or -1, and its range in that unit's text.
    """

    ids: np.ndarray
    first: int
    ranges: np.ndarray
    hints: np.ndarray
    places: np.ndarray

    @property
    def own(self) -> np.ndarray:
        return self.ranges[:, 1] > self.ranges[:, 0]


class _Reading:
    """Text for the encoder, and the range of the original behind each of its characters."""

    def __init__(self, answer: str, spellings: Sequence[Edit] = ()) -> None:
        """`spellings` are read in place of their ranges, in order."""
        self._answer, self._spellings = answer, spellings
        self.letters: list[str] = []
        self.ranges: list[Range] = []

    @classmethod
    def of_evidence(cls, text: str) -> Self:
        reading, done = cls(text), 0
        for moment in [*find_moments(text), None]:
            start, end = moment.place if moment else (len(text), len(text))
            reading.letters += text[done:start]
            reading.ranges += [(at, at + 1) if text[at] != " " else (0, 0) for at in range(done, start)]
            reading.insert(moment.spelling if moment else "", (start, end))
            done = end
        return reading

    def insert(self, text: str, place: Range = (0, 0)) -> None:
        self.letters += text
        self.ranges += [place] * len(text)

    def _copy(self, start: int, end: int) -> None:
        for run in _RUN.finditer(self._answer, start, end):
            if self._answer[run.start() - 1].isspace() and not _CLINGS.match(run[0].lstrip(SEAM)):
                self.insert(" ")
            self.letters += run[0]
            self.ranges += [(at, at + 1) for at in range(*run.span())]

    def copy(self, start: int, end: int) -> None:
        self.insert(" ")
        done = start
        own = self._spellings[
            bisect(self._spellings, ((start, 0), "")) : bisect(self._spellings, ((end, 0), ""))
        ]
        moments = [
            ((start + m.place[0], start + m.place[1]), m.spelling)
            for m in find_moments(self._answer[start:end])
        ]
        for (first, last), spelling in sorted([*own, *moments], key=lambda each: each[0][0]):
            if first >= done:
                self._copy(done, first)
                self.insert(" ")
                self.insert(spelling, (first, last))
                done = last
        self._copy(done, end)

    def add(self, claim: Claim, is_listed: bool) -> None:
        self.insert(" •" if is_listed else {"row": " •", "code": " `"}.get(claim.kind, ""))
        for at, (title, cell) in enumerate(claim.cells):
            header = self._answer[slice(*title)]
            self.insert(";" * bool(at) + f" {header}:" * bool(header))
            self.copy(*cell)
        if not claim.cells:
            self.copy(claim.start, claim.end)
        if claim.kind == "code" or not _ENDED.search(self._answer[claim.start : claim.end].rstrip()):
            self.insert({"heading": ":", "code": "`"}.get(claim.kind, "."))


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    return tuple(search_terms(word))


def word_hints(doc: Doc) -> np.ndarray:
    evidence, asked = doc.evidence, set(search_terms(doc.record.question))
    assert evidence is not None
    hints, telling = np.zeros(len(doc.words), int), np.zeros(len(doc.words), bool)
    for at, (start, end) in enumerate(doc.words.tolist()):
        terms = _word_terms(doc.text[start:end])
        if is_unspaced := end - start == 1 and doc.text[start] >= "\u0e00":
            before, after = doc.text[max(start - _SEAM_CHARS, 0) : start], doc.text[end : end + _SEAM_CHARS]
            terms = (
                _word_terms(seamless(before)[-1:] + doc.text[start] + seamless(after)[:1]) if terms else ()
            )
        held = any if is_unspaced else all
        if terms:
            hints[at] = (
                1 if held(term in evidence for term in terms) else 2 if held(t in asked for t in terms) else 3
            )
            telling[at] = is_unspaced or (end - start > 3 and doc.text[start:end].islower())
    # Against evidence in another language every word is missing, and that says nothing.
    if telling.sum() > 4 and np.mean(hints[telling] == 1) < _SAME_LANGUAGE:
        hints[hints > 1] = 0
    for status in STATUSES:
        hints[doc.values[status] > 0] = HINTS.index(status)
    hints[mask_of(len(doc.text), doc.segments.numbering)[doc.words[:, 0]]] = 0
    return hints


def _windows(doc: Doc) -> Iterator[range]:
    """Runs of claims, of even size."""
    shown = [(seamless(doc.text[claim.start : claim.end]), claim.cells) for claim in doc.claims]
    sizes = np.array([estimated_tokens(text) + 3 * len(cells) + 2 for text, cells in shown])
    count = math.ceil(sizes.sum() / _WINDOW_TOKENS)
    window_of = (sizes.cumsum() - sizes / 2) * count // sizes.sum()
    edges = [0, *(np.flatnonzero(np.diff(window_of)) + 1).tolist(), len(sizes)]
    return map(range, edges, edges[1:])


def _evidence_pieces(doc: Doc, evidence: ContextChooser, units: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Each unit's number and text, and -1 with what goes between them."""
    for before, at in zip([-1, *units], units, strict=False):
        unit = evidence.units[at]
        if before < 0 or evidence.units[before].passage != unit.passage:
            if unit.passage is None or len(doc.record.evidence) > 1:
                yield -1, "User:" if unit.passage is None else f"[{unit.passage + 1}]"
        elif at > before + 1:
            yield -1, "…"
        yield at, unit.text


@component("pass_maker", "context.v2")
class ContextPassMaker:
    def __init__(self, tokenizer: Tokenizer, longest: int) -> None:
        """DeBERTa's positions are relative, so a pass may be longer than `longest`."""
        self._tokenizer = tokenizer
        self._opening, self._separator = tokenizer.encode("", "").ids[:2]

    def listed(self, doc: Doc) -> list[bool]:
        """Which claims get a bullet: those that lean on a lead-in, whether or not Markdown says so."""
        listed: list[bool] = []
        for before, claim in zip([None, *doc.claims], doc.claims, strict=False):
            if claim.kind == "item":
                is_fragment = not _ENDED.search(doc.text[claim.start : claim.end])
                listed.append(any(is_fragment or doc.text.endswith(_COLONS, 0, end) for _, end in claim.lead))
            elif before and before.kind == claim.kind == "paragraph":
                breaks = doc.record.answer.count("\n", before.end, claim.start)
                opens = breaks == 1 and doc.text.endswith(_COLONS, 0, before.end)
                listed.append(opens or (listed[-1] and breaks < 2))
            else:
                listed.append(False)
        return listed

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(" ".join(text.split()), add_special_tokens=False).ids

    def passes(
        self, doc: Doc, evidence_tokens: int | None = None, alone: Sequence[int] | None = None
    ) -> list[ContextPass]:
        """Of the whole answer, or one for each of the claims `alone`. `evidence_tokens` sets a budget."""
        evidence = doc.evidence
        if not (isinstance(evidence, ContextChooser) and len(doc.words)):
            return []
        answer = ascii_digits(doc.text)
        hints = paint(len(answer), doc.words.tolist(), word_hints(doc).tolist()).astype(np.int64)
        question = self._ids(respelled(ascii_digits(doc.record.question[-1000:])))[-_QUESTION_TOKENS:]
        asked = self._ids("Q:") + question + self._ids("A:") if question else []
        passes, listed = [], self.listed(doc)
        for window in _windows(doc) if alone is None else (range(at, at + 1) for at in alone):
            ids, ranges = self._claims(doc, answer, window, listed)
            budget = evidence_tokens or np.clip(
                _EVIDENCE_PER_TOKEN * len(ids), _LEAST_EVIDENCE, _MOST_EVIDENCE
            )
            context, places = self._context(doc, evidence, window, float(budget))
            for start in range(0, len(ids), _MOST_ANSWER_IDS):
                part = slice(start, start + _MOST_ANSWER_IDS)
                placed = np.pad(ranges[part], [(len(asked), 1), (0, 0)])
                own_hints = np.where(placed[:, 1] > 0, hints[np.maximum(placed[:, 1] - 1, 0)], 0)
                read = np.array([*context, *asked, *ids[part], self._separator])
                passes.append(ContextPass(read, len(context), placed, own_hints, places))
        return passes

    def _context(
        self, doc: Doc, evidence: ContextChooser, window: range, budget: float
    ) -> tuple[list[int], np.ndarray]:
        while True:
            ids, places = [self._opening], [_NOWHERE]
            units = evidence.context(doc.selections[window.start : window.stop], budget)
            for unit, text in _evidence_pieces(doc, evidence, units):
                own, ranges = self._encoded(_Reading.of_evidence(ascii_digits(text)))
                ids += own
                places += [(unit, *place) for place in ranges]
            if len(ids) <= (most := _MOST_EVIDENCE_IDS + 1) or budget < 1:
                return [*ids[:most], self._separator], np.array([*places[:most], _NOWHERE])
            budget *= 0.6

    def _claims(
        self, doc: Doc, answer: str, window: range, listed: Sequence[bool]
    ) -> tuple[list[int], np.ndarray]:
        signs = ((place, SIGNS[answer[slice(*place)]]) for place in doc.segments.signs)
        reading = _Reading(answer, sorted([*doc.restated, *signs]))
        if window.start:
            for start, end in sorted({*doc.claims[window.start].lead, doc.claims[window.start - 1][:2]}):
                reading.insert(f" {seamless(answer[start:end])[-_LEAD_CHARS:]}")
        for at in window:
            reading.add(doc.claims[at], listed[at])
        ids, ranges = self._encoded(reading)
        return ids, np.array(ranges, np.int64).reshape(-1, 2)

    def _encoded(self, reading: _Reading) -> tuple[list[int], list[Range]]:
        letters = [" " if letter.isspace() else letter for letter in reading.letters]
        shown = [at for at, letter in enumerate(reading.letters) if letter != SEAM]
        kept = [
            at
            for last, at in pairwise([-1, *shown])
            if letters[at] != " " or (last >= 0 and letters[last] != " ")
        ]
        encoding = self._tokenizer.encode("".join(letters[at] for at in kept), add_special_tokens=False)
        behind = [reading.ranges[at] for at in kept]
        ranges = []
        for start, end in encoding.offsets:
            places = [place for place in behind[start:end] if place[1]] or [(0, 0)]
            ranges.append((places[0][0], places[-1][1]))
        return encoding.ids, ranges

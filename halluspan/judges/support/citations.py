"""Citation marks that point at no passage, or at one that does not hold what another does."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from halluspan.doc import Doc
from halluspan.evidence.context import ContextChooser
from halluspan.records.passages import addressed
from halluspan.text.matching import ANY_CITATION, SOURCE_WORD, search_terms
from halluspan.text.spans import Range

_RUN = regex.compile(rf"(?:{ANY_CITATION.pattern})(?:,? ?(?:{ANY_CITATION.pattern})){{0,20}}")
# A page, or a mark with a file search's own numbers, is no place in the list of passages.
_NOT_A_PASSAGE = regex.compile(r"(?i)\bpp?\b|page|\d:\d|†")
_NUMBERS = regex.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_OWN_NUMBERING = regex.compile(rf"\[\d{{1,3}}\]|\b{SOURCE_WORD}\d{{1,3}}\b")
_LEAST_TERMS = 3
_LEAST_COVERAGE, _LEAST_LEAD = 0.4, 0.25


def _cited(mark: str) -> set[int]:
    return {n for first, last in _NUMBERS.findall(mark) for n in range(int(first), int(last or first) + 1)}


def _passages_by_number(doc: Doc) -> dict[int, int]:
    """Empty where the passages number themselves, since the marks may mean those numbers."""
    passages = addressed(doc.record.evidence)
    by_place = {place + 1: at for at, passage in enumerate(passages) for place in passage.places}
    for passage in passages:
        own = _OWN_NUMBERING.findall(passage)
        if own and not (len(own) == 1 and _cited(own[0]) == {passage.places[0] + 1}):
            return {}
    return by_place | {int(str(p.id)): at for at, p in enumerate(passages) if str(p.id).isdecimal()}


def wrong_citations(doc: Doc) -> Iterator[Range]:
    answer, evidence = doc.record.answer, doc.evidence
    marks = [
        m for m in _RUN.finditer(answer) if doc.text[m.start()].isspace() and not _NOT_A_PASSAGE.search(m[0])
    ]
    if not (marks and isinstance(evidence, ContextChooser) and (passage_of := _passages_by_number(doc))):
        return
    terms_of: dict[int | None, set[str]] = defaultdict(set)
    for unit, terms in zip(evidence.units, evidence.terms, strict=True):
        terms_of[unit.passage] |= terms
    done = 0
    for mark in marks:
        claim = doc.claims[doc.claim_of[doc.words[:, 0].searchsorted(mark.start())]]
        line = answer[max(mark.start() - 200, 0) : mark.start()].rpartition("\n")[2]
        clause, done = search_terms(doc.text[max(claim.start, done) : mark.start()]), mark.end()
        if (
            mark.start() < claim.start
            or mark.start() > claim.end + 3
            or line.count("`") % 2
            or not _cited(mark[0]).isdisjoint({0, *doc.segments.references})
        ):
            continue
        if not _cited(mark[0]) <= passage_of.keys():
            yield mark.span()
            continue
        weights = evidence.weights(
            clause if len(clause) >= _LEAST_TERMS else search_terms(doc.text[claim.start : claim.end])
        )
        weights = {term: weight for term, weight in weights.items() if term in evidence}
        cited = [terms_of[passage_of[number]] for number in _cited(mark[0])]
        own, *others = (
            sum(weight for term, weight in weights.items() if any(term in terms for terms in group))
            / (sum(weights.values()) or 1)
            for group in (cited, *([terms] for passage, terms in terms_of.items() if passage is not None))
        )
        if len(weights) >= _LEAST_TERMS - 1 and max(others, default=0) >= max(
            own + _LEAST_LEAD, _LEAST_COVERAGE
        ):
            yield mark.span()

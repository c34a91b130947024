"""A judgement as the result that a user gets."""

from dataclasses import replace

import numpy as np

from halluspan.doc import Doc
from halluspan.explain.attention import Gaze
from halluspan.explain.corrections import Corrector
from halluspan.explain.sources import Sources
from halluspan.model.judge import Judgement
from halluspan.result import Claim, Result, Source, Span, Verdict, Word
from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import search_terms
from halluspan.text.spans import Range, runs

NO_EVIDENCE = "no evidence: the model only knows what looks risky, not what is true"
EMPTY = "the answer is empty, so nothing was checked"
_COPY_OF_A_WRONG_WORD, _COPY_OF_ANY_WORD = 0.2, 3.0
# A word counts half as much after each so much of `_telling`.
_HALF_LIFE, _DOUBT = 3.0, 1.2
_LEAST_LEANING, _LEAST_LEANING_IF_CORRECTED = 0.5, 0.25
_ASKS = ("?", "？", "؟", ":", "：")


def result_of(doc: Doc, judgement: Judgement, lexicon: Lexicon, threshold: float | None) -> Result:
    record, probs, decoding = doc.record, judgement.probs.round(4), judgement.decoding
    if threshold is not None:
        decoding = replace(decoding, threshold=threshold, relative=None)
    words = list(map(Word._make, zip(*doc.words.T.tolist(), doc.spellings, probs.tolist(), strict=True)))
    explainer = _Explainer(doc, judgement, words, lexicon)
    spans = [explainer.span(first, stop) for first, stop in runs(decoding.marked(probs))]
    claims = explainer.claims()
    lacking = [] if words and doc.evidence else [NO_EVIDENCE if words else EMPTY]
    return Result(
        record.id,
        record.answer,
        spans,
        words,
        round(judgement.score, 4),
        doc.evidence is not None,
        [*record.warnings, *lacking, *judgement.warnings],
        decoding.labels(doc.words, probs, len(record.answer)),
        record.question,
        decoding.cut(probs),
        [
            (claim.start, claim.end, chosen.text)
            for claim, chosen in zip(doc.claims, doc.selections, strict=False)
        ],
        claims,
        record.evidence,
    )


def _telling(word: str, asked: set[str]) -> float:
    """What a claim adds to its question decides it, and values and names most of all."""
    if not (own := search_terms(word)):
        return 0.0
    weight = 3.0 if word[0].isdigit() else 1.5 if word[0].isupper() else 1.0 if len(word) > 3 else 0.4
    return weight * (0.2 if asked.issuperset(own) else 1.0)


class _Explainer:
    """Each claim's verdict comes from its spans, so ask for those first."""

    def __init__(self, doc: Doc, judgement: Judgement, words: list[Word], lexicon: Lexicon) -> None:
        self._doc, self._judgement, self._words = doc, judgement, words
        self._sources, self._corrector = Sources(doc), Corrector(doc, lexicon)
        self._spans_of: dict[int, list[Span]] = {}

    def _gaze_on_wrong(self, place: Range) -> Gaze | None:
        """A wrong name often stands elsewhere in the evidence, and that is not what decides."""
        first, stop = (
            self._doc.words[:, 1].searchsorted(place[0], "right"),
            self._doc.words[:, 0].searchsorted(place[1]),
        )
        looks, probs = self._judgement.looks, np.array([word.prob for word in self._words[first:stop]])
        return None if looks is None else Gaze.of(looks, int(first), probs, _COPY_OF_A_WRONG_WORD)

    def _operands(self, first: int, stop: int) -> list[list[int]]:
        rows = self._judgement.operands
        return [] if rows is None else sorted(own for word, *own in rows.tolist() if first <= word < stop)

    def span(self, first: int, stop: int) -> Span:
        doc, words = self._doc, self._words[first:stop]
        start, end, probs = words[0].start, words[-1].end, [word.prob for word in words]
        claims, text = range(doc.claim_of[first], doc.claim_of[stop - 1] + 1), doc.record.answer[start:end]
        if not doc.evidence:
            return Span(start, end, text, max(probs), None)
        gaze, operands = self._gaze_on_wrong((start, end)), self._operands(first, stop)
        shown = [self._sources.holding(unit, (a, b)) for unit, a, b in operands if unit >= 0]
        sources = shown or [
            source for at in claims[: 1 if gaze else None] for source in self._sources.of_claim(at, gaze)
        ]
        read = "\n".join(dict.fromkeys(filter(None, (doc.selections[at].text for at in claims))))
        span = Span(start, end, text, max(probs), read or " ".join(each.text for each in sources) or None)
        # The evidence has no words for the right result of a sum.
        found = (
            self._corrector.correction(claims[0], (start, end), self._gaze_on_wrong)
            if len(claims) == 1 and not operands
            else None
        )
        if (leaning := self._judgement.contradicted) is None:
            contradicted = found is not None
        else:
            against = float(np.average(leaning[first:stop], weights=np.add(probs, 1e-6)))
            contradicted = against > (_LEAST_LEANING_IF_CORRECTED if found or shown else _LEAST_LEANING)
        if found and contradicted:
            sources.insert(0, self._sources.source(found.unit, found.cell))
        for at in claims:
            self._spans_of.setdefault(at, []).append(span)
        correction = found.text if found and contradicted else None
        return span._explained(
            "contradicted" if contradicted else "unsupported", tuple(dict.fromkeys(sources)), correction
        )

    def _claim_sources(self, at: int, own: slice, asked: set[str]) -> tuple[Source, ...]:
        """Of a claim's several facts, a doubtful one decides, and then the first: answers lead with it."""
        if (looks := self._judgement.looks) is None:
            return self._sources.of_claim(at, None)
        telling = np.array([_telling(word.text, asked) for word in self._words[own]])
        probs = np.array([word.prob for word in self._words[own]])
        early = telling * 0.5 ** ((telling.cumsum() - telling) / _HALF_LIFE)
        whole, leading = (Gaze.of(looks, own.start, each, _COPY_OF_ANY_WORD) for each in (telling, early))
        doubting = Gaze.of(looks, own.start, probs**2, _COPY_OF_A_WRONG_WORD)
        return self._sources.of_claim(at, whole, leading.plus(doubting, _DOUBT * probs.max(initial=0)))

    def claims(self) -> list[Claim]:
        bounds = np.searchsorted(self._doc.claim_of, np.arange(len(self._doc.claims) + 1)).tolist()
        asked, claims = set(search_terms(self._doc.record.question)), []
        for at, (start, end, *_) in enumerate(self._doc.claims):
            own = slice(bounds[at], bounds[at + 1])
            verdict, sources = self._verdict(at, own), []
            if verdict not in ("unchecked", "not_a_claim"):
                spans = sorted(self._spans_of.get(at, []), key=lambda span: -span.prob)
                sources = [
                    *(span.sources[0] for span in spans if span.correction is not None),
                    *self._claim_sources(at, own, asked),
                    *(each for span in spans for each in span.sources[:1]),
                ]
            prob = max((word.prob for word in self._words[own]), default=0.0)
            claims.append(Claim(start, end, prob, verdict, tuple(dict.fromkeys(sources))))
        return claims

    def _verdict(self, at: int, words: slice) -> Verdict:
        claim, aside = self._doc.claims[at], self._judgement.aside
        if not self._doc.evidence:
            return "unchecked"
        if spans := self._spans_of.get(at):
            return max(spans, key=lambda span: span.prob).type or "unsupported"
        introduces = claim.kind == "heading" or self._doc.text[claim.start : claim.end].rstrip().endswith(
            _ASKS
        )
        return (
            "not_a_claim"
            if introduces or (aside is not None and aside[words].max(initial=0) > 0.5)
            else "supported"
        )

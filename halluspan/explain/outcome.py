"""A judgement as the result that a user gets."""

from dataclasses import replace

import numpy as np

from halluspan.doc import Doc
from halluspan.explain.corrections import Corrector
from halluspan.explain.sources import Sources
from halluspan.model.judge import Judgement
from halluspan.result import Claim, Result, Span, Verdict, Word
from halluspan.text.lexicon import Lexicon
from halluspan.text.spans import runs

NO_EVIDENCE = "no evidence: the model only knows what looks risky, not what is true"
EMPTY = "the answer is empty, so nothing was checked"
_ASKS = ("?", "？", "؟", ":", "：")


def result_of(doc: Doc, judgement: Judgement, lexicon: Lexicon, threshold: float | None) -> Result:
    record, probs, decoding = doc.record, judgement.probs.round(4), judgement.decoding
    if threshold is not None:
        decoding = replace(decoding, threshold=threshold, relative=None)
    words = [
        Word(start, end, record.answer[start:end], prob)
        for (start, end), prob in zip(doc.words.tolist(), probs.tolist(), strict=True)
    ]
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
        explainer.sources.passages([source for each in (*claims, *spans) for source in each.sources]),
        record.evidence,
    )


class _Explainer:
    """Each claim's verdict comes from its spans, so ask for those first."""

    def __init__(self, doc: Doc, judgement: Judgement, words: list[Word], lexicon: Lexicon) -> None:
        self._doc, self._judgement, self._words = doc, judgement, words
        self.sources, self._corrector = Sources(doc), Corrector(doc, lexicon)
        self._units = [self.sources.units(at) for at in range(len(doc.selections))]
        self._sources = [self.sources.of_claim(at, units) for at, units in enumerate(self._units)]
        self._spans_of: dict[int, list[Span]] = {}

    def span(self, first: int, stop: int) -> Span:
        doc, words = self._doc, self._words[first:stop]
        start, end, probs = words[0].start, words[-1].end, [word.prob for word in words]
        claims = range(doc.claim_of[first], doc.claim_of[stop - 1] + 1)
        if not doc.evidence:
            return Span(start, end, doc.record.answer[start:end], max(probs), None)
        read = (doc.selections[at].text or " ".join(unit.text for unit in self._units[at]) for at in claims)
        span = Span(
            start, end, doc.record.answer[start:end], max(probs), "\n".join(dict.fromkeys(read)) or None
        )
        sources = [source for at in claims for source in self._sources[at]]
        found = (
            self._corrector.correction(claims[0], (start, end), self._units[claims[0]])
            if len(claims) == 1
            else None
        )
        if (leaning := self._judgement.contradicted) is None:
            contradicted = found is not None
        else:
            contradicted = float(np.average(leaning[first:stop], weights=np.add(probs, 1e-6))) > 0.5
        if found and contradicted:
            sources.insert(0, self.sources.source(found.unit, found.cell))
        for at in claims:
            self._spans_of.setdefault(at, []).append(span)
        correction = found.text if found and contradicted else None
        return span._explained(
            "contradicted" if contradicted else "unsupported", tuple(dict.fromkeys(sources)), correction
        )

    def claims(self) -> list[Claim]:
        bounds = np.searchsorted(self._doc.claim_of, np.arange(len(self._doc.claims) + 1)).tolist()
        claims = []
        for at, (start, end, *_) in enumerate(self._doc.claims):
            own = slice(bounds[at], bounds[at + 1])
            verdict, spans = self._verdict(at, own), self._spans_of.get(at, [])
            sources = () if verdict in ("unchecked", "not_a_claim") else self._sources[at]
            sources = tuple(
                dict.fromkeys([span.sources[0] for span in spans if span.correction] + list(sources))
            )
            claims.append(
                Claim(
                    start, end, max((word.prob for word in self._words[own]), default=0.0), verdict, sources
                )
            )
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

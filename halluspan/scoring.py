"""One answer through a model: features, probabilities, spans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halluspan.evidence.claims import Claims
from halluspan.features.table import word_columns
from halluspan.features.tracks import Tracks
from halluspan.model.decoding import Decoding
from halluspan.model.folder import Model
from halluspan.result import Result, Span, Word
from halluspan.text.spans import runs

NO_EVIDENCE = "no evidence: the model only knows what looks risky, not what is true"
UNRELATED = "the evidence shares almost no words with the answer, so this model cannot check it; use full"
_UNRELATED = 0.15
_CHECKER_GROUPS = ("shape", "question", "evidence", "values", "encoder")


@dataclass(frozen=True)
class Scorer:
    model: Model
    contest: bool
    threshold: float | None

    @property
    def checks_suffice(self) -> bool:
        """Whether an answer with evidence goes to the checker alone."""
        return self.model.checker is not None and not self.contest

    def result(self, claims: Claims, tracks: Tracks) -> Result:
        record, grounded = claims.record, claims.evidence is not None
        probs, score = self._probabilities(claims, tracks) if len(claims.words) else (np.zeros(0), 0.0)
        probs = probs.round(4)
        decoding = self._decoding(grounded)
        words = [
            Word(start, end, record.answer[start:end], prob)
            for (start, end), prob in zip(claims.words.tolist(), probs.tolist(), strict=True)
        ]
        spans = [_span(claims, words, first, stop) for first, stop in runs(decoding.marked(probs))]
        warnings = [*record.warnings, *([] if grounded or not words else [NO_EVIDENCE])]
        if (
            grounded
            and words
            and not self.model.encoder
            and max(s.coverage for s in claims.selections) < _UNRELATED
        ):
            warnings.append(UNRELATED)
        return Result(
            record.id,
            record.answer,
            spans,
            words,
            round(score, 4),
            grounded,
            warnings,
            decoding.labels(claims.words, probs, len(record.answer)),
            record.question,
            decoding.cut(probs),
            [(*claims.sentences[at], chosen.text) for at, chosen in enumerate(claims.selections)],
        )

    def _probabilities(self, claims: Claims, tracks: Tracks) -> tuple[np.ndarray, float]:
        marker, checker = self.model.marker, self.model.checker if claims.evidence else None
        only_checker = checker is not None and self.checks_suffice
        groups = [group for group in self.model.groups if group in _CHECKER_GROUPS or not only_checker]
        needed = checker.locator_columns if checker and only_checker else ()
        columns = word_columns(claims, tracks, groups, self.model.window, needed, self.model.lexicon)
        if checker is None:
            probs = marker.probabilities(columns)
            return probs, marker.calibration.score(probs.max())
        if only_checker:
            probs, doubt = checker.check(columns, claims.sentence_of)
        else:
            probs, doubt = marker.probabilities(columns), checker.doubt(columns, claims.sentence_of)
        return probs, checker.calibration.score(doubt)

    def _decoding(self, grounded: bool) -> Decoding:
        marker, checker = self.model.marker, self.model.checker
        if self.contest:
            decoding = marker.grounded_decoding if grounded else marker.ungrounded_decoding
        else:
            decoding = Decoding(checker.threshold) if checker and grounded else Decoding()
        return (
            decoding if self.threshold is None else replace(decoding, threshold=self.threshold, relative=None)
        )


def _span(claims: Claims, words: Sequence[Word], first: int, stop: int) -> Span:
    start, end = words[first].start, words[stop - 1].end
    selections = claims.selections[claims.sentence_of[first] : claims.sentence_of[stop - 1] + 1]
    evidence = "\n".join(dict.fromkeys(selection.text for selection in selections))
    prob = max(word.prob for word in words[first:stop])
    return Span(start, end, claims.record.answer[start:end], prob, evidence or None)

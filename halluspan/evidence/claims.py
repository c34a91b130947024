"""An answer cut into words and sentences, each sentence with the evidence chosen for it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from halluspan.evidence.selection import Evidence, Selection
from halluspan.records.record import Record
from halluspan.text.sentences import split_long, split_sentences
from halluspan.text.spans import Range
from halluspan.text.words import split_words

_LONGEST_SENTENCE = 400


@dataclass(frozen=True)
class Claims:
    """`selections` has one item per sentence, or none without evidence. `sentence_of` has one per word."""

    record: Record
    words: np.ndarray
    sentences: list[Range]
    sentence_of: np.ndarray
    evidence: Evidence | None
    selections: list[Selection]

    @classmethod
    def of(cls, record: Record) -> Self:
        answer = record.answer
        words = split_words(answer)
        sentences = split_long(answer, split_sentences(answer), _LONGEST_SENTENCE)
        sentence_of = np.searchsorted([start for start, _ in sentences], words[:, 0], side="right") - 1
        evidence = Evidence(record.evidence, record.question) if record.evidence else None
        selections = [evidence.select(answer[a:b]) for a, b in sentences] if evidence else []
        return cls(record, words, sentences, np.maximum(sentence_of, 0), evidence, selections)

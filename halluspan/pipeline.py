"""The named components that turn a record into a Doc for one judge."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from halluspan.components import find
from halluspan.doc import Doc, Segments
from halluspan.records.record import Record
from halluspan.text.addresses import without_addresses
from halluspan.text.lexicon import Lexicon, current_lexicon
from halluspan.text.words import split_words


class Role(StrEnum):
    """Whether the evidence supports each claim; what the contest's annotators would mark."""

    support = "support"
    annotator = "annotator"


@dataclass(frozen=True)
class Pipeline:
    segmenter: str
    chooser: str
    value_reader: str
    pass_maker: str
    lexicon: Lexicon

    @property
    def pass_versions(self) -> tuple[str, ...]:
        """What the tokens of a pass depend on, for the fingerprint of work that reads only those."""
        return self.segmenter, self.chooser, self.pass_maker

    @property
    def versions(self) -> tuple[str, ...]:
        return *self.pass_versions, self.value_reader, self.lexicon.digest

    def doc(self, record: Record) -> Doc:
        segments: Segments = find("segmenter", self.segmenter)(record.answer)
        evidence = find("chooser", self.chooser)(record) if record.evidence else None
        if evidence and evidence.addresses:
            segments = replace(
                segments, text=without_addresses(record.answer, segments.text, evidence.addresses)
            )
        text, claims = segments.text, segments.claims
        words = split_words(record.answer if claims else "")
        claim_of = np.searchsorted([claim.start for claim in claims], words[:, 0], side="right") - 1
        selections = [
            evidence.select(text[claim.start : claim.end], " ".join(text[a:b] for a, b in claim.lead))
            for claim in claims
            if evidence
        ]
        doc = Doc(record, segments, words, np.maximum(claim_of, 0), evidence, selections)
        if not len(words):
            return doc
        # A reader gives the values' statuses, or a Doc if it has more to say.
        read = find("value_reader", self.value_reader)(doc, self.lexicon)
        return read if isinstance(read, Doc) else replace(doc, values=read)


def annotator_pipeline() -> Pipeline:
    """What an annotator judge trained now gets."""
    return Pipeline("sentences.v1", "sentences.v1", "values.v1", "sentences.v1", current_lexicon())


def support_pipeline() -> Pipeline:
    """What a support judge trained now gets."""
    return Pipeline("markdown.v2", "context.v2", "values.v4", "context.v2", current_lexicon())

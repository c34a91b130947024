"""The encoder reads the whole answer, and then the doubtful claims again, each alone."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field
from scipy.special import expit

from halluspan.doc import Doc
from halluspan.features.windows import Columns
from halluspan.judges.support.features import checked_words, encoder_signals, looks_of, word_table
from halluspan.model.judge import Entry
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import Adapter, logits_of, read_together
from halluspan.passes.context import ContextPass
from halluspan.pipeline import Pipeline
from halluspan.text.lexicon import Lexicon
from halluspan.workings.checker import Workings

# These travel with the word table, but are no columns of it.
LOOKS, OPERANDS = "looks", "operands"

Tabulator = Callable[[Sequence[Doc]], list[Columns]]


class SecondLook(Entry):
    """Among fluent, mostly right sentences, the encoder misses errors that it sees in a sentence alone.

    If any pass has `least_tokens`, the answer's worst claims are read again, `most_claims` times as many as
    it has passes. Their words' probabilities must add up to `least_wrong_words`. That reading weighs `share`.
    """

    least_tokens: int = Field(ge=0)
    least_wrong_words: float = Field(ge=0)
    most_claims: int = Field(gt=0)
    evidence_tokens: int = Field(gt=0)
    share: float = Field(ge=0, le=1)

    def doubtful(self, doc: Doc, signals: Columns, passes: Sequence[ContextPass]) -> list[int]:
        if len(doc.claims) < 2 or all(len(read.ids) < self.least_tokens for read in passes):
            return []
        wrong_words = np.bincount(doc.claim_of, expit(signals["wrong"]) * checked_words(doc))
        worst = np.argsort(-wrong_words, kind="stable")[: self.most_claims * len(passes)]
        return sorted(worst[wrong_words[worst] >= self.least_wrong_words].tolist())

    def merged(self, first: Columns, second: Columns) -> Columns:
        """`second` is NaN on the words that were not read again."""
        changes = {name: np.nan_to_num(second[name] - values) for name, values in first.items()}
        merged = {name: values + self.share * changes[name] for name, values in first.items()}
        return merged | {"again": 1.0 - np.isnan(second["wrong"])}


def with_workings(tables: Tabulator, workings: Workings | None, lexicon: Lexicon) -> Tabulator:
    """The statuses are revised first, so that the encoder's hints hold them."""
    if workings is None:
        return tables

    def revised_tables(docs: Sequence[Doc]) -> list[Columns]:
        revisions = [workings.revised(doc, lexicon) for doc in docs]
        made = tables([each.doc for each in revisions])
        return [table | {OPERANDS: each.operands} for table, each in zip(made, revisions, strict=True)]

    return revised_tables


def tabulator(
    pipeline: Pipeline, adapter: Adapter | None, second_look: SecondLook | None, runtime: Runtime
) -> Tabulator:
    """From Docs to their word tables, for detection and for training."""
    if adapter is None:
        return lambda docs: [word_table(doc, {}) for doc in docs]
    maker, classifier = runtime.files(adapter).pass_maker(pipeline.pass_maker), runtime.classifier(adapter)

    def looked_again(
        look: SecondLook, docs: Sequence[Doc], passes: Sequence[list[ContextPass]], signals: Sequence[Columns]
    ) -> list[Columns]:
        doubtful = map(look.doubtful, docs, signals, passes)
        again: list[list[ContextPass]] = [
            maker.passes(doc, look.evidence_tokens, claims) if claims else []
            for doc, claims in zip(docs, doubtful, strict=True)
        ]
        logits = map(logits_of, read_together(classifier, again))
        return [
            look.merged(first, encoder_signals(doc, own, each, unread=np.nan))
            for doc, first, own, each in zip(docs, signals, again, logits, strict=True)
        ]

    def tables(docs: Sequence[Doc]) -> list[Columns]:
        passes = [maker.passes(doc) for doc in docs]
        outputs = read_together(classifier, passes)
        signals = list(map(encoder_signals, docs, passes, map(logits_of, outputs)))
        if second_look:
            signals = looked_again(second_look, docs, passes, signals)
        return [
            word_table(doc, own) | {LOOKS: looks}
            for doc, own, looks in zip(docs, signals, map(looks_of, docs, passes, outputs), strict=True)
        ]

    return tables

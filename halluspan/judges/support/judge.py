"""Words, then claims, then the answer: each step's probability comes from the one before."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.special import expit

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.features.overlap import unrelated_warning
from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns, opens_sentence, per_sentence
from halluspan.judges.support.citations import wrong_citations
from halluspan.judges.support.features import answer_table, claim_table, encoder_signals, log_odds, word_table
from halluspan.model.decoding import Decoding, within_neighbours
from halluspan.model.entries import BackboneEntry, BoosterEntry
from halluspan.model.judge import Entry, Judge, Judgement, Judging
from halluspan.model.trees import Trees, load_trees
from halluspan.network.backbone import check_finite
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import ADAPTER_FILE, Adapter
from halluspan.pipeline import Pipeline
from halluspan.text.spans import mask_of

# What a rule gives: a citation of the wrong passage, or a value that arithmetic refutes.
_RULE_PROB = 0.85


class Logistic(Entry):
    weights: dict[str, float]
    bias: float

    def probabilities(self, table: Columns) -> np.ndarray:
        return expit(sum(weight * table[name] for name, weight in self.weights.items()) + self.bias)


class Scaling(Entry):
    """From words to claims to the answer's score. A claim's likeliest word takes the claim's probability,
    and the others that times their ratio to the likeliest, to the power of `share_power`."""

    claim: Logistic
    answer: Logistic
    share_power: float = Field(gt=0)
    threshold: float = Field(ge=0, le=1)


class _AdapterEntry(BackboneEntry):
    frozen_layers: int
    layers: int


class _Settings(Entry):
    adapter: _AdapterEntry | None
    trees: BoosterEntry | None
    columns: list[str]
    encoder_share: float = Field(ge=0, le=1)
    scaling: Scaling


def blended(from_trees: np.ndarray | None, columns: Columns, encoder_share: float) -> np.ndarray:
    odds = encoder_share * columns["encoder.wrong"] if encoder_share else 0.0
    return expit(odds if from_trees is None else odds + (1 - encoder_share) * log_odds(from_trees))


def tabulator(
    pipeline: Pipeline, adapter: Adapter | None, runtime: Runtime
) -> Callable[[Sequence[Doc]], list[Columns]]:
    """From Docs to their word tables, for detection and for training."""
    if adapter is None:
        return lambda docs: [word_table(doc, {}) for doc in docs]
    maker, classifier = runtime.files(adapter).pass_maker(pipeline.pass_maker), runtime.classifier(adapter)

    def tables(docs: Sequence[Doc]) -> list[Columns]:
        passes = [maker.passes(doc) for doc in docs]
        logits = map(check_finite, classifier.logits([read for each in passes for read in each]))
        return [
            word_table(doc, encoder_signals(doc, each, list(islice(logits, len(each)))))
            for doc, each in zip(docs, passes, strict=True)
        ]

    return tables


@component("judge", "support.v1")
@dataclass(frozen=True)
class SupportJudge(Judge):
    """`encoder_share` of a word's log-odds come straight from the encoder, the rest from the trees."""

    name: ClassVar[str] = "support.v1"
    Settings: ClassVar[type[Entry]] = _Settings

    adapter: Adapter | None
    trees: Trees | None
    columns: list[str]
    encoder_share: float
    scaling: Scaling

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        adapter = settings.adapter and Adapter(folder / ADAPTER_FILE, **dict(settings.adapter))
        trees = settings.trees and load_trees(folder, settings.trees.model_dump())
        return cls(
            pipeline, training, adapter, trees, settings.columns, settings.encoder_share, settings.scaling
        )

    def save(self, folder: Path) -> dict[str, Any]:
        if self.adapter:
            shutil.copyfile(self.adapter.path, folder / ADAPTER_FILE)
        return {
            "adapter": self.adapter and self.adapter.entry(),
            "trees": self.trees and self.trees.save(folder, "support-trees"),
            "columns": self.columns,
            "encoder_share": self.encoder_share,
            "scaling": self.scaling.model_dump(),
        }

    @property
    def has_encoder(self) -> bool:
        return self.adapter is not None

    def start(self, runtime: Runtime, contest: bool) -> Judging:
        tables = tabulator(self.pipeline, self.adapter, runtime)
        return lambda docs: list(map(self.judgement, docs, tables(docs)))

    def word_probabilities(self, columns: Columns) -> np.ndarray:
        from_trees = self.trees.predict(as_matrix(columns, self.columns)) if self.trees else None
        return blended(from_trees, columns, self.encoder_share)

    def judgement(self, doc: Doc, columns: Columns, raw: np.ndarray | None = None) -> Judgement:
        """`raw` is `word_probabilities`, if the caller has them."""
        scaling, counts = self.scaling, columns["word.counts"]
        raw = np.maximum(
            self.word_probabilities(columns) if raw is None else raw, _RULE_PROB * columns["values.conflict"]
        )
        claims = scaling.claim.probabilities(claim_table(columns, raw, doc.claim_of))
        [score] = scaling.answer.probabilities(answer_table(claims))
        # So that an answer that scores high has a mark.
        claims[claims.argmax()] = max(claims.max(), score)
        likeliest = per_sentence(np.maximum, np.maximum(raw * counts, 1e-9), doc.claim_of)
        probs = (
            claims[opens_sentence(doc.claim_of).cumsum() - 1]
            * np.minimum(raw / likeliest, 1) ** scaling.share_power
        )
        probs = within_neighbours(probs * columns["word.checked"], columns["shape.punctuation"] > 0)
        if (miscited := mask_of(len(doc.text), wrong_citations(doc))[doc.words[:, 0]]).any():
            probs, score = np.maximum(probs, _RULE_PROB * miscited), max(score, _RULE_PROB)
        decoding = Decoding(scaling.threshold)
        if self.adapter is None:
            return Judgement(probs, float(score), decoding, warnings=unrelated_warning(doc))
        contradicted = (
            np.maximum(expit(columns["encoder.contradicted"]), columns["values.conflict"]) * ~miscited
        )
        return Judgement(probs, float(score), decoding, contradicted, columns["claim.aside"])

"""Words, then claims, then the answer: each step's probability comes from the one before."""

import shutil
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.special import expit

from halluspan.components import component, find
from halluspan.doc import Doc
from halluspan.features.overlap import unrelated_warning
from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns, opens_sentence, per_sentence
from halluspan.judges.support.citations import wrong_citations
from halluspan.judges.support.exchanges import exchanged_names
from halluspan.judges.support.features import answer_table, claim_table, log_odds
from halluspan.judges.support.reading import LOOKS, OPERANDS, SecondLook, Tabulator, tabulator, with_workings
from halluspan.model.decoding import Decoding, within_neighbours
from halluspan.model.entries import AdapterEntry, BoosterEntry
from halluspan.model.judge import Entry, Judge, Judgement, Judging
from halluspan.model.trees import Trees, load_trees
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import ADAPTER_FILE, Adapter
from halluspan.pipeline import Pipeline
from halluspan.text.spans import mask_of
from halluspan.values.in_context import UNSOUND
from halluspan.workings.checker import WEIGHTS_FILE, Workings

# What a rule gives: a citation of the wrong passage, exchanged names, or a value that arithmetic refutes.
_RULE_PROB = 0.85
# Contradicted only if a correction is found.
_UNSURE_OF_TYPE = 0.4
# Beside a word that has a rival, even odds are not enough for a mark.
_SURE_ODDS = 9.0


class Logistic(Entry):
    weights: dict[str, float]
    bias: float

    def probabilities(self, table: Columns) -> np.ndarray:
        return expit(sum(weight * table[name] for name, weight in self.weights.items()) + self.bias)


class Scaling(Entry):
    """From words to claims to the answer's score. A claim's likeliest word takes the claim's probability,
    and so do those that reach `word_share` of its odds, or of even odds; the others take less.
    The share rises to 1 as the error looks contradicted: that is a word or two, and an invention a clause.
    With `heeds_rivals`, it also looks so where the evidence has another name or value in the same place.
    With `whole_values`, a mark on part of a value that the evidence lacks covers all of it."""

    claim: Logistic
    answer: Logistic
    word_share: float = Field(gt=0, le=1)
    threshold: float = Field(ge=0, le=1)
    heeds_rivals: bool = False
    whole_values: bool = False


class _Settings(Entry):
    adapter: AdapterEntry | None
    trees: BoosterEntry | None
    columns: list[str]
    encoder_share: float = Field(ge=0, le=1)
    scaling: Scaling
    second_look: SecondLook | None = None
    workings: str | None = Field(None, min_length=1)


def blended(from_trees: np.ndarray | None, columns: Columns, encoder_share: float) -> np.ndarray:
    odds = encoder_share * columns["encoder.wrong"] if encoder_share else 0.0
    return expit(odds if from_trees is None else odds + (1 - encoder_share) * log_odds(from_trees))


def _bridged(probs: np.ndarray, claim_of: np.ndarray) -> np.ndarray:
    """A word or two between wrong words of one claim belong to the error."""
    sides = np.zeros((2, len(probs)))
    for step in (1, 2):
        same = claim_of[step:] == claim_of[:-step]
        sides[0, step:] = np.maximum(sides[0, step:], probs[:-step] * same)
        sides[1, :-step] = np.maximum(sides[1, :-step], probs[step:] * same)
    return np.maximum(probs, sides.min(0))


def _worst_of_run(probs: np.ndarray, is_part: np.ndarray, may_join: np.ndarray) -> np.ndarray:
    """A part that follows another is in its run, where it `may_join`."""
    goes_on = is_part & np.append(False, is_part[:-1]) & may_join
    return per_sentence(np.maximum, probs, np.cumsum(~goes_on))


def _whole_names(probs: np.ndarray, doc: Doc, columns: Columns) -> np.ndarray:
    """The rest of a name is as wrong as its worst word, if the evidence lacks that too."""
    worst = _worst_of_run(probs, columns["shape.capital"] > 0, ~opens_sentence(doc.claim_of))
    return np.where(columns["word.missing"], worst, probs)


def _whole_values(probs: np.ndarray, doc: Doc, columns: Columns) -> np.ndarray:
    """The words of "€2,100", "8:30" or "2万2800" touch, and stand or fall together."""
    is_lacking = np.sum([columns[f"values.{status}"] for status in UNSOUND], 0) > 0
    is_part = is_lacking | [unicodedata.category(word[0]) == "Sc" for word in doc.spellings]
    return _worst_of_run(probs, is_part, columns["shape.joined"])


def _has_rival(columns: Columns) -> np.ndarray:
    return (columns["values.conflict"] > 0) | (columns["swap.same_kind"] > 0)


def _enough_odds(odds: np.ndarray, claim_of: np.ndarray, columns: Columns, scaling: Scaling) -> np.ndarray:
    """The odds from which a word takes its claim's probability."""
    counted = odds * columns["word.counts"]
    whole = np.maximum(per_sentence(np.add, counted, claim_of), 1e-9)
    rivalled, contradicted = (
        per_sentence(np.add, counted * each, claim_of) / whole
        for each in (
            _has_rival(columns) * scaling.heeds_rivals,
            expit(columns.get("encoder.contradicted", -np.inf)),
        )
    )
    likeliest = per_sentence(np.maximum, np.clip(odds, 1e-9, _SURE_ODDS**rivalled), claim_of)
    return scaling.word_share ** (1 - np.maximum(rivalled, contradicted)) * likeliest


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
    second_look: SecondLook | None = None
    workings: Workings | None = None

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        adapter = settings.adapter and Adapter(folder / ADAPTER_FILE, **dict(settings.adapter))
        trees = settings.trees and load_trees(folder, settings.trees.model_dump())
        workings = settings.workings and find("workings", settings.workings).load(folder / WEIGHTS_FILE)
        given: dict[str, Any] = dict(settings) | {"adapter": adapter, "trees": trees, "workings": workings}
        return cls(pipeline, training, **given)

    def save(self, folder: Path) -> dict[str, Any]:
        if self.adapter:
            shutil.copyfile(self.adapter.path, folder / ADAPTER_FILE)
        if self.workings:
            shutil.copyfile(self.workings.path, folder / WEIGHTS_FILE)
        return {
            "adapter": self.adapter and self.adapter.entry(),
            "trees": self.trees and self.trees.save(folder, "support-trees"),
            "columns": self.columns,
            "encoder_share": self.encoder_share,
            "scaling": self.scaling.model_dump(),
            "second_look": self.second_look and self.second_look.model_dump(),
            "workings": self.workings and self.workings.name,
        }

    @property
    def has_encoder(self) -> bool:
        return self.adapter is not None

    def tabulator(self, runtime: Runtime) -> Tabulator:
        tables = tabulator(self.pipeline, self.adapter, self.second_look, runtime)
        return with_workings(tables, self.workings, self.pipeline.lexicon)

    def start(self, runtime: Runtime, contest: bool) -> Judging:
        tables = self.tabulator(runtime)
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
        raw = _whole_names(_bridged(raw * counts, doc.claim_of), doc, columns)
        raw = _whole_values(raw, doc, columns) if scaling.whole_values else raw
        odds = raw / np.maximum(1 - raw, 1e-9)
        enough = _enough_odds(odds, doc.claim_of, columns, scaling)
        probs = claims[opens_sentence(doc.claim_of).cumsum() - 1] * np.minimum(odds / enough, 1)
        probs = within_neighbours(probs * columns["word.checked"], columns["shape.punctuation"] > 0)
        miscited, exchanged = (
            mask_of(len(doc.text), rule(doc))[doc.words[:, 0]] for rule in (wrong_citations, exchanged_names)
        )
        if (ruled := miscited | exchanged).any():
            probs, score = np.maximum(probs, _RULE_PROB * ruled), max(score, _RULE_PROB)
        judged = Judgement(probs, float(score), Decoding(scaling.threshold), operands=columns.get(OPERANDS))
        if self.adapter is None:
            contradicted = np.where(_has_rival(columns) | exchanged, 1.0, _UNSURE_OF_TYPE) * ~miscited
            return replace(judged, contradicted=contradicted, warnings=unrelated_warning(doc))
        refuted = (columns["values.conflict"] > 0) | exchanged
        rivalled = (
            _UNSURE_OF_TYPE
            * scaling.heeds_rivals
            * per_sentence(np.maximum, _has_rival(columns) & (probs > scaling.threshold), doc.claim_of)
        )
        contradicted = np.max([expit(columns["encoder.contradicted"]), refuted, rivalled], 0) * ~miscited
        return replace(judged, contradicted=contradicted, aside=columns["claim.aside"], looks=columns[LOOKS])

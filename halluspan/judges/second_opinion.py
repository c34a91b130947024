"""An annotator judge that, in contest mode, also asks a tuned encoder which reads the answer in context."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.special import expit

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.features.shape import shape_signals
from halluspan.judges.annotator import AnnotatorJudge, AnnotatorSettings
from halluspan.judges.support.features import encoder_signals
from halluspan.model.decoding import Decoding, within_neighbours
from halluspan.model.entries import AdapterEntry
from halluspan.model.judge import Entry, Judgement, Judging
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import Adapter, logits_of, read_together
from halluspan.passes.context import ContextPass
from halluspan.pipeline import Pipeline
from halluspan.text.lexicon import Lexicon

_ADAPTER_FILE, _LEXICON_FILE = "second-opinion.safetensors", "second-opinion-lexicon.json"


class _OpinionEntry(Entry):
    segmenter: str
    chooser: str
    value_reader: str
    pass_maker: str
    adapter: AdapterEntry
    share: float = Field(ge=0, le=1)
    decoding: Decoding


class _Settings(AnnotatorSettings):
    second_opinion: _OpinionEntry


def word_opinions(doc: Doc, passes: Sequence[ContextPass], logits: Sequence[np.ndarray]) -> np.ndarray:
    """NaN for what no pass reads, such as markup."""
    return expit(encoder_signals(doc, passes, logits, unread=np.nan)["wrong"])


def combined(doc: Doc, first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    probs = np.where(np.isnan(second), first, (1 - share) * first + share * second)
    return within_neighbours(probs, shape_signals(doc)["punctuation"] > 0)


@dataclass(frozen=True)
class SecondOpinion:
    """`share` of a word's probability comes from `adapter`, which reads what `pipeline` makes."""

    pipeline: Pipeline
    adapter: Adapter
    share: float
    decoding: Decoding

    @classmethod
    def load(cls, entry: _OpinionEntry, folder: Path) -> Self:
        lexicon = Lexicon.load(folder / _LEXICON_FILE)
        pipeline = Pipeline(entry.segmenter, entry.chooser, entry.value_reader, entry.pass_maker, lexicon)
        return cls(
            pipeline, Adapter(folder / _ADAPTER_FILE, **dict(entry.adapter)), entry.share, entry.decoding
        )

    def save(self, folder: Path) -> dict[str, Any]:
        shutil.copyfile(self.adapter.path, folder / _ADAPTER_FILE)
        self.pipeline.lexicon.save(folder / _LEXICON_FILE)
        named = {kind: name for kind, name in vars(self.pipeline).items() if kind != "lexicon"}
        return named | {
            "adapter": self.adapter.entry(),
            "share": self.share,
            "decoding": asdict(self.decoding),
        }


@component("judge", "annotator.v2")
@dataclass(frozen=True)
class TwoOpinionsJudge(AnnotatorJudge):
    """Without evidence, or in the default mode, it is its first opinion alone."""

    name: ClassVar[str] = "annotator.v2"
    Settings: ClassVar[type[Entry]] = _Settings

    second: SecondOpinion

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        first = AnnotatorJudge.load(pipeline, training, settings, folder)
        return cls(**vars(first), second=SecondOpinion.load(settings.second_opinion, folder))

    def save(self, folder: Path) -> dict[str, Any]:
        return super().save(folder) | {"second_opinion": self.second.save(folder)}

    def start(self, runtime: Runtime, contest: bool) -> Judging:
        first, second = super().start(runtime, contest), self.second
        if not contest:
            return first
        maker = runtime.files(second.adapter).pass_maker(second.pipeline.pass_maker)
        classifier = runtime.classifier(second.adapter)

        def judging(docs: Sequence[Doc]) -> list[Judgement]:
            judgements = first(docs)
            reread = {at: second.pipeline.doc(doc.record) for at, doc in enumerate(docs) if doc.evidence}
            passes = {at: own for at, doc in reread.items() if (own := maker.passes(doc))}
            for at, outputs in zip(passes, read_together(classifier, list(passes.values())), strict=True):
                opinions = word_opinions(reread[at], passes[at], logits_of(outputs))
                probs = combined(docs[at], judgements[at].probs, opinions, second.share)
                score = self.marker.calibration.score(probs.max())
                judgements[at] = replace(judgements[at], probs=probs, score=score, decoding=second.decoding)
            return judgements

        return judging

"""The contest's judge on a tuned encoder, which reads the answer once alone and once beside its evidence."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.features.tracks import Track, Tracks
from halluspan.judges.annotator import AnnotatorJudge, AnnotatorSettings
from halluspan.model.entries import AdapterEntry
from halluspan.model.judge import Entry, Judging
from halluspan.network.backbone import check_finite
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import Adapter
from halluspan.passes.context import ContextPass, ContextPassMaker
from halluspan.pipeline import Pipeline

_ADAPTER_FILE = "annotator-adapter.safetensors"
Reader = Callable[[list[ContextPass]], Sequence[np.ndarray]]


def passes_by_track(maker: ContextPassMaker, doc: Doc) -> dict[str, list[ContextPass]]:
    return {"answer": maker.passes_alone(doc), "check": maker.passes(doc)}


def tuned_tracks(maker: ContextPassMaker, docs: Sequence[Doc], logits_of: Reader) -> list[Tracks]:
    passes = [passes_by_track(maker, doc) for doc in docs]
    logits = iter(logits_of([read for each in passes for reads in each.values() for read in reads]))

    def track(reads: list[ContextPass]) -> Track:
        values = [each[read.own, 0] for read, each in zip(reads, islice(logits, len(reads)), strict=True)]
        ranges = np.concatenate([read.ranges[read.own] for read in reads])
        return Track(ranges, expit(check_finite(np.concatenate(values))))

    return [{name: track(reads) for name, reads in each.items() if reads} for each in passes]


class _Settings(AnnotatorSettings):
    adapter: AdapterEntry


@component("judge", "annotator.v2")
@dataclass(frozen=True)
class TunedAnnotatorJudge(AnnotatorJudge):
    name: ClassVar[str] = "annotator.v2"
    Settings: ClassVar[type[Entry]] = _Settings

    adapter: Adapter

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        adapter = Adapter(folder / _ADAPTER_FILE, **dict(settings.adapter))
        return cls(**vars(AnnotatorJudge.load(pipeline, training, settings, folder)), adapter=adapter)

    def save(self, folder: Path) -> dict[str, Any]:
        shutil.copyfile(self.adapter.path, folder / _ADAPTER_FILE)
        return super().save(folder) | {"adapter": self.adapter.entry()}

    @property
    def has_encoder(self) -> bool:
        return True

    def start(self, runtime: Runtime, contest: bool) -> Judging:
        maker = runtime.files(self.adapter).pass_maker(self.pipeline.pass_maker)
        classifier = runtime.classifier(self.adapter)

        def logits_of(passes: list[ContextPass]) -> list[np.ndarray]:
            return [each.logits for each in classifier.read(passes)]

        return lambda docs: [
            self.judgement(doc, tracks, contest)
            for doc, tracks in zip(docs, tuned_tracks(maker, docs, logits_of), strict=True)
        ]

"""The contest's judge: what Mu-SHROOM's annotators would mark. It needs no evidence."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.features.overlap import unrelated_warning
from halluspan.features.syntax import has_syntax
from halluspan.features.table import GROUPS, word_columns
from halluspan.features.tracks import Tracks
from halluspan.features.windows import Columns
from halluspan.model.calibration import Calibration
from halluspan.model.decoding import Decoding
from halluspan.model.entries import BackboneEntry, BoosterEntry, TwoStageEntry
from halluspan.model.judge import Entry, Judge, Judgement, Judging
from halluspan.model.marker import Marker
from halluspan.model.trees import load_trees, parsed, stored_trees
from halluspan.network.runtime import Runtime
from halluspan.network.spec import EncoderSpec
from halluspan.pipeline import Pipeline

_NO_SYNTAX = "this model uses parts of speech, but the row has none: preprocess it with Stanza first"


class _EncoderEntry(BackboneEntry):
    layers: list[int]
    tuned: bool
    reads_evidence: bool


class _MarkerEntry(Entry):
    trees: BoosterEntry | TwoStageEntry
    columns: list[str]
    encoder_share: float
    grounded_decoding: Decoding
    ungrounded_decoding: Decoding
    calibration: Calibration


class AnnotatorSettings(Entry):
    groups: list[Literal[GROUPS]]  # type: ignore[valid-type]
    window: int = Field(ge=1)
    encoder: _EncoderEntry | None
    marker: _MarkerEntry


@component("judge", "annotator.v1")
@dataclass(frozen=True)
class AnnotatorJudge(Judge):
    """`groups` are the signals to compute, and `window` how many lags and leads each has."""

    name: ClassVar[str] = "annotator.v1"
    Settings: ClassVar[type[Entry]] = AnnotatorSettings

    groups: list[str]
    window: int
    marker: Marker
    encoder: EncoderSpec | None

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        # Beside an encoder, the other judge may have no trees, and a start then needs no tree library.
        trees = (stored_trees if settings.encoder else load_trees)(folder, settings.marker.trees.model_dump())
        encoder = settings.encoder and EncoderSpec(folder, **dict(settings.encoder))
        marker = replace(Marker(**dict(settings.marker)), trees=trees)
        return cls(pipeline, training, settings.groups, settings.window, marker, encoder)

    def save(self, folder: Path) -> dict[str, Any]:
        for file in self.encoder.weight_files if self.encoder else ():
            shutil.copyfile(file, folder / file.name)
        marker = {
            name: asdict(value) if isinstance(value, Decoding | Calibration) else value
            for name, value in vars(self.marker).items()
        }
        return {
            "groups": self.groups,
            "window": self.window,
            "encoder": self.encoder and self.encoder.entry(),
            "marker": marker | {"trees": self.marker.trees.save(folder, "trees")},
        }

    @property
    def has_encoder(self) -> bool:
        return self.encoder is not None

    def first_opinion(self) -> "AnnotatorJudge":
        """The heads and trees, without what a subclass adds."""
        return AnnotatorJudge(
            self.pipeline, self.training, self.groups, self.window, self.marker, self.encoder
        )

    def start(self, runtime: Runtime, contest: bool) -> Judging:
        # So that a fault in the trees shows now, not in every row.
        parsed(self.marker.trees)
        encoder = self.encoder and runtime.encoder(self.encoder, self.pipeline.pass_maker)

        def judging(docs: Sequence[Doc]) -> list[Judgement]:
            tracks: Sequence[Tracks] = (
                encoder.tracks(docs, self.checks_suffice(contest)) if encoder else [{}] * len(docs)
            )
            return [self.judgement(doc, each, contest) for doc, each in zip(docs, tracks, strict=True)]

        return judging

    def checks_suffice(self, contest: bool) -> bool:
        """Whether an answer with evidence need only be read beside it."""
        return False

    def judgement(self, doc: Doc, tracks: Tracks, contest: bool) -> Judgement:
        return self.of_columns(doc, word_columns(doc, tracks, self.groups, self.window), contest)

    def of_columns(self, doc: Doc, columns: Columns, contest: bool) -> Judgement:
        marker, probs = self.marker, self.marker.probabilities(columns)
        tuned = marker.grounded_decoding if doc.evidence else marker.ungrounded_decoding
        score = marker.calibration.score(probs.max())
        return Judgement(probs, score, tuned if contest else Decoding(), warnings=self.warnings(doc))

    def warnings(self, doc: Doc) -> tuple[str, ...]:
        lacks_syntax = "syntax" in self.groups and not has_syntax(doc.record)
        return (_NO_SYNTAX,) * lacks_syntax + (() if self.encoder else unrelated_warning(doc))

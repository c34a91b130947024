"""The judge of models of format 1 and 2: the annotator's features, and a checker that shares them."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.features.table import word_columns
from halluspan.features.tracks import Tracks
from halluspan.judges.annotator import AnnotatorJudge, AnnotatorSettings
from halluspan.legacy.checker import Checker
from halluspan.model.calibration import Calibration
from halluspan.model.decoding import Decoding
from halluspan.model.entries import BoosterEntry
from halluspan.model.judge import Entry, Judgement
from halluspan.model.trees import load_trees
from halluspan.pipeline import Pipeline

_CHECKER_GROUPS = ("shape", "question", "evidence", "values", "encoder")


class _CheckerEntry(Entry):
    weights: dict[str, float]
    bias: float
    locator: BoosterEntry
    locator_columns: list[str]
    threshold: float
    calibration: Calibration
    usual_words: int
    least_discount: float
    share_power: float
    lesser_doubts: float


class _Settings(AnnotatorSettings):
    checker: _CheckerEntry


@component("judge", "annotator-and-checker.v1")
@dataclass(frozen=True)
class AnnotatorAndChecker(AnnotatorJudge):
    """With evidence, the checker gives the score, and outside the contest the marks too."""

    name: ClassVar[str] = "annotator-and-checker.v1"
    Settings: ClassVar[type[Entry]] = _Settings

    checker: Checker

    @classmethod
    def load(cls, pipeline: Pipeline, training: dict[str, Any], settings: Any, folder: Path) -> Self:
        locator = load_trees(folder, settings.checker.locator.model_dump())
        checker = replace(Checker(**dict(settings.checker)), locator=locator)
        return cls(**vars(AnnotatorJudge.load(pipeline, training, settings, folder)), checker=checker)

    def save(self, folder: Path) -> dict[str, Any]:
        stored = {
            "locator": self.checker.locator.save(folder, "locator"),
            "calibration": asdict(self.checker.calibration),
        }
        return super().save(folder) | {"checker": vars(self.checker) | stored}

    def as_annotator(self) -> AnnotatorJudge:
        history = {name: value for name, value in self.training.items() if name != "checker"}
        return AnnotatorJudge(self.pipeline, history, self.groups, self.window, self.marker, self.encoder)

    def checks_suffice(self, contest: bool) -> bool:
        return not contest

    def judgement(self, doc: Doc, tracks: Tracks, contest: bool) -> Judgement:
        checker = self.checker
        if not doc.evidence:
            return super().judgement(doc, tracks, contest)
        if contest:
            columns = word_columns(doc, tracks, self.groups, self.window)
            score = checker.calibration.score(checker.doubt(columns, doc.claim_of))
            return replace(self.of_columns(doc, columns, contest), score=score)
        groups = [group for group in self.groups if group in _CHECKER_GROUPS]
        columns = word_columns(doc, tracks, groups, self.window, checker.locator_columns)
        probs, doubt = checker.check(columns, doc.claim_of)
        score = checker.calibration.score(doubt)
        return Judgement(probs, score, Decoding(checker.threshold), warnings=self.warnings(doc))

"""Labelled answers after the costly steps of the support judge, ready to be judged under any scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halluspan.console import progress
from halluspan.doc import Doc
from halluspan.errors import HalluspanError
from halluspan.features.windows import Columns
from halluspan.judges.support.judge import Logistic, SupportJudge
from halluspan.model.decoding import per_character
from halluspan.model.folder import Model
from halluspan.network.runtime import Runtime
from halluspan.pipeline import Role
from halluspan.records.record import Record
from halluspan.training.answer_metrics import AnswerStats

_BATCH = 8


@dataclass(frozen=True)
class Judged:
    """Rounded as in a result. An answer has a mark if its `peak` is over the threshold."""

    score: float
    probs: np.ndarray

    @property
    def peak(self) -> float:
        return float(self.probs.max())


@dataclass(frozen=True)
class Case:
    doc: Doc
    columns: Columns
    word_probs: np.ndarray
    claim_table: Columns

    @property
    def wrong(self) -> bool:
        return self.doc.record.fields["hallucinated"]

    @property
    def group(self) -> str:
        return self.doc.record.fields["source"]

    def judged(self, judge: SupportJudge) -> Judged:
        judgement = judge.judgement(self.doc, self.columns, self.word_probs)
        return Judged(round(judgement.score, 4), judgement.probs.round(4))


def support_judge_of(model: Model, name: str) -> SupportJudge:
    judge = model.judges.get(Role.support)
    if not isinstance(judge, SupportJudge):
        raise HalluspanError(
            f"the model '{name}' is of an earlier kind, with no support judge to adapt; "
            "give another --model, or choose a --threshold for this one with halluspan evaluate"
        )
    return judge


def cases_of(judge: SupportJudge, runtime: Runtime, records: Sequence[Record]) -> list[Case]:
    """For those that have evidence and a word; this judge sees no others."""
    tables, cases = judge.tabulator(runtime), []
    records = [record for record in records if record.evidence]
    for start in progress(range(0, len(records), _BATCH), f"Reading answers, {_BATCH} at a time"):
        docs = [doc for doc in map(judge.pipeline.doc, records[start : start + _BATCH]) if len(doc.words)]
        cases += [_case(judge, doc, columns) for doc, columns in zip(docs, tables(docs), strict=True)]
    return cases


class _Recorder:
    """Stands in for a Logistic, to get its table just as the judge makes it, rules included."""

    def __init__(self, logistic: Logistic) -> None:
        self._logistic = logistic
        self.table: Columns = {}

    def probabilities(self, table: Columns) -> np.ndarray:
        self.table = table
        return self._logistic.probabilities(table)


def _case(judge: SupportJudge, doc: Doc, columns: Columns) -> Case:
    word_probs, recorder = judge.word_probabilities(columns), _Recorder(judge.scaling.claim)
    rescaled(judge, claim=recorder).judgement(doc, columns, word_probs)
    return Case(doc, columns, word_probs, recorder.table)


def rescaled(judge: SupportJudge, **changes: object) -> SupportJudge:
    return replace(judge, scaling=judge.scaling.model_copy(update=changes))


def stats_of(cases: Sequence[Case], judged: Sequence[Judged], thresholds: float | np.ndarray) -> AnswerStats:
    """`thresholds` is one for all, or one for each."""
    marks = [
        per_character(case.doc.words, each.probs > cut, len(case.doc.text))
        for case, each, cut in zip(cases, judged, np.broadcast_to(thresholds, len(cases)), strict=True)
    ]
    return AnswerStats.of([case.doc.record for case in cases], [each.score for each in judged], marks)

"""Fitting the support judge: trees over words, then the scaling to claims and answers, then its threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from halluspan.console import note, print_table, progress
from halluspan.doc import Doc
from halluspan.features.table import as_matrix
from halluspan.features.windows import Columns, opens_sentence
from halluspan.judges.support.features import answer_table, claim_table
from halluspan.judges.support.judge import Logistic, Scaling, SupportJudge, blended
from halluspan.judges.support.reading import LOOKS, OPERANDS, SecondLook, Tabulator, tabulator, with_workings
from halluspan.model.decoding import per_character
from halluspan.pipeline import support_pipeline
from halluspan.records.record import Record
from halluspan.text.spans import pool_mean
from halluspan.training.activations import CachingRuntime
from halluspan.training.adapter_folder import AdapterFolder
from halluspan.training.answer_metrics import AnswerStats
from halluspan.training.measured_sets import measured_set
from halluspan.training.mix import digest_of, is_wrong, rows_of, source_of, wrong_characters
from halluspan.training.workings_folder import workings_for
from halluspan.training.workspace import Workspace
from tabular.families import Params, TrainingSet, fit
from tabular.studies import Studies

# How many rows of each set to fit on: without an encoder, and with one, whose every row costs a pass.
_ROWS = {
    "ragtruth": (3600, 220),
    "citecheck": (400, 110),
    "quintd": (300, 50),
    "d2t": (300, 0),
    "bump": (300, 0),
    "written": (2000, 200),
    "applied": (0, 300),
    "retold": (600, 60),
    "rewritten": (400, 70),
    "listings": (600, 60),
    "pairs": (3000, 200),
    "worked": (800, 0),
}
# Each set is weighed so that this share is wrong: today's assistants are mostly right.
_WRONG_SHARE = 0.3
_FOLDS = 3
_BATCH = 16
_DEV_SETS = ("ragtruth", "answers")
# Under the 15% that we promise, by one and a half standard errors of RAGTruth's dev split.
_MOST_RIGHT_MARKED = 0.125
# Trees beside an encoder slow every start, so a gain within noise does not earn them a place.
_LEAST_GAIN = 0.005
# Without an encoder words differ less, and under these the mark for one wrong word spreads over its sentence.
_WORD_SHARES = {False: (0.15, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0), True: (0.1, 0.15, 0.25, 0.4, 0.7)}
_SECOND_LOOK = SecondLook(
    least_tokens=400, least_wrong_words=0.25, most_claims=3, evidence_tokens=220, share=0.5
)
_UNTUNED = {"word_share": 0.6, "threshold": 0.5}


@dataclass(frozen=True)
class _Case:
    """`targets` is NaN where a set has no spans. `weight` gives its set a likely share of wrong answers."""

    doc: Doc
    columns: Columns
    targets: np.ndarray
    weight: float


def _weight(wrong: bool, wrong_share: float) -> float:
    if wrong_share in (0, 1):
        return 1.0
    return _WRONG_SHARE / wrong_share if wrong else (1 - _WRONG_SHARE) / (1 - wrong_share)


def _cases(sets: dict[str, list[Record]], tables: Tabulator) -> dict[str, list[_Case]]:
    cases: dict[str, list[_Case]] = {}
    for name, records in sets.items():
        docs = [doc for doc in map(support_pipeline().doc, records) if len(doc.words)]
        wrong_share = float(np.mean([is_wrong(doc.record) for doc in docs]))
        for start in progress(range(0, len(docs), _BATCH), f"Reading {name}"):
            for doc, columns in zip(batch := docs[start : start + _BATCH], tables(batch), strict=True):
                targets = pool_mean(wrong_characters(doc.record), doc.words)
                weight = _weight(is_wrong(doc.record), wrong_share)
                cases.setdefault(name, []).append(_Case(doc, columns, targets, weight))
    return cases


class _Words:
    def __init__(self, cases: Sequence[_Case], seed: int) -> None:
        self.names, self._seed = [name for name in cases[0].columns if name not in (LOOKS, OPERANDS)], seed
        self._sizes = [len(case.targets) for case in cases]
        self._all = TrainingSet(
            np.vstack([as_matrix(case.columns, self.names) for case in cases]),
            np.concatenate([case.targets for case in cases]),
            np.repeat([case.weight / len(case.targets) ** 0.5 for case in cases], self._sizes),
        )
        self._usable = ~np.isnan(self._all.targets) & np.concatenate(
            [case.columns["word.counts"] > 0 for case in cases]
        )
        fold_of = np.zeros(len(cases), int)
        for fold, (_, held_out) in enumerate(
            GroupKFold(_FOLDS).split(fold_of, groups=[source_of(c.doc.record) for c in cases])
        ):
            fold_of[held_out] = fold
        self._fold_of = fold_of.repeat(self._sizes)

    def fit(self, params: Params, without: int = -1) -> Any:
        return fit("lightgbm", params, self._all[self._usable & (self._fold_of != without)], self._seed)

    def likelihoods(self, params: Params) -> Iterator[float]:
        values = []
        for fold in range(_FOLDS):
            own = self._all[self._usable & (self._fold_of == fold)]
            probs = self.fit(params, fold).predict(own.table)
            values.append(
                np.average(xlogy(own.targets, probs) + xlogy(1 - own.targets, 1 - probs), weights=own.weights)
            )
            yield float(np.mean(values))

    def out_of_fold(self, params: Params) -> list[np.ndarray]:
        probs = np.zeros(len(self._fold_of))
        for fold in range(_FOLDS):
            probs[self._fold_of == fold] = self.fit(params, fold).predict(
                self._all.table[self._fold_of == fold]
            )
        return np.split(probs, np.cumsum(self._sizes)[:-1])


def _logistic(tables: Sequence[Columns], targets: Sequence[np.ndarray], cases: Sequence[_Case]) -> Logistic:
    names, wanted = list(tables[0]), np.concatenate(targets)
    weights = np.repeat([case.weight for case in cases], list(map(len, targets)))
    known = ~np.isnan(wanted)
    matrix = np.vstack([as_matrix(table, names) for table in tables])
    fitted = LogisticRegression().fit(matrix[known], wanted[known] > 0.5, weights[known])
    return Logistic(
        weights=dict(zip(names, fitted.coef_[0].astype(float).round(4).tolist(), strict=True)),
        bias=round(float(fitted.intercept_[0]), 4),
    )


def _scaling(cases: Sequence[_Case], probs: Sequence[np.ndarray]) -> Scaling:
    claims = [
        claim_table(case.columns, each, case.doc.claim_of) for case, each in zip(cases, probs, strict=True)
    ]
    wrong = [
        np.maximum.reduceat(case.targets, np.flatnonzero(opens_sentence(case.doc.claim_of))) for case in cases
    ]
    claim = _logistic(claims, wrong, cases)
    answers = [answer_table(claim.probabilities(table)) for table in claims]
    answer = _logistic(answers, [np.array([float(is_wrong(case.doc.record))]) for case in cases], cases)
    return Scaling(claim=claim, answer=answer, heeds_rivals=True, whole_values=True, **_UNTUNED)


def _on_dev(
    judge: SupportJudge, cases: Sequence[_Case], thresholds: Sequence[float]
) -> list[dict[str, float]]:
    judged = [judge.judgement(case.doc, case.columns) for case in cases]
    spread = [
        per_character(c.doc.words, j.probs, len(c.doc.text)) for c, j in zip(cases, judged, strict=True)
    ]
    records, scores = [case.doc.record for case in cases], [each.score for each in judged]
    return [AnswerStats.of(records, scores, [each > cut for each in spread]).figures() for cut in thresholds]


def _chosen_on_dev(
    candidates: dict[str, SupportJudge], dev: dict[str, list[_Case]]
) -> tuple[SupportJudge, dict[str, Any]]:
    """The first candidate unless another ranks better; the lowest threshold that marks few right answers."""
    aurocs = {
        name: {its: _on_dev(each, cases, [0.5])[0]["AUROC"] for its, cases in dev.items()}
        for name, each in candidates.items()
    }
    print_table(["AUROC on dev", *dev], [[name, *each.values()] for name, each in aurocs.items()])
    kept = max(
        aurocs,
        key=lambda name: np.mean(list(aurocs[name].values())) + _LEAST_GAIN * (name == next(iter(aurocs))),
    )
    judge, thresholds = candidates[kept], np.arange(0.3, 0.91, 0.02).round(2).tolist()
    marked = np.max(
        [[each["right marked"] for each in _on_dev(judge, cases, thresholds)] for cases in dev.values()], 0
    )
    threshold = next(
        (cut for cut, share in zip(thresholds, marked, strict=True) if share <= _MOST_RIGHT_MARKED), 0.9
    )
    tried = []
    for share in _WORD_SHARES[judge.has_encoder]:
        scaled = replace(
            judge, scaling=judge.scaling.model_copy(update={"threshold": threshold, "word_share": share})
        )
        tried.append((scaled, {name: _on_dev(scaled, cases, [threshold])[0] for name, cases in dev.items()}))
    judge, figures = max(tried, key=lambda each: sum(figures["span F1"] for figures in each[1].values()))
    print_table(
        ["dev", *next(iter(figures.values()))],
        [[name, *each.values()] for name, each in figures.items()],
        f"{kept}, at {threshold}",
    )
    return judge, {"kept": kept, "candidates": aurocs, "dev": figures}


def _dev_sets(workspace: Workspace) -> dict[str, list[Record]]:
    sets = {name: measured_set(workspace, name, "dev") for name in _DEV_SETS}
    return {name: rows for name, rows in sets.items() if rows}


def fit_support(workspace: Workspace, tuned: AdapterFolder | None, studies: Studies) -> SupportJudge | None:
    """None if there is nothing to learn right answers from. No weight is fitted on dev."""
    pipeline, adapter = support_pipeline(), tuned.adapter if tuned else None
    sets = {
        name: rows_of(workspace, name, held_out=bool(tuned))[: counts[bool(tuned)]]
        for name, counts in _ROWS.items()
    }
    records = [record for each in sets.values() for record in each]
    if len(set(map(source_of, records))) < _FOLDS or len(set(map(is_wrong, records))) < 2:
        note("No support judge: it needs right and wrong answers, which python -m autolabel.synthetic makes.")
        return None
    second_look = _SECOND_LOOK if adapter else None
    workings = workings_for(workspace)
    tables = tabulator(pipeline, adapter, second_look, CachingRuntime(workspace.activations))
    tables = with_workings(tables, workings, pipeline.lexicon)
    cases = [
        case
        for each in _cases({name: each for name, each in sets.items() if each}, tables).values()
        for case in each
    ]
    words = _Words(cases, studies.seed)
    task = digest_of(
        records,
        SupportJudge.name,
        pipeline.versions,
        words.names,
        second_look,
        workings.digest,
        tuned and tuned.manifest["fingerprint"],
        studies.seed,
    )
    params = replace(studies, fingerprint=task).best("support", "lightgbm", words.likelihoods)
    trees, unseen = words.fit(params), words.out_of_fold(params)
    candidates = {}
    for name, share in {"encoder alone": 1.0, "encoder and trees": 0.5, "trees": 0.0}.items():
        if tuned or not share:
            probs = [blended(each, case.columns, share) for each, case in zip(unseen, cases, strict=True)]
            scaling = _scaling(cases, probs)
            stacked, columns = (trees, words.names) if share < 1 else (None, [])
            candidates[name] = SupportJudge(
                pipeline, {}, adapter, stacked, columns, share, scaling, second_look, workings
            )
    judge, chosen = candidates["trees"], dict[str, Any]()
    if not workspace.is_sample and (dev := _dev_sets(workspace)):
        judge, chosen = _chosen_on_dev(candidates, _cases(dev, tables))
    history = (
        {name: tuned.manifest[name] for name in ("recipe", "precision", "rows", "ids")} if tuned else None
    )
    rows = {name: len(each) for name, each in sets.items()}
    return replace(
        judge, training={"rows": rows, "fingerprint": task, "params": params, "encoder": history, **chosen}
    )

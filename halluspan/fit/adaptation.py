"""Fitting a support judge to labelled answers: its weights where that helps, and always its threshold."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from halluspan.errors import HalluspanError
from halluspan.fit.cases import Case, Judged, rescaled, stats_of
from halluspan.fit.logistics import refitted
from halluspan.judges.support.features import log_odds
from halluspan.judges.support.judge import SupportJudge
from halluspan.training.answer_metrics import AnswerStats
from halluspan.training.metrics import auroc

_FOLDS = 5
_LEAST_OF_A_KIND = 10
_RESAMPLES = 200


@dataclass(frozen=True)
class Adaptation:
    """In `after`, each answer is judged by weights and a threshold that were fitted without its group."""

    judge: SupportJudge
    is_refitted: bool
    before: AnswerStats
    after: AnswerStats
    warnings: list[str]


def threshold_for(right_scores: np.ndarray, false_alarms: float) -> float:
    """The lowest that a new right answer is over with a chance of at most `false_alarms`, or the highest."""
    allowed = math.floor(round((len(right_scores) + 1) * false_alarms, 9))
    return float(np.sort(right_scores)[-np.clip(allowed, 1, len(right_scores))])


def adapted(judge: SupportJudge, cases: Sequence[Case], false_alarms: float) -> Adaptation:
    wrong, folds = np.array([case.wrong for case in cases], bool), _folds(cases)
    right_count = int(np.sum(~wrong))
    if right_count < _LEAST_OF_A_KIND or len(set(folds[~wrong])) < 2:
        raise HalluspanError(
            f"too few labels to adapt: it takes {_LEAST_OF_A_KIND} right answers with evidence, "
            f"on more than one source, and there are {right_count}"
        )
    judged = [case.judged(judge) for case in cases]
    before = stats_of(cases, judged, judge.scaling.threshold)
    final, by_fold, is_refitted = judge, [judge] * _FOLDS, False
    if wrong.sum() >= _LEAST_OF_A_KIND and len(set(folds[wrong])) > 1:
        tried = [refitted(judge, list(compress(cases, folds != k))) for k in range(_FOLDS)]
        unseen = _out_of_fold(tried, cases, folds)
        if is_refitted := _ranks_better(np.array([each.score for each in unseen]), before):
            final, by_fold, judged = refitted(judge, cases), tried, unseen
    if lift := _lift(judged, wrong, false_alarms):
        final, *by_fold = (_lifted(each, lift) for each in (final, *by_fold))
        judged = _out_of_fold(by_fold, cases, folds)
    peaks = np.array([each.peak for each in judged])
    cuts = np.array([threshold_for(peaks[~wrong & (folds != k)], false_alarms) for k in range(_FOLDS)])
    final = rescaled(final, threshold=threshold_for(peaks[~wrong], false_alarms))
    history = {
        "answers": len(cases),
        "right": right_count,
        "false_alarms": false_alarms,
        "refitted": is_refitted,
    }
    needed = math.ceil(round(1 / false_alarms, 9)) - 1
    shortage = (
        f"false alarms of {false_alarms:g} take {needed} right answers; with {right_count}, expect more"
    )
    return Adaptation(
        replace(final, training=judge.training | {"adapted": history}),
        is_refitted,
        before,
        stats_of(cases, judged, cuts[folds]),
        [shortage] * (right_count < needed),
    )


def _folds(cases: Sequence[Case]) -> np.ndarray:
    """Whole groups, dealt in turn by their share of wrong answers, so that every fold gets of both kinds."""
    sizes, wrong = Counter(case.group for case in cases), Counter(case.group for case in cases if case.wrong)
    dealt = sorted(sizes, key=lambda group: (wrong[group] / sizes[group], sizes[group]))
    fold_of = {group: at % _FOLDS for at, group in enumerate(dealt)}
    return np.array([fold_of[case.group] for case in cases], int)


def _out_of_fold(judges: Sequence[SupportJudge], cases: Sequence[Case], folds: np.ndarray) -> list[Judged]:
    return [case.judged(judges[fold]) for case, fold in zip(cases, folds, strict=True)]


def _ranks_better(scores: np.ndarray, before: AnswerStats) -> bool:
    """In 95% of resamples: with few labels, a smaller gain in AUROC is often a loss on other answers."""

    def gain(rows: np.ndarray) -> float:
        return auroc(before.wrong[rows], scores[rows]) - auroc(before.wrong[rows], before.scores[rows])

    return bool(np.percentile(list(map(gain, before.resamples(_RESAMPLES))), 5) > 0)


def _lift(judged: Sequence[Judged], wrong: np.ndarray, false_alarms: float) -> float:
    """The log-odds to add to every score, so that no answer scoring under the threshold has a word over it.

    The judge already marks an answer that scores over it. One number then serves the marks and `--fail-over`.
    """
    scores, peaks = np.array([(each.score, each.peak) for each in judged]).T
    cut = threshold_for(scores[~wrong], false_alarms)
    return max(float(np.diff(log_odds(np.array([cut, peaks[scores <= cut].max()])))[0]), 0.0)


def _lifted(judge: SupportJudge, lift: float) -> SupportJudge:
    answer = judge.scaling.answer
    return rescaled(judge, answer=answer.model_copy(update={"bias": answer.bias + lift}))

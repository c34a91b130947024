"""A detector's figures on labelled answers, with intervals and what the labels cannot tell."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from halluspan.training.answer_metrics import AnswerStats

_NAMES = {
    "false_alarms": "right marked",
    "catches": "wrong marked",
    "f1": "answer F1",
    "auroc": "AUROC",
    "span_f1": "span F1",
}
TITLES = {"false_alarms": "false alarms", "f1": "F1", "auroc": "AUROC", "span_f1": "span F1"}
# With fewer, a rate's interval can be wider than 17 points either way.
_ENOUGH_ANSWERS = 30
_ENOUGH_GROUPS = 20


@dataclass(frozen=True)
class Figure:
    """`low` to `high` is a 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def figures_of(stats: AnswerStats) -> dict[str, Figure | None]:
    """None for a figure that these labels do not give."""
    values, intervals = stats.figures(), stats.intervals()
    counted = {"false_alarms": stats.marked[~stats.wrong] > 0, "catches": stats.marked[stats.wrong] > 0}
    has_both = all(map(len, counted.values()))
    figures: dict[str, Figure | None] = dict.fromkeys(_NAMES)
    for name, own in _NAMES.items():
        if np.isnan(values[own]) or not (has_both or name in counted):
            continue
        bounds = [values[own], *intervals.get(own, ())]
        if name in counted:
            # A bootstrap takes 0 of 10 for a certainty.
            bounds += binomtest(counted[name].sum(), len(counted[name])).proportion_ci(method="wilson")
        figures[name] = Figure(*(round(float(each), 4) for each in (values[own], min(bounds), max(bounds))))
    return figures


def too_few_labels(stats: AnswerStats) -> list[str]:
    warnings = [
        f"too few labels to tell the {what}: {count} {kind} answers, and it takes {_ENOUGH_ANSWERS} or more"
        for what, kind, count in (
            ("false alarms", "right", np.sum(~stats.wrong)),
            ("catches", "hallucinated", np.sum(stats.wrong)),
        )
        if count < _ENOUGH_ANSWERS
    ]
    if (groups := len(set(stats.sources))) < _ENOUGH_GROUPS:
        warnings.append(
            f"too few labels to tell how other sources will do: these rest on {groups} questions or sources, "
            f"and it takes {_ENOUGH_GROUPS} or more"
        )
    return warnings

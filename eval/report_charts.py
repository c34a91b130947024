"""The report's charts, each as inline SVG. None stands for a chart that has no data."""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from eval.report_scores import Standing
from halluspan.training.metrics import auroc

Arguments = ParamSpec("Arguments")
Chart = TypeVar("Chart")

_BLUE, _RED, _GREY = "#3f7fe0", "#e5593a", "#8b929c"
# Becomes the page's text colour, so that one drawing suits the light and the dark page.
_INK = "#010203"
_BINS = 10
_FEATURES_SHOWN = 20
_EPOCH_TITLES = {"loss": "train loss", "dev_loss": "dev loss", "f1": "dev F1", "auroc": "dev AUROC"}
_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), _GREY),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"), False),
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "halluspan",
}


def _styled(draw: Callable[Arguments, Chart]) -> Callable[Arguments, Chart]:
    return matplotlib.rc_context(_STYLE)(draw)


def _panels(columns: int, rows: int = 1, height: float = 3.4) -> tuple[Figure, Any]:
    figure = Figure((11, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2].replace(_INK, "currentColor")


def _bins(values: np.ndarray) -> np.ndarray:
    return np.minimum(values * _BINS, _BINS - 1).astype(int)


def _means(bins: np.ndarray, values: np.ndarray) -> list[float]:
    return [float(values[bins == each].mean()) for each in np.unique(bins)]


@_styled
def scores(tables: Mapping[str, Sequence[Standing]]) -> str:
    figure, panels = _panels(len(tables))
    for axes, (metric, rows) in zip(panels, tables.items(), strict=True):
        places = range(len(rows))
        if entries := [(at, score) for at, row in enumerate(rows) for score in row.teams.values()]:
            axes.plot(
                *zip(*entries, strict=True), "_", color=_GREY, alpha=0.6, ms=12, label="contest entries"
            )
        axes.vlines(places, *zip(*(row.interval for row in rows), strict=True), color=_RED)
        axes.plot(places, [row.ours for row in rows], "o", color=_RED, label="this model, 95% interval")
        axes.set_xticks(places, [row.label for row in rows])
        axes.set_title(metric)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return _svg(figure)


@_styled
def over_logits(ranks: np.ndarray, shares: np.ndarray, probs: np.ndarray) -> str | None:
    known = ~np.isnan(ranks)
    if not known.any():
        return None
    figure, (axes,) = _panels(1, height=2.6)
    bins = _bins(ranks[known])
    for values, colour, label in ((shares, _BLUE, "labels"), (probs, _RED, "this model")):
        axes.plot(_means(bins, ranks[known]), _means(bins, values[known]), "o-", color=colour, label=label)
    axes.set(xlabel="the word's logit, ranked within its answer", ylabel="mean probability", xlim=(0, 1))
    axes.legend()
    return _svg(figure)


@_styled
def epochs(folds: Sequence[Sequence[Mapping[str, float]]]) -> str | None:
    names = list(dict.fromkeys(name for fold in folds for epoch in fold for name in epoch))
    if not names:
        return None
    columns = 3 if len(names) % 3 == 0 else 4
    figure, panels = _panels(columns, -(-len(names) // columns), height=2.3)
    for axes, name in zip(panels, names, strict=False):
        for number, fold in enumerate(folds, 1):
            values = [epoch.get(name, np.nan) for epoch in fold]
            axes.plot(range(1, len(fold) + 1), values, ".-", label=f"fold {number}")
        axes.set(title=_EPOCH_TITLES.get(name, f"dev {name}"), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    for unused in panels[len(names) :]:
        unused.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=10)
    return _svg(figure)


@_styled
def roc_and_precision_recall(wrong: np.ndarray, probs: np.ndarray) -> str | None:
    if wrong.all() or not wrong.any():
        return None
    figure, (roc, recall) = _panels(2)
    roc.plot(*roc_curve(wrong, probs)[:2], color=_RED)
    roc.plot([0, 1], [0, 1], ":", color=_GREY)
    roc.set(title=f"ROC, area {auroc(wrong, probs):.3f}", xlabel="false positive rate", ylabel="recall")
    precisions, recalls, _ = precision_recall_curve(wrong, probs)
    recall.plot(recalls, precisions, color=_RED)
    recall.axhline(wrong.mean(), linestyle=":", color=_GREY)
    title = f"Precision-recall, average precision {average_precision_score(wrong, probs):.3f}"
    recall.set(title=title, xlabel="recall", ylabel="precision", ylim=(0, 1.03))
    return _svg(figure)


@_styled
def importance(columns: Sequence[str], gains: np.ndarray) -> str:
    by_column = Counter(dict(zip(columns, gains.tolist(), strict=True)))
    by_group: Counter[str] = Counter()
    for column, gain in by_column.items():
        by_group[column.partition(".")[0]] += gain
    figure, panels = _panels(2, height=4.2)
    for axes, title, shares in zip(panels, ("Top features", "By group"), (by_column, by_group), strict=True):
        axes.barh(*zip(*reversed(shares.most_common(_FEATURES_SHOWN)), strict=True), color=_BLUE)
        axes.set(title=title, xlabel="share of the gain")
    return _svg(figure)


@_styled
def calibration(probs: np.ndarray, shares: np.ndarray, wrong: np.ndarray) -> str:
    figure, (curve, counts) = _panels(2)
    bins = _bins(probs)
    predicted, sizes = _means(bins, probs), np.unique(bins, return_counts=True)[1]
    curve.plot([0, 1], [0, 1], ":", color=_GREY)
    for observed, colour, label in ((shares, _BLUE, "soft labels"), (wrong, _RED, "hard labels")):
        means = _means(bins, observed)
        error = np.average(np.abs(np.subtract(means, predicted)), weights=sizes)
        curve.plot(predicted, means, "o-", color=colour, label=f"{label}, calibration error {error:.3f}")
    curve.set(xlabel="predicted probability", ylabel="mean label")
    curve.legend()
    counts.hist(probs, bins=_BINS, range=(0, 1), color=_GREY, rwidth=0.9)
    counts.set(xlabel="predicted probability", ylabel="words")
    return _svg(figure)

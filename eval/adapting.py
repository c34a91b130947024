"""What `halluspan adapt` gains on answers with other sources: `python -m eval.adapting`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import typer

from eval.markdown import table
from halluspan.console import progress, run
from halluspan.fit.adaptation import adapted
from halluspan.fit.cases import Case, cases_of, stats_of, support_judge_of
from halluspan.fit.labelled import labelled_records
from halluspan.judges.support import SupportJudge
from halluspan.model.folder import Model, model_folder
from halluspan.training.activations import CachingRuntime
from halluspan.training.real_answers import real_answers
from halluspan.training.workspace import DataOption, RunsOption, Workspace

_LABELS, _OTHERS = (50, 100, 300), 200
_TASKS = ("Summary", "Data2txt")
_TOLERANCE = 0.05


def _draws(cases: Sequence[Case], labels: int, count: int) -> Iterator[tuple[list[Case], list[Case]]]:
    """Answers to adapt on, and others that share no source with them."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.group].append(case)
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(list(groups))
        shuffled = [case for group in order for case in groups[group]]
        seen = {case.group for case in shuffled[:labels]}
        yield shuffled[:labels], [case for case in shuffled if case.group not in seen][-_OTHERS:]


def _measured(judge: SupportJudge, own: list[Case], others: list[Case], rate: float) -> dict[str, float]:
    adaptation = adapted(judge, own, rate)
    before, after = (
        stats_of(others, [case.judged(each) for case in others], each.scaling.threshold)
        for each in (judge, adaptation.judge)
    )
    gated = after.scores > adaptation.judge.scaling.threshold
    return {
        "others": len(others),
        "refitted": adaptation.is_refitted,
        "agree": np.mean(gated == (after.marked > 0)),
        **{f"{name} before": value for name, value in before.figures().items()},
        **after.figures(),
    }


def _line(draws: Sequence[dict[str, float]], rate: float) -> list[str]:
    of = {name: np.array([draw[name] for draw in draws]) for name in draws[0]}

    def change(name: str) -> str:
        return f"{of[f'{name} before'].mean():.3f} → {of[name].mean():.3f}"

    def count(holds: np.ndarray) -> str:
        return f"{holds.sum()}/{len(draws)}"

    return [
        str(of["others"].min()),
        f"{change('right marked')} ({of['right marked'].min():.2f} to {of['right marked'].max():.2f})",
        count(abs(of["right marked"] - rate) <= _TOLERANCE + 1e-9),
        change("wrong marked"),
        change("AUROC"),
        # Rounding the scores makes and breaks a few ties.
        count(of["AUROC"] >= of["AUROC before"] - 5e-4),
        count(of["refitted"]),
        f"{of['agree'].mean():.3f}",
    ]


def main(
    model: str = "full",
    false_alarms: Annotated[list[float] | None, typer.Option(help="Repeatable. Default: 0.05.")] = None,
    draws: Annotated[int, typer.Option(min=1)] = 10,
    summedits: Annotated[
        list[str] | None, typer.Option(help="A domain of SummEdits, in place of RAGTruth. Repeatable.")
    ] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """On RAGTruth's dev split. One task is too small for 300 labels and 200 others, so they are pooled."""
    workspace = Workspace.open(data, runs)
    judge = support_judge_of(Model.load(model_folder(model)), model)
    records = real_answers(workspace.data, *(("summedits", "train") if summedits else ("ragtruth", "dev")))
    domains = {}
    for task in summedits or _TASKS:
        labelled = labelled_records(record for record in records if record.fields["task"] == task)
        named = [replace(r, fields={**r.fields, "source": f"{task} {r.fields['source']}"}) for r in labelled]
        domains[task] = cases_of(judge, CachingRuntime(workspace.activations), named)
    if not summedits:
        domains["both, pooled"] = [case for cases in domains.values() for case in cases]
    header = ["domain", "labels", "others, at least", "false alarms (range)", "within 5 points", "catches"]
    header += ["AUROC", "no lower", "refitted", "marks agree with --fail-over"]
    for rate in false_alarms or [0.05]:
        lines = []
        for name, cases in domains.items():
            for labels in (labels for labels in _LABELS if labels + 0.9 * _OTHERS <= len(cases)):
                splits = progress(_draws(cases, labels, draws), f"{name}, {labels} labels", draws)
                lines.append([name, labels, *_line([_measured(judge, *each, rate) for each in splits], rate)])
        print(table(f"Adapting {model} for false alarms of {rate:g}, {draws} draws", header, lines), end="")


if __name__ == "__main__":
    run(main)

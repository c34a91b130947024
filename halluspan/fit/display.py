"""An evaluation and an adaptation, for a person to read."""

from collections.abc import Sequence

from halluspan.console import note, print_table, printable
from halluspan.fit.adaptation import Adaptation
from halluspan.fit.evaluation import Evaluation, Mistake
from halluspan.fit.figures import TITLES, Figure, figures_of, too_few_labels

_EXCERPT_CHARS = 160


def show_evaluation(evaluation: Evaluation) -> None:
    print(f"{evaluation.right} right and {evaluation.hallucinated} hallucinated answers\n")
    _show_figures({"value (95% interval)": evaluation.figures})
    print()
    print_table(
        ["P", "--threshold P:\nfalse alarms", "\ncatches", "--fail-over P:\nfalse alarms", "\ncatches"],
        [
            [
                f"{row.threshold:g}" + " (in use)" * row.in_use,
                *(
                    "" if r is None else f"{r:.2f}"
                    for each in (row.marks, row.score)
                    for r in vars(each).values()
                ),
            ]
            for row in evaluation.thresholds
        ],
    )
    _show_mistakes("Worst false alarms", "marked", evaluation.worst_false_alarms)
    _show_mistakes("Worst misses", "labelled", evaluation.worst_misses)
    _warn(evaluation.warnings)


def show_adaptation(adaptation: Adaptation) -> None:
    before = adaptation.before
    print(f"{sum(~before.wrong)} right and {sum(before.wrong)} hallucinated answers\n")
    _show_figures({"before": figures_of(before), "after, cross-validated": figures_of(adaptation.after)})
    print(
        "\nRefitted the weights, since that ranks these answers better."
        if adaptation.is_refitted
        else "\nKept the model's weights, since these labels show no clear gain from refitting them."
    )
    threshold = adaptation.judge.scaling.threshold
    print(f"Words over {threshold:g} are now marked. To gate on the same line: --fail-over {threshold:g}")
    _warn(too_few_labels(before) + adaptation.warnings)


def _show_figures(columns: dict[str, dict[str, Figure | None]]) -> None:
    known = [name for name, figure in next(iter(columns.values())).items() if figure]
    print_table(
        ["", *columns],
        [[TITLES.get(name, name), *(c[name] or "" for c in columns.values())] for name in known],
    )


def _show_mistakes(title: str, verb: str, mistakes: Sequence[Mistake]) -> None:
    if mistakes:
        print(f"\n{title}")
    for mistake in mistakes:
        text = " ".join((f"{verb}: {' | '.join(mistake.spans)}" if mistake.spans else mistake.answer).split())
        print(printable(f"  {mistake.where}  id {mistake.id}  score {mistake.score:.2f}"))
        print(printable(f"    {text[:_EXCERPT_CHARS]}") + "…" * (len(text) > _EXCERPT_CHARS))


def _warn(warnings: Sequence[str]) -> None:
    print(end="", flush=True)
    for warning in warnings:
        note(f"warning: {warning}")

"""The default mode on labelled answers: false alarms, catches, F1, AUROC and calibration, with intervals."""

from collections.abc import Iterator, Sequence

import numpy as np

from eval.markdown import table
from eval.measure import submitted_labels
from halluspan.records.labels import labels_of
from halluspan.records.record import Record
from halluspan.result import Result
from halluspan.text.spans import mask_of, runs
from halluspan.training.answer_metrics import AnswerStats

# Answer F1 and span F1 on RAGTruth's whole test split, from Kovács and Recski 2025.
_PUBLISHED = {
    "Ragas faithfulness": (0.520, ""),
    "GPT-4-turbo, prompted": (0.634, 0.283),
    "Luna": (0.654, ""),
    "LettuceDetect base": (0.761, 0.554),
    "LettuceDetect large": (0.792, 0.589),
    "RAG-HAT": (0.839, ""),
}


def _line(name: str, stats: AnswerStats) -> list[str]:
    intervals = stats.intervals()
    cells = [
        f"{value:.3f} ±{(intervals[figure][1] - intervals[figure][0]) / 2:.2f}" if figure in intervals else ""
        for figure, value in stats.figures().items()
    ]
    return [name, f"{np.sum(~stats.wrong)} / {np.sum(stats.wrong)}", *cells]


def _parts(records: Sequence[Record]) -> Iterator[tuple[str, np.ndarray]]:
    for field in ("task", "kind", "change"):
        values = np.array([record.fields.get(field, "") for record in records])
        if len(names := np.unique(values)) > 1:
            yield from ((name, values == name) for name in names)
    if (by_gpt := np.array([record.fields.get("model", "").startswith("gpt") for record in records])).any():
        yield "by GPT-3.5 and GPT-4", by_gpt


def _types(records: Sequence[Record], results: Sequence[Result]) -> Iterator[str]:
    """Over the spans that we find and that mostly lie in labels of one type."""
    right: dict[str, list[bool]] = {"contradicted": [], "unsupported": []}
    for record, result in zip(records, results, strict=True):
        masks = {name: mask_of(len(record.answer), record.fields.get(name, ())) for name in right}
        for span in result.spans:
            overlap = {name: mask[span.start : span.end].sum() for name, mask in masks.items()}
            if len(set(overlap.values())) > 1:
                right[truth := max(overlap, key=overlap.__getitem__)].append(span.type == truth)
    if all(right.values()):
        shares = [float(np.mean(each)) for each in right.values()]
        line = [" / ".join(str(len(each)) for each in right.values()), *shares, sum(shares) / 2]
        yield table("The type of a span that we find", ["spans", *right, "balanced accuracy"], [line])


def tables(title: str, records: Sequence[Record], results: Sequence[Result]) -> Iterator[str]:
    stats = AnswerStats.of(
        records, [each.score for each in results], [submitted_labels(each).hard for each in results]
    )
    lines = [_line("all", stats), *(_line(name, stats[own]) for name, own in _parts(records))]
    lines.append(
        _line("flag everything", stats.flagging_everything([len(record.answer) for record in records]))
    )
    yield table(title, ["", "right / wrong", *stats.figures()], lines)
    yield from _types(records, results)


def published() -> str:
    lines = [[name, *figures] for name, figures in _PUBLISHED.items()]
    return table("Published, on RAGTruth's whole test split", ["", "answer F1", "span F1"], lines)


def worst_errors(records: Sequence[Record], results: Sequence[Result], count: int) -> Iterator[str]:
    """The right answers that score highest, then the wrong ones that score lowest."""
    stats = AnswerStats.of(
        records, [each.score for each in results], [submitted_labels(each).hard for each in results]
    )
    for kind, own, sign in (
        ("False alarm", ~stats.wrong & (stats.marked > 0), -1),
        ("Miss", stats.wrong & (stats.marked == 0), 1),
    ):
        for at in sorted(np.flatnonzero(own).tolist(), key=lambda at: sign * stats.scores[at])[:count]:
            record, result, labels = records[at], results[at], labels_of(records[at])
            places = [span[:2] for span in result.spans] or (
                runs(labels.hard) if labels else [(0, len(record.answer))]
            )
            part = record.fields.get("task") or record.fields.get("kind", "")
            yield f"{kind}: {record.id}, score {result.score:.2f}, {part}\n"
            for start, end in places:
                first, last, evidence = next(
                    (each for each in result._checks if each[1] > start), (start, end, "")
                )
                answer = record.answer
                yield f"  {answer[first:start]}[[{answer[start:end]}]]{answer[end:last]}\n"
                yield f"    evidence: {evidence}\n"

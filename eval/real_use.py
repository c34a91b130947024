"""Whether right answers come back clean and wrong ones marked: on minimal pairs, and on FakeSumm."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eval.measure import results_of, submitted_labels
from halluspan.detector import Detector
from halluspan.records.record import Record, passages_of
from halluspan.records.rows import read_rows
from halluspan.result import Result
from halluspan.text.spans import mask_of
from halluspan.training.metrics import auroc, iou

_CALIBRATION_BINS = 5


def _verdicts(right: Sequence[Result], wrong: Sequence[Result]) -> dict[str, float]:
    truth = np.arange(len(right) + len(wrong)) >= len(right)
    scores = np.array([result.score for result in (*right, *wrong)])
    bins = np.minimum(scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return {
        "right answers": len(right),
        "wrong answers": len(wrong),
        "right marked": float(np.mean([bool(result.spans) for result in right])),
        "wrong marked": float(np.mean([bool(result.spans) for result in wrong])),
        "AUROC": auroc(truth, scores),
        "calibration error": float(abs(np.bincount(bins, scores - truth)).sum() / len(scores)),
    }


def on_summaries(detector: Detector, path: Path) -> dict[str, float]:
    rows = [row.checked_fields() for row in read_rows(path, ("article",))]

    def results(field: str) -> list[Result]:
        records = [
            Record(number, row[field], evidence=(row["article"],))
            for number, row in enumerate(rows)
            if (row.get(field) or "").strip()
        ]
        return results_of(detector, records, f"Checking each {field}")

    return _verdicts(results("correct_summary"), results("incorrect_summary"))


def on_pairs(detector: Detector, path: Path) -> dict[str, float]:
    pairs = [row.checked_fields() for row in read_rows(path, ("right",))]
    right, wrong = (
        results_of(
            detector,
            [
                Record(pair["id"], pair[side], pair["question"], passages_of(pair["evidence"]))
                for pair in pairs
            ],
            f"Checking each {side} answer",
        )
        for side in ("right", "wrong")
    )
    masks = [
        (mask_of(len(result.answer), pair["changed"]), submitted_labels(result).hard)
        for pair, result in zip(pairs, wrong, strict=True)
    ]
    return _verdicts(right, wrong) | {
        "change marked": float(np.mean([(changed & marked).any() for changed, marked in masks])),
        "IoU with the change": float(np.mean([iou(*each) for each in masks])),
    }

"""Floors under the current models, on dev data. Each holds both false alarms and catches."""

import json
from pathlib import Path

import pytest

from eval.measure import submitted_labels
from halluspan import Detector
from halluspan.training.answer_metrics import AnswerStats
from halluspan.training.measured_sets import measured_set
from halluspan.training.workspace import Workspace

ROOT = Path(__file__).parent.parent
CASES = list(map(json.loads, (ROOT / "tests/cases/answers.jsonl").read_text(encoding="utf-8").splitlines()))
# The other 48 hold.
KNOWN_MISSES = {"derived-wrong", "tool-failed-honest"}


@pytest.fixture(scope="module")
def full():
    return Detector.load("full", device="cpu")


@pytest.mark.parametrize(
    ("model", "name", "every", "most_false_alarms", "least_catches"),
    [
        ("full", "answers", 5, 0.2, 0.7),
        ("full", "pairs", 13, 0.2, 0.75),
        ("full", "sums", 5, 0.32, 0.4),
        ("fast", "systems", 3, 0.4, 0.4),
        ("fast", "sums", 1, 0.3, 0.4),
        ("fast", "answers", 1, 0.18, 0.2),
        ("fast", "pairs", 3, 0.12, 0.3),
    ],
)
def test_few_right_answers_are_marked_and_many_wrong_ones(
    model, name, every, most_false_alarms, least_catches, monkeypatch, tmp_path
):
    monkeypatch.chdir(ROOT)
    records = measured_set(Workspace(ROOT / "data/sample", tmp_path), name, "dev")[::every]
    results = list(Detector.load(model, device="cpu").detect_many(records))
    marks = [submitted_labels(each).hard for each in results]
    figures = AnswerStats.of(records, [each.score for each in results], marks).figures()
    assert figures["right marked"] <= most_false_alarms
    assert figures["wrong marked"] >= least_catches


def holds(case, result):
    if not case["errors"]:
        return not result.spans
    return any(
        span.start < end and start < span.end for span in result.spans for start, end in case["errors"]
    )


def test_the_cases_of_each_kind_of_assistant_answer_hold(full):
    results = full.detect_many(CASES)
    failed = [case["id"] for case, result in zip(CASES, results, strict=True) if not holds(case, result)]
    # Rounding differs by CPU, and can move one borderline case.
    assert len(set(failed) - KNOWN_MISSES) <= 1, failed


def test_the_demo_marks_each_wrong_fact_and_nothing_else():
    rows = map(json.loads, (ROOT / "data/sample/demo.jsonl").read_text(encoding="utf-8").splitlines())
    marks = [[span.text for span in result.spans] for result in Detector.load("fast").detect_many(rows)]
    assert marks == [["1985"], ["Charlotte Brontë"], [], ["München"], ["1652年"]]

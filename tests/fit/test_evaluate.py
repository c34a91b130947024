import json

import pytest

from halluspan import Detector


def test_the_figures_are_those_of_detect(command, labelled_file, rows):
    report = json.loads(command("evaluate", labelled_file, "--model", "fast", "--json").stdout)
    results = list(Detector.load("fast").detect_many(rows))
    right = [result for result, row in zip(results, rows, strict=True) if not row["hard_labels"]]
    marked = [result for result in right if result.spans]
    alarms = report["figures"]["false_alarms"]
    assert (report["right"], report["hallucinated"]) == (len(right), len(rows) - len(right))
    assert alarms["low"] <= alarms["value"] == round(len(marked) / len(right), 4) < alarms["high"]
    assert report["figures"]["span_f1"] is None
    [in_use] = [row for row in report["thresholds"] if row["in_use"]]
    assert in_use["marks"] == {name: report["figures"][name]["value"] for name in ("false_alarms", "catches")}
    worst = [mistake["score"] for mistake in report["worst_false_alarms"]]
    assert worst == sorted((result.score for result in marked), reverse=True)[:5]
    assert not any("too few" in warning for warning in report["warnings"])


@pytest.fixture
def few(tmp_path):
    path = tmp_path / "few.csv"
    lines = [f"It opened in {1931 + n}.,It opened in {1931 + n}.,no\n" for n in range(4)]
    path.write_text("reply,context,Bad?\n" + "".join(lines) + "It opened in 1958.,It opened in 1931.,no\n")
    return [path, "--model", "fast", "--field", "answer=reply", "--field", "hallucinated=Bad?"]


def test_few_labels_of_one_kind_get_a_warning_and_no_auroc(command, few):
    done = command("evaluate", *few)
    assert "too few labels to tell the catches: 0 hallucinated" in done.stderr
    assert "how other sources will do" in done.stderr
    assert "few.csv:6" in done.stdout
    assert "marked: 1958" in done.stdout
    assert "AUROC" not in done.stdout


def test_no_false_alarm_in_a_few_answers_is_no_certainty(command, few):
    report = json.loads(command("evaluate", *few, "--threshold", 1, "--json").stdout)
    assert report["figures"]["false_alarms"]["value"] == 0
    assert report["figures"]["false_alarms"]["high"] > 0.4

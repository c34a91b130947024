import runpy
from pathlib import Path

import pytest

from halluspan import Detector, assert_grounded

RIGHT, WRONG = "A locker costs 2 euros.", "A locker costs 7 euros."
EVIDENCE = [{"text": RIGHT, "id": "faq"}]


def test_a_supported_answer_passes_and_gives_its_result():
    assert assert_grounded(RIGHT, evidence=EVIDENCE, model="fast").support == 1
    assert assert_grounded(WRONG, evidence=EVIDENCE, model="fast", fail_over=1).spans


def test_a_failure_shows_the_marks_and_their_sources():
    with pytest.raises(AssertionError, match=r"A locker costs \[\[7") as failure:
        assert_grounded(Detector.load("fast").detect(WRONG, evidence=EVIDENCE))
    assert f"passage 0 (faq): {RIGHT}" in str(failure.value)


def test_an_answer_without_evidence_never_passes():
    with pytest.raises(AssertionError, match="no evidence"):
        assert_grounded(RIGHT, evidence=[], model=Detector.load("fast"), fail_over=1)


@pytest.mark.parametrize(("output", "passes", "reason"), [(RIGHT, True, "nothing"), (WRONG, False, "[[7")])
def test_the_promptfoo_example(monkeypatch, output, passes, reason):
    monkeypatch.setenv("HALLUSPAN_MODEL", "fast")
    example = runpy.run_path(Path(__file__).parents[1] / "examples/promptfoo/grounded.py")
    verdict = example["get_assert"](output, {"vars": {"context": RIGHT}})
    assert verdict["pass"] is passes and reason in verdict["reason"]

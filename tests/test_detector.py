import json
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from halluspan import Detector, HalluspanError, Result
from halluspan.records.labels import parse_labels

EVIDENCE = "The Harlow Bridge opened in 1931. It is 420 metres long and was designed by Ines Marlowe."
WRONG = {"question": "When did it open?", "answer": "The Harlow Bridge opened in 1958.", "evidence": EVIDENCE}
STORED = Path(__file__).with_name("stored_v1")
FRAGMENTS = ["1958", "Harlow", "桥", "पुल", "👩‍👩‍👧", "e\u0301", " ", ". ", "\r\n", "\x00", "[1]", "**"]


@pytest.fixture(scope="module")
def fast():
    return Detector.load("fast")


@pytest.fixture(scope="module")
def contest():
    return Detector.load("fast", mode="contest")


def test_a_wrong_fact_is_marked_with_its_evidence(fast):
    result = fast.detect(**WRONG)
    (span,) = result.spans
    assert (span.start, span.end, span.text) == (28, 32, "1958")
    assert "opened in 1931" in span.evidence
    assert (result.grounded, result.warnings) == (True, [])
    assert result.score > 0.5 > fast.detect(**WRONG | {"answer": "It was opened in 1931."}).score


def test_without_evidence_the_result_says_so(fast):
    result = fast.detect(WRONG["answer"], evidence=[" "])
    assert not result.grounded
    assert "looks risky" in result.warnings[0]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=15).map("".join), st.booleans())
def test_any_answer_gives_a_valid_submission(fast, contest, answer, grounded):
    boundaries = {0, *(match.end() for match in regex.finditer(r"\X", answer))}
    for detector in (fast, contest):
        result = detector.detect(answer, evidence=EVIDENCE if grounded else None)
        row = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert parse_labels(row, len(answer))
        assert row["hard_labels"] == [[span.start, span.end] for span in result.spans]
        assert all(answer[s.start : s.end] == s.text and {s.start, s.end} <= boundaries for s in result.spans)
        assert all(0 <= word.prob <= 1 for word in result.words)


@pytest.mark.parametrize("threshold", [0, 0.3, 1])
@pytest.mark.parametrize("mode", ["default", "contest"])
def test_the_threshold_applies_to_each_words_probability(threshold, mode):
    result = Detector.load("fast", mode=mode, threshold=threshold).detect(**WRONG)
    for word in result.words:
        assert any(span.start <= word.start < span.end for span in result.spans) == (word.prob > threshold)


def test_detect_many_is_lazy_ordered_and_keeps_going(fast):
    records = ({"id": number} if number == 1 else WRONG | {"id": number} for number in count())
    first, bad, third = islice(fast.detect_many(records), 3)
    assert isinstance(first, Result)
    assert (first.id, first.error, third.id, third.spans) == (0, None, 2, fast.detect(**WRONG).spans)
    assert bad.to_dict().keys() == {"id", "error"}
    assert not hasattr(bad, "spans")


def test_objects_from_other_libraries_are_read_or_refused_but_never_checked_as_their_repr(fast):
    document = SimpleNamespace(page_content=EVIDENCE, metadata={"page": 1958})
    for evidence in (
        [document],
        [vars(document)],
        pd.Series([EVIDENCE, pd.NA]),
        (text for text in [EVIDENCE]),
    ):
        assert (
            fast.detect(WRONG["answer"], pd.NA, evidence).spans
            == fast.detect(WRONG["answer"], "", EVIDENCE).spans
        )
    for evidence in (Path("doc.txt"), b"bytes", object()):
        with pytest.raises(HalluspanError, match="evidence must be text"):
            fast.detect(WRONG["answer"], evidence=evidence)


def test_fast_warns_when_it_cannot_compare_the_answer_with_its_evidence(fast):
    assert "almost no words" in fast.detect("Napoleon founded Berlin.", evidence=EVIDENCE).warnings[0]


def test_a_folder_with_another_backbone_is_refused():
    with pytest.raises(HalluspanError, match="it holds a 'bert"):
        Detector.load("full", backbone=STORED / "backbone")


def test_limits_refuse_and_can_be_raised(fast):
    with pytest.raises(HalluspanError, match="100,001 characters, over the limit of 100,000"):
        fast.detect("a" * 100_001)
    with pytest.raises(HalluspanError, match="max-evidence-chars"):
        fast.detect("a", evidence=["a" * 1_000_000, "b" * 1_000_001])
    assert Detector.load("fast", max_answer_chars=100_001).detect("a" * 100_001).words


def test_a_failed_lookup_warns_and_is_not_grounded(monkeypatch, tmp_path):
    monkeypatch.setenv("HALLUSPAN_WIKIPEDIA_URL", "http://127.0.0.1:9/{lang}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    result = Detector.load("fast", wikipedia=True).detect(WRONG["answer"], "When did the Harlow Bridge open?")
    assert not result.grounded
    assert "lookup failed" in result.warnings[0]

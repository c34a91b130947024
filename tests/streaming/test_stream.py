import json
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan import Detector, HalluspanError

EVIDENCE = ["The bridge opened in 1931. It is 420 metres long.", "The toll is 2 euros. Dr. Rao built it."]
PROSE = "The bridge opened in 1958. It is 420 metres long. The toll is 2 euros. Dr. Rao built it."
ANSWERS = [
    PROSE,
    "Facts:\n\n| No. Of Item | Value |\n|---|---|\n| Opened | 1931 |\n| Toll | 9 euros |\n\nThat is all.",
    "<think>It was 1800. Or was it? No.</think>\nThe bridge opened in 1931. The toll is 2 euros.",
    "Run this:\n```sh\ntoll --pay 2. Then go\nexit\n```\nThe toll is 2 euros. Dr. Rao built it.",
    "Bridge\n------\n1. It opened in 1931.\n2. It is 420 metres long. [Source 7] The toll is 2 euros.",
    "Step 1: Pay the toll.\nStep 2: Cross the bridge.\nStep 3: Thank Dr. Rao.",
    "The bridge that was built by the engineer\nRao, opened in 1931. It is long.\r\n**Toll. Cost**\r\nTwo.",
    "大桥于1931年开通。全长420米。😀 通行费是9欧元。",
    "The bridge is long and " * 30 + "old. It opened in 1931.",
]


def verdicts(claims):
    return [(claim.start, claim.end, claim.verdict) for claim in claims]


@pytest.mark.parametrize("answer", ANSWERS)
def test_claims_come_early_and_as_in_the_whole_answer(detector, answer):
    stream = detector.stream(iter(answer), evidence=EVIDENCE, eager=True)
    claims, seen = zip(*((claim, len(stream.text)) for claim in stream), strict=True)
    assert stream.result == detector.detect(answer, evidence=EVIDENCE)
    assert [each[:2] for each in verdicts(claims)] == [each[:2] for each in verdicts(stream.result.claims)]
    assert seen[0] < len(answer)


def test_an_eager_verdict_comes_with_the_next_claims_first_word(detector):
    stream = detector.stream(iter(PROSE), evidence=EVIDENCE, eager=True)
    assert next(stream).verdict == "contradicted"
    assert stream.text == "The bridge opened in 1958. It "
    with pytest.raises(HalluspanError, match="not reached its end"):
        _ = stream.result
    assert next(stream).verdict == "supported"
    assert stream.text.endswith("long. The ")


@cache
def in_one_chunk(detector, answer, eager):
    return list(detector.stream([answer], evidence=EVIDENCE, eager=eager))


@settings(max_examples=25)
@given(st.sampled_from(ANSWERS), st.lists(st.integers(0, 120)), st.booleans())
def test_the_chunks_change_nothing(detector, answer, cuts, eager):
    chunks = [answer[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert list(detector.stream(chunks, evidence=EVIDENCE, eager=eager)) == in_one_chunk(
        detector, answer, eager
    )


def test_verdicts_agree_on_assistants_answers(detector):
    lines = (Path(__file__).parents[2] / "data/answers/dev.jsonl").read_text(encoding="utf-8").splitlines()
    equal = []
    for row in map(json.loads, lines[::5]):
        stream = detector.stream([row["answer"]], row["question"], row["evidence"])
        streamed = verdicts(stream)
        equal += [each in streamed for each in verdicts(stream.result.claims)]
    assert sum(equal) >= 0.97 * len(equal)


def test_all_the_checks_read_no_more_than_three_whole_ones(detector, monkeypatch):
    read, detect_many = [], Detector.detect_many

    def counting(self, records):
        read.extend(len(record.answer) + sum(map(len, record.evidence)) for record in records)
        return detect_many(self, records)

    monkeypatch.setattr(Detector, "detect_many", counting)
    assert len(list(detector.stream([PROSE + " "] * 20, evidence=EVIDENCE))) == 80
    assert len(read) > 3
    assert sum(read) <= 3 * read[-1]


def test_messages_a_threshold_and_no_evidence_work_as_in_detect(detector):
    messages = [{"role": "system", "content": EVIDENCE[0]}, {"role": "user", "content": "When?"}]
    for given_too in ({"messages": messages}, {"evidence": EVIDENCE, "threshold": 1}, {}):
        assert verdicts(detector.stream([PROSE], **given_too)) == verdicts(
            detector.detect(PROSE, **given_too).claims
        )


def test_an_empty_stream_has_a_warning(detector):
    stream = detector.stream([None, ""], evidence=EVIDENCE)
    assert not list(stream)
    assert "empty" in stream.result.warnings[0]


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([b"It opened."], "not bytes"),
        ([{"choices": [{"index": 1, "delta": {"content": "It"}}]}], "several answers"),
        ([{"choices": [{"message": {"content": "It"}}]}], "part of an OpenAI chat stream"),
        ([{"type": "response.failed", "response": {"error": {"message": "overloaded"}}}], "overloaded"),
        (["x" * 60_000] * 2, "over the limit"),
        (["It \ud83d opened."], "UTF-8"),
        (7, "iterable of chunks"),
    ],
)
def test_bad_chunks_are_refused(detector, chunks, cause):
    with pytest.raises(HalluspanError, match=cause):
        list(detector.stream(chunks, evidence=EVIDENCE))

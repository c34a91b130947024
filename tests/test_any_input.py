"""Whatever a row holds, it gets a result or an error of its own."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from halluspan import Detector, HalluspanError
from halluspan.judges.support import SupportJudge

ODD = [
    "\x1c",
    "\x00",
    "\u202e",
    "\ud800",
    "🇩",
    "\u0301",
    "1e999",
    "9" * 40,
    "٣",
    "½",
    "²",
    "2027-13-45",
    "24:60",
]
MARKUP = ["|", "|---|", "```", "[1]", "[9-1]", "<think>", "# ", "- ", "\n", "\r", "{", '{"a": [1]}', "$", "%"]
TEXT = st.lists(st.sampled_from([*ODD, *MARKUP, "12", " million ", ". "]) | st.text(max_size=5), max_size=12)


@pytest.fixture(scope="module", params=["fast", "full"])
def detector(request):
    return Detector.load(request.param)


@settings(max_examples=40)
@given(*[TEXT.map("".join)] * 3)
@example("\x1c", "", "x")
def test_any_text_gives_a_result_or_a_plain_refusal(detector, answer, question, evidence):
    try:
        result = detector.detect(answer, question, evidence)
    except HalluspanError as error:
        assert "could not be checked" not in str(error)
    else:
        assert 0 <= json.loads(json.dumps(result.to_dict(), allow_nan=False))["score"] <= 1


def test_an_empty_answer_is_warned_of(detector):
    assert "empty" in detector.detect(" ", evidence="It opened.").warnings[0]


def test_an_unforeseen_failure_is_that_rows_error(monkeypatch):
    judgement = SupportJudge.judgement
    monkeypatch.setattr(
        SupportJudge,
        "judgement",
        lambda self, doc, *rest: 1 / len(doc.text[1:]) and judgement(self, doc, *rest),
    )
    rows = [{"answer": answer, "evidence": "It opened."} for answer in ("It did.", "x", "It did.")]
    errors = [each.error for each in Detector.load("fast").detect_many(rows)]
    assert errors[0] is errors[2] is None
    assert "record 2: could not be checked: ZeroDivisionError" in errors[1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: Detector.load(None),
        lambda: Detector.load("fast", index=3),
        lambda: Detector.load("fast", max_answer_chars=None),
        lambda: list(Detector.load("fast").detect_many(None)),
    ],
)
def test_an_argument_of_the_wrong_type_gets_our_error(call):
    with pytest.raises(HalluspanError):
        call()


@pytest.mark.parametrize(("chosen", "seen"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_the_runtime_loads_unless_the_user_chose(python, monkeypatch, chosen, seen):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if chosen:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", chosen)
    shown = "print(os.getenv('ORT_DISABLE_TELEMETRY'))"
    watch = f"lambda event, about: event == 'import' and about[0] == 'onnxruntime' and {shown}"
    done = python("-c", f"import os, sys; sys.addaudithook({watch}); import halluspan.network.session")
    assert done.stdout.split() == [seen]

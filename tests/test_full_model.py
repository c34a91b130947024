"""The shipped default, with its real backbone from the hub."""

import pytest

from halluspan import Detector, HalluspanError

BRIDGE = "The Harlow Bridge opened in 1931. It is 420 metres long and was designed by Ines Marlowe."
STALLS = " ".join(f"Market stall {number} sells bread on weekdays." for number in range(1, 600))
WHEN = "When did the Harlow Bridge open?"


@pytest.fixture(scope="module")
def full():
    return Detector.load()


@pytest.mark.parametrize(
    ("question", "answer", "evidence", "marked"),
    [
        (WHEN, "", BRIDGE, []),
        (WHEN, "It was opened in 1931.", BRIDGE, []),
        (WHEN, "The Harlow Bridge opened in 1931.", f"{STALLS} {BRIDGE}", []),
        ("पुल कब खुला?", "पुल १९३१ में खुला।", "पुल 1931 में खुला।", []),
        ("", "The Harlow Bridge opened in 1958.", BRIDGE, ["1958"]),
        (
            WHEN,
            f"{STALLS[: STALLS.index('Market stall 41')]}The Harlow Bridge opened in 1958.",
            f"{STALLS} {BRIDGE}",
            ["1958"],
        ),
    ],
    ids=["empty", "supported", "late-in-evidence", "other-digits", "no-question", "late-in-answer"],
)
def test_marks(full, question, answer, evidence, marked):
    assert [span.text for span in full.detect(answer, question, evidence).spans] == marked


def test_a_wrong_number_is_marked_with_its_unit_and_corrected(full):
    result = full.detect("The Harlow Bridge is 42,000 metres long.", "How long is the Harlow Bridge?", BRIDGE)
    [span] = result.spans
    assert span.text.startswith("42,000 metres")
    assert result.corrected == "The Harlow Bridge is 420 metres long."


def test_a_check_against_evidence_imports_no_library_that_slows_a_start(python):
    script = "import sys, halluspan; halluspan.Detector.load().detect('In 1958.', evidence='In 1931.')"
    imported = python("-c", f"{script}; print(*sys.modules)").stdout.split()
    assert "onnxruntime" in imported and not {"lightgbm", "torch", "pandas"} & set(imported)


def test_swapped_roles_are_marked_although_every_word_is_in_the_evidence(full):
    assert full.detect(
        "Dunmore beat Ashby in the final.", "Who won?", "Ashby beat Dunmore 3-1 in the final."
    ).spans


def test_a_tools_json_is_evidence(full):
    evidence = {"order": 77, "status": "in transit", "expected": "9 May"}
    spans = full.detect("Order 77 was delivered on 3 May.", "Where is order 77?", evidence).spans
    assert any("3" in span.text for span in spans)


def test_the_second_of_two_equal_numbers_is_the_wrong_one(full):
    spans = full.detect("The bridge opened in 1931. It is 1931 metres long.", evidence=BRIDGE).spans
    assert [(span.start, span.end) for span in spans] == [(33, 37)]


def test_irrelevant_passages_change_no_mark(full):
    answer, passages = (
        "The Harlow Bridge opened in 1958.",
        ["Otters sleep in the water.", BRIDGE, "Rye grows."],
    )
    [among], [alone] = (full.detect(answer, WHEN, each).spans for each in (passages, BRIDGE))
    assert (among.text, among.evidence, among.correction) == (alone.text, alone.evidence, "1931")
    assert among.prob == pytest.approx(alone.prob, abs=0.05)


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        (
            "The next one is on 17 June at 6 pm.",
            ["The fair is on 28 June.", "The council next meets on 17 June at 6 pm."],
        ),
        (
            "Avgiften är 6 800 kronor.",
            ["För ett hus är den 24 000 kronor.", "För garage är avgiften 6 800 kronor."],
        ),
    ],
)
def test_a_right_claims_first_source_is_its_fact_and_not_a_rival(full, answer, evidence):
    assert full.detect(answer, evidence=evidence).claims[0].sources[0].text == evidence[1]


def test_a_backbone_that_cannot_be_had_names_the_fast_model(tmp_path):
    with pytest.raises(HalluspanError, match="--model fast"):
        Detector.load(backbone=tmp_path)

import pytest

from halluspan import Detector


@pytest.fixture(scope="module")
def fast():
    return Detector.load("fast")


@pytest.mark.parametrize(
    ("answer", "evidence", "marked"),
    [
        ("Dunmore beat Ashby in 2019.", "Ashby beat Dunmore 3-1 in 2019.", ["Dunmore", "Ashby"]),
        (
            "- **Tom Reed** reports to Ana Silva",
            "In May, Ana Silva reports to Tom Reed.",
            ["Tom Reed", "Ana Silva"],
        ),
        ("Vetor compró Lumina en enero.", "En enero, Lumina compró Vetor.", ["Vetor", "Lumina"]),
    ],
)
def test_names_in_each_others_places_are_contradicted(fast, answer, evidence, marked):
    spans = fast.detect(answer, evidence=evidence).spans
    assert [(span.text, span.type) for span in spans] == [(name, "contradicted") for name in marked]


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("Ashby beat Dunmore in 2019.", "Ashby beat Dunmore in 2019. Dunmore beat Ashby in 2020."),
        ("Anna married Tom in 2019.", "Tom married Anna in 2019."),
        ("Anna and Tom run the shop.", "Tom and Anna run the shop."),
        ("Kalevalan kokosi Lönnrot.", "Lönnrot kokosi Kalevalan."),
    ],
    ids=["both orders", "mutual", "a list", "free word order"],
)
def test_an_order_that_changes_nothing_is_clean(fast, answer, evidence):
    assert not fast.detect(answer, evidence=evidence).spans

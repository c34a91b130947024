import pytest

from halluspan.judges.support.citations import wrong_citations
from halluspan.pipeline import support_pipeline
from halluspan.records.record import parse_record

PASSAGES = ["Refunds take thirty days to arrive.", "The library opens early on Mondays."]


@pytest.mark.parametrize(
    ("answer", "evidence", "wrong"),
    [
        ("Refunds take thirty days [1]. The library opens early [2].", PASSAGES, []),
        ("Refunds take thirty days [1][2].", PASSAGES, []),
        ("Refunds take thirty days [2].", PASSAGES, ["[2]"]),
        ("Refunds take thirty days [7].", PASSAGES, ["[7]"]),
        ("Refunds take thirty days (source 3).", PASSAGES, ["(source 3)"]),
        ("Refunds take thirty days [7].", [{"id": 7, "text": PASSAGES[0]}, PASSAGES[1]], []),
        ("Refunds take thirty days [7].", [f"[7] {PASSAGES[0]}", PASSAGES[1]], []),
        ("Refunds take thirty days (p. 12).", PASSAGES, []),
        ("Refunds take thirty days [2].\n\n[2] Refund policy", PASSAGES, []),
        ("Refunds take thirty days.[^4] So [7].\n\n[^4]: refunds.md", PASSAGES, ["[7]"]),
        ("Refunds are in `days[7]`.", PASSAGES, []),
    ],
)
def test_a_citation_must_name_the_passage_that_holds_its_claim(answer, evidence, wrong):
    doc = support_pipeline().doc(parse_record({"answer": answer, "evidence": evidence}, 1))
    assert [answer[start:end] for start, end in wrong_citations(doc)] == wrong


@pytest.mark.parametrize(
    ("cited", "read"),
    [
        ("See [the policy](https://shop.example/refunds).", "See the policy ."),
        ("Source: refunds.md", ""),
        ("See https://shop.example/refunds-old.", "See https://shop.example/refunds-old."),
        ("See [Refunds](https://shop.example/refunds/?utm_source=x).", "See ."),
        ("Refunds are quick.", "Refunds are quick."),
        ("The bug is in refunds.md.", "The bug is in refunds.md."),
    ],
)
def test_a_passages_own_address_is_a_citation_and_no_claim(cited, read):
    evidence = [
        {"id": "refunds.md", "url": "https://shop.example/refunds", "title": "Refunds", "text": PASSAGES[0]}
    ]
    doc = support_pipeline().doc(parse_record({"answer": cited, "evidence": evidence}, 1))
    assert " ".join(doc.text.split()) == read

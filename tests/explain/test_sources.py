import json
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan import Detector

WORDS = [
    "Harlow",
    "1931",
    "桥长",
    "पुल",
    "جسر",
    "👩‍👩‍👧",
    "e\u0301",
    " ",
    ". ",
    "。",
    "\r\n",
    "|",
    ",",
    "**",
    "[1]",
]
TEXT = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=20).map("".join)
KEYS = st.sampled_from(["année", "名", "price_cents", "a.b", ""])
VALUES = st.recursive(
    TEXT | st.integers(-5, 2000) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def fast():
    return Detector.load("fast")


@given(TEXT, TEXT, st.lists(TEXT | st.dictionaries(KEYS, VALUES, min_size=1), min_size=1, max_size=4))
def test_every_source_slices_its_passage_or_finds_its_value(fast, answer, question, evidence):
    result = fast.detect(f"Harlow 1931 {answer}", question, evidence)
    for source in (source for each in (*result.claims, *result.spans) for source in each.sources):
        passage = question if source.passage is None else evidence[source.passage]
        if source.path is None:
            assert source.text == passage[source.start : source.end]
        else:
            value = reduce(getitem, source.path, json.loads(passage) if isinstance(passage, str) else passage)
            assert value == (source.text if isinstance(value, str) else json.loads(source.text))


def test_a_claim_names_the_sentence_that_decides_it_and_the_passages_id(fast):
    passages = [
        "",
        "Otters sleep. Rye grows.",
        {"id": "b-7", "text": "It is old. The bridge opened in 1931."},
    ]
    result = fast.detect("The bridge opened in 1931. The bridge opened in 1958. Any questions?", "", passages)
    assert [claim.verdict for claim in result.claims] == ["supported", "contradicted", "not_a_claim"]
    assert result.support == 0.5
    source = {"passage": 2, "start": 11, "end": 37, "text": "The bridge opened in 1931.", "id": "b-7"}
    assert [claim["sources"] for claim in result.to_dict()["claims"]] == [[source], [source], []]


def test_without_evidence_claims_are_unchecked(fast):
    result = fast.detect("The bridge opened in 1958.")
    assert ([claim.verdict for claim in result.claims], result.support) == (["unchecked"], None)


def test_a_span_still_unpacks_into_five_values(fast):
    [(start, end, text, _, evidence)] = fast.detect("It opened in 1958.", evidence="It opened in 1931.").spans
    assert (start, end, text, evidence) == (13, 17, "1958", "It opened in 1931.")

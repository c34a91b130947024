import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan.errors import HalluspanError
from halluspan.records.record import Record, read_evidence, read_good_records, record_of, with_evidence
from halluspan.records.rows import Row


def parsed(from_cells=False, **fields):
    return record_of(Row("folder/in.jsonl", 9, 4, fields, from_cells=from_cells))


@pytest.mark.parametrize("answer", ["model_output_text", "answer", "response"])
@pytest.mark.parametrize("question", ["model_input", "question", "user_input"])
@pytest.mark.parametrize("evidence", ["evidence", "context", "contexts", "retrieved_contexts"])
def test_every_field_name(answer, question, evidence):
    assert parsed(id="x", **{answer: "A", question: "Q", evidence: "E"}) == Record("x", "A", "Q", ("E",))


@pytest.mark.parametrize(
    ("given_id", "expected"),
    [
        (None, "in.jsonl:4"),
        ("", "in.jsonl:4"),
        (float("nan"), "in.jsonl:4"),
        (0, 0),
        (12, 12),
        (" 07 ", "07"),
    ],
)
def test_ids(given_id, expected):
    assert parsed(id=given_id, answer="A").id == expected


def test_a_missing_id_counts_rows_not_lines(read):
    records = read("in.jsonl", '\n{"answer": "A"}\n\nbroken\n{"answer": "B"}')
    assert [record.id for record in records] == ["in.jsonl:1", "in.jsonl:2", "in.jsonl:3"]


@pytest.mark.parametrize(("lang", "expected"), [("EN", "en"), ("zh", "zh"), (" De ", "de"), (None, "")])
def test_lang_is_folded(lang, expected):
    assert parsed(answer="A", lang=lang).lang == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"answer": ""}, ""),
        ({"answer": " \r\n"}, " \r\n"),
        ({"answer": 1931}, "1931"),
        ({"answer": "A", "response": "A"}, "A"),
        ({"answer": None, "response": "A"}, "A"),
        ({"answer": "", "response": "A"}, "A"),
    ],
)
def test_the_answer_is_untouched(fields, expected):
    assert parsed(**fields).answer == expected


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (None, ()),
        (" ", ()),
        ([], ()),
        ({}, ()),
        (["a", None, "", "b", "a"], ("a", "b")),
        (
            {"order_no": 77, "sent": False, "stops": ["Oslo", "Bern"]},
            ("order no: 77; sent: false; stops: Oslo, Bern",),
        ),
        ([{"text": "a"}, {"text": "b"}], ("a", "b")),
        (0, ("0",)),
    ],
)
def test_evidence_is_text_passages_or_any_json(evidence, expected):
    assert parsed(answer="A", evidence=evidence).evidence == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('["a", "b"]', ("a", "b")),
        ("['a', 'b']", ("a", "b")),
        ('{"km": 3}', ("km: 3",)),
        ("[]", ()),
        ("[1] It's open.", ("[1] It's open.",)),
        ('["\\ud83d"]', ('["\\ud83d"]',)),
    ],
)
def test_a_cell_may_spell_its_evidence(cell, expected):
    assert parsed(from_cells=True, answer="A", contexts=cell).evidence == expected


ENTRIES = [{"token": "H", "logprob": -0.5, "bytes": [72], "top_logprobs": []}, {"token": "i", "logprob": -2}]


@pytest.mark.parametrize(
    "fields",
    [
        {"model_output_tokens": ["H", "i"], "model_output_logits": [-0.5, -2]},
        {"model_output_tokens": "['H', 'i']", "model_output_logits": "[-0.5, -2]"},
        {"model_output_tokens": '["H", "i"]', "model_output_logits": ["-0.5", "-2"]},
        {"logprobs": ENTRIES},
        {"logprobs": {"content": ENTRIES, "refusal": None}},
        {"logprobs": json.dumps({"content": ENTRIES})},
    ],
)
def test_every_form_of_generator_scores(fields):
    generation = parsed(answer="Hi", **fields).generation
    assert (generation.spellings[0], generation.scores) == ((b"H", b"i"), (-0.5, -2))


@pytest.mark.parametrize(
    "fields",
    [
        {"logprobs": None},
        {"logprobs": {"content": None}},
        {"logprobs": "None"},
        {"model_output_tokens": ["Hi"]},
        {"model_output_tokens": "", "model_output_logits": "N/A"},
        {"model_output_tokens": [], "model_output_logits": []},
    ],
)
def test_generator_scores_are_optional(fields):
    assert parsed(answer="Hi", **fields).generation is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"answer": None}, "missing the answer"),
        ({"answer": ["A"]}, "'answer' must be text, not list"),
        ({"answer": True}, "'answer' must be text"),
        ({"question": {"text": "Q"}}, "'question' must be text"),
        ({"response": "B"}, "'answer' and 'response' name the same field"),
        ({"model_output_tokens": ["A"], "model_output_logits": [1, 2, 3]}, "has 1 items but"),
        ({"model_output_tokens": ["A", "B"], "model_output_logits": [1]}, "has 2 items but"),
        ({"model_output_tokens": ["A"], "model_output_logits": ["high"]}, "model_output_logits[0]"),
        ({"model_output_tokens": "['A'", "model_output_logits": [1]}, "model_output_tokens"),
        ({"model_output_tokens": '["\\ud83d"]', "model_output_logits": [1]}, "model_output_tokens"),
        ({"logprobs": [{"token": "A"}]}, "logprobs[0][logprob]"),
        ({"logprobs": [{"bytes": [256], "logprob": 0}]}, "logprobs[0][bytes][0]"),
    ],
)
def test_a_bad_field_is_named_and_the_id_kept(fields, cause):
    bad = parsed(**{"id": 5, "answer": "A", **fields})
    assert bad.id == 5 and bad.error.startswith("folder/in.jsonl:9: ") and cause in bad.error


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["content", "token", "logprob", "bytes"]), inner, max_size=3)
    ),
    max_leaves=6,
)
NAMES = [
    "id",
    "lang",
    "answer",
    "question",
    "evidence",
    "logprobs",
    "model_output_tokens",
    "model_output_logits",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(NAMES), JSON, max_size=3))
def test_any_json_gives_a_usable_record_or_an_error(fields):
    record = parsed(**{"answer": "Hi", **fields})
    if not isinstance(record, Record):
        assert record.error.startswith("folder/in.jsonl:9: ")
        return
    assert all(isinstance(text, str) for text in (record.answer, record.question, *record.evidence))
    assert not record.generation or len(record.generation.align(record.answer).last) == len(record.answer)


def test_training_stops_at_a_bad_row(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"answer": "A"}\n{}\n')
    with pytest.raises(HalluspanError, match=r"in\.jsonl:2: missing the answer"):
        list(read_good_records(tmp_path / "in.jsonl"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("e.jsonl", '{"id": 1, "evidence": ["a", "b"]}\n{"id": "x", "context": null}'),
        ("e.csv", "\ufeffSources\r\nID; Evidence\r\n1;a\r\n\r\nx;\r\n1;b\r\n"),
        ("e.csv", "id, evidence\n1, \"['a', 'b']\"\nx,\n"),
    ],
)
def test_an_evidence_file_is_joined_by_id(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    evidence = read_evidence(tmp_path / name)
    assert evidence == {"1": ("a", "b"), "x": ()}
    assert with_evidence(Record(1, "A", evidence=("b", "c")), evidence["1"]).evidence == ("b", "c", "a")


@pytest.mark.parametrize("row", ['{"evidence": "a"}', '{"id": 1, "text": "a"}', "{oops"])
def test_a_bad_evidence_row_is_named(tmp_path, row):
    (tmp_path / "e.jsonl").write_text('{"id": 0, "evidence": "a"}\n' + row)
    with pytest.raises(HalluspanError, match=r"e\.jsonl:2: "):
        read_evidence(tmp_path / "e.jsonl")

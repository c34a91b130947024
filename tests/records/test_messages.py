import json
from contextlib import suppress

import pandas as pd
import pytest
from anthropic.types import TextBlock, ThinkingBlock, ToolUseBlock
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from openai.types.chat import ChatCompletionMessage

from halluspan import Detector, HalluspanError
from halluspan.records.record import NOTHING_RETRIEVED, parse_record, row_of
from halluspan.records.rows import named_fields

SYSTEM, QUESTION, ANSWER = "The pool is open daily.", "What does a locker cost?", "A locker costs 7 euros."
PRICE = {"item": "locker", "price_euros": 2}
RESULT = json.dumps(PRICE)
CALL = {"id": "c1", "type": "function", "function": {"name": "prices", "arguments": '{"guess": 7}'}}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def record(**fields):
    return parse_record(named_fields(fields), 1)


OPENAI = [
    said("system", SYSTEM),
    said("user", QUESTION),
    said("assistant", None, tool_calls=[CALL]),
    said("tool", RESULT, tool_call_id="c1"),
    said("assistant", ANSWER),
]
ANTHROPIC = [
    said("user", [{"type": "text", "text": QUESTION}]),
    said("assistant", [ToolUseBlock(type="tool_use", id="c1", name="prices", input={"guess": 7})]),
    said(
        "user", [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": RESULT}]}]
    ),
    said(
        "assistant",
        [
            ThinkingBlock(type="thinking", thinking="Say 7.", signature=""),
            TextBlock(type="text", text=ANSWER[:9]),
            TextBlock(type="text", text=ANSWER[9:]),
        ],
    ),
]
FORMS = {
    "openai": {"messages": OPENAI},
    "openai's objects": {
        "messages": [
            *OPENAI[:2],
            ChatCompletionMessage(**OPENAI[2]),
            OPENAI[3],
            ChatCompletionMessage(**OPENAI[4]),
        ]
    },
    "a cell": {"messages": json.dumps(OPENAI)},
    "the answer apart": {"messages": OPENAI[:-1], "answer": ANSWER},
    "the answer twice": {"messages": [*OPENAI, said("user", "So it is 7 euros.")], "answer": ANSWER},
    "thanks after it": {"messages": [*OPENAI, said("user", "So it is 7 euros.")]},
    "anthropic": {"messages": ANTHROPIC, "system": [{"type": "text", "text": SYSTEM}]},
    "responses": {
        "messages": [
            said("developer", SYSTEM),
            said("user", [{"type": "input_text", "text": QUESTION}]),
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc", "call_id": "c1", "name": "prices", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
            said("assistant", [{"type": "output_text", "text": ANSWER}], type="message"),
        ]
    },
    "langchain": {
        "messages": [
            SystemMessage(SYSTEM),
            HumanMessage(QUESTION),
            AIMessage("", tool_calls=[{"name": "prices", "args": {"guess": 7}, "id": "c1"}]),
            ToolMessage(RESULT, tool_call_id="c1"),
            AIMessage(ANSWER),
        ]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_plain_record(form):
    read = record(**FORMS[form])
    assert read == record(answer=ANSWER, question=QUESTION, evidence=[SYSTEM, PRICE])
    assert [(each.places, each.id, each.data) for each in read.evidence] == [
        ((0,), "system", None),
        ((1,), "prices:c1", PRICE),
    ]
    assert record(**row_of(read)) == read


def test_a_conversation_survives_parquet(read, tmp_path):
    pd.DataFrame({"id": [1], "messages": [OPENAI]}).to_parquet(tmp_path / "saved.parquet")
    assert read("in.parquet", (tmp_path / "saved.parquet").read_bytes()) == [record(messages=OPENAI)]
    assert record(**pd.read_parquet(tmp_path / "saved.parquet").iloc[0]) == record(messages=OPENAI)


def test_a_source_names_the_tool_and_the_path():
    (span,) = Detector.load("fast").detect(messages=OPENAI).spans
    assert "7" in span.text
    assert ("prices:c1", ("price_euros",)) in [(source.id, source.path) for source in span.sources]


def test_earlier_answers_and_what_a_question_presumes_support_nothing():
    earlier = "Is it 9 euros? My card is number 4411."
    read = record(messages=[said("user", earlier), said("assistant", "It is 7 euros."), *OPENAI[1:]])
    stated, _ = read.evidence
    assert read.question == QUESTION
    assert (stated.strip(), stated.id) == ("My card is number 4411.", "messages[0]")
    assert stated.index("4411") == earlier.index("4411")


@pytest.mark.parametrize(
    ("asked", "question", "evidence"),
    [
        ("Tell me about lockers.", "Tell me about lockers.", ()),
        (f"A locker costs 2 euros. {QUESTION}", QUESTION, ("A locker costs 2 euros.",)),
        (f"Prices:\n- locker: 2 euros\n\n{QUESTION}", QUESTION, ("Prices:\n- locker: 2 euros",)),
    ],
)
def test_what_the_user_supplies_is_evidence(asked, question, evidence):
    read = record(messages=[said("user", asked), said("assistant", ANSWER)])
    assert (read.question, read.evidence) == (question, evidence)


def test_a_search_tool_gives_passages_without_their_scores():
    found = json.dumps([{"text": "Lockers cost 2 euros.", "id": "faq", "score": 7}, {"text": "Towels too."}])
    read = record(messages=[*OPENAI[1:3], said("tool", found, tool_call_id="c1"), OPENAI[4]])
    assert [(each, each.id) for each in read.evidence] == [
        ("Lockers cost 2 euros.", "faq"),
        ("Towels too.", "prices:c1"),
    ]


def test_attached_text_is_read_and_an_image_is_named():
    parts = [
        {"type": "document", "title": "faq", "source": {"type": "text", "data": SYSTEM}},
        {"type": "search_result", "source": "site", "content": [{"type": "text", "text": "Towels too."}]},
        {"type": "image", "source": {"type": "base64", "data": "AAAA"}},
    ]
    read = record(messages=[said("user", parts), OPENAI[4]])
    assert [(each, each.id) for each in read.evidence] == [(SYSTEM, "faq"), ("Towels too.", "site")]
    assert read.warnings == ("messages[0] holds a part of type image, which was not read",)


@pytest.mark.parametrize("nothing", ["", "[]", "{}", "null", [], None])
def test_a_system_message_does_not_hide_an_empty_retrieval(nothing):
    read = record(messages=[*OPENAI[:3], said("tool", nothing, tool_call_id="c1"), OPENAI[4]])
    assert read.warnings == (NOTHING_RETRIEVED,)
    assert record(messages=[*OPENAI[:2], OPENAI[4]], contexts=[]).warnings == (NOTHING_RETRIEVED,)
    assert record(messages=[*OPENAI[:2], OPENAI[4]]).warnings == ()


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("Hello", "must be a list"),
        (["Hello"], r"messages\[0\] must be an object"),
        (OPENAI[:2], "no assistant message"),
        (OPENAI[:4], r"messages\[2\], the last assistant message, has no text"),
        ([said("narrator", "Hi")], "the role 'narrator'"),
        ([{"role": "assistant", "text": "Hi"}], "has no content"),
        ([said("assistant", 7)], "text or a list of parts"),
        ([said("tool", '["\\ud800"]'), OPENAI[4]], "not valid UTF-8"),
    ],
)
def test_a_bad_conversation_is_explained(messages, cause):
    with pytest.raises(HalluspanError, match=cause):
        record(messages=messages)


@pytest.mark.parametrize("other", [4, "four", ["a warning"]])
def test_beside_an_answer_a_column_of_that_name_may_be_anything(other):
    assert record(answer=ANSWER, messages=other) == record(answer=ANSWER)


WORDS = st.sampled_from(
    ["user", "assistant", "tool", "text", "tool_use", "tool_result", "document", "search_result", "[1]", ""]
)
KEYS = st.sampled_from(["type", "text", "content", "source", "data", "output", "name", "function", "id"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)
PARTS = st.builds(lambda kind, more: {**more, "type": kind}, WORDS, st.dictionaries(KEYS, VALUES, max_size=3))


@settings(max_examples=200)
@given(st.sampled_from(["user", "assistant", "tool"]), st.lists(PARTS, max_size=2) | VALUES, VALUES)
def test_any_message_gives_a_record_or_a_message(role, content, calls):
    with suppress(HalluspanError):
        read = record(messages=[said(role, content, tool_calls=calls or None), OPENAI[4]])
        assert read.answer == ANSWER and all(isinstance(each, str) for each in read.evidence)

import json

import pandas as pd
import pytest

QUESTION, ANSWER, TEXT = "When did it open?", "It opened in 1958.", "It opened in 1931."
PLAIN = {"id": "a", "question": QUESTION, "answer": ANSWER, "evidence": ["It is long.", TEXT]}
LOGGED = {
    "trace": {"ID": "a"},
    "context": QUESTION,
    "response": {"model": "m1", "choices": [{"text": ANSWER}]},
    "hits": [{"chunk": "It is long.", "year": 1958}],
    "page": TEXT,
}
FIELDS = [
    f"--field={each}"
    for each in (
        "id=trace.id",
        "question=context",
        "answer=response.choices[0].text",
        "evidence=hits.chunk",
        "evidence=page",
    )
]


@pytest.mark.parametrize(
    "rows",
    [[LOGGED], pd.DataFrame([LOGGED]).to_csv(index=False), pd.json_normalize(LOGGED).to_csv(index=False)],
    ids=["nested", "cells", "flattened"],
)
def test_fields_of_any_name_and_depth_give_the_plain_result(run_on, rows):
    (expected,) = run_on([PLAIN]).rows
    assert run_on(rows, *FIELDS, "--keep=response.model").rows == [expected | {"response.model": "m1"}]


def test_a_request_and_its_reply_make_a_conversation(run_on):
    asked = [{"role": "system", "content": TEXT}, {"role": "user", "content": QUESTION}]
    reply = {"role": "assistant", "content": ANSWER}
    logged = {"request": {"messages": asked}, "response": {"choices": [{"message": reply}]}}
    fields = ("--field=messages=request.messages", "--field=messages=response.choices.0.message")
    (row,) = run_on([logged], *fields).rows
    assert [row] == run_on([{"messages": [*asked, reply]}]).rows and row["spans"]


def test_kept_columns_reach_every_row(run_on, tmp_path):
    rows = [PLAIN | {"User Name": "=1+1", "more": {"cost": float("nan")}}, {"user_name": "Ann"}]
    run_on(rows, "--keep=User Name", "--keep=more", "--keep=id", "-o", "out.jsonl")
    good, bad = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert (good["id"], good["User Name"], good["more"]) == ("a", "=1+1", {"cost": None})
    assert (bad["User Name"], bad["more"], "error" in bad) == ("Ann", None, True)


def test_a_misspelled_name_is_reported(run_on):
    done = run_on([PLAIN], "--field=evidence=contxt", "--keep=usr")
    assert "no row of in.jsonl has a field named contxt or usr" in done.stderr
    assert (
        run_on([PLAIN], "--field=answer=reply")
        .rows[0]["error"]
        .startswith("in.jsonl:1: no field named reply")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--field=reply=answer"], "FIELD is one of answer,"),
        (["--field=answer"], "FIELD=NAME"),
        (["--field=answer=a", "--field=answer=b"], "given twice"),
        (["--keep=score"], "the output has a field of that name"),
        (["-o", "out.xlsx"], "the output is JSON Lines"),
    ],
)
def test_a_mistaken_option_is_explained(run_on, options, message):
    assert message in str(run_on([PLAIN], *options).exception)

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from halluspan.errors import HalluspanError
from halluspan.records.record import BadRecord, Record, parse_record, read_records
from halluspan.records.rows import data_files, named_fields

seeded = settings(
    derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck), database=None
)
ROWS = [
    {"id": "a", "question": "When?", "answer": ' In 1931, "they" say;\nor later.'},
    {"id": "b", "question": "Où?", "answer": "桥 | Café\u2028🌉"},
]
CLEAN = [Record(row["id"], row["answer"], row["question"]) for row in ROWS]


def jsonl(rows=ROWS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows=ROWS, header=None, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header or rows[0], *(row.values() for row in rows)])
    return out.getvalue()


def parquet(rows=ROWS):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out)
    return out.getvalue()


FORMS = {
    "lines.jsonl": jsonl(),
    "lines.json": jsonl(),
    "lines.NDJSON": jsonl(),
    "lines.txt": jsonl(),
    "bom.jsonl": "\ufeff" + jsonl(),
    "joined.jsonl": "\ufeff" + jsonl(ROWS[:1]) + "\ufeff" + jsonl(ROWS[1:]),
    "crlf.jsonl": jsonl().replace("\n", "\r\n"),
    "blank-rows.jsonl": "\n \n" + jsonl().replace("\n", "\n\n"),
    "no-last-newline.jsonl": jsonl().rstrip(),
    "letter-case.jsonl": jsonl([{f" {name.title()} ": value for name, value in row.items()} for row in ROWS]),
    "array.json": json.dumps(ROWS),
    "indented.json": "\ufeff" + json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
    "objects.json": "\n".join(json.dumps(row, indent=4) for row in ROWS),
    "typed.json": "\n".join(json.dumps(row).replace('", "', '",\n "') for row in ROWS),
    "commas.csv": table(),
    "lf.csv": table(lineterminator="\n"),
    "bom.csv": "\ufeff" + table(),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "semicolons.csv": table(delimiter=";"),
    "excel.csv": "sep=;\r\n" + table(delimiter=";"),
    "bars.csv": table(delimiter="|"),
    "tabs.tsv": table(delimiter="\t"),
    "tabs.txt": table(delimiter="\t"),
    "blank-rows.csv": "\r\n" + table().replace("\r\n", "\r\n,,\r\n\r\n"),
    "letter-case.csv": table(header=["ID", "Model Input", "MODEL-OUTPUT-TEXT"]),
    "stray-spaces.csv": table(header=[" id ", " question ", " answer "]),
    "padded.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title.csv": "Answers, checked in May\r\n\r\n" + table(),
    "one-word-title.csv": "Answer,,\r\nMay\r\n" + table(),
    "empty-columns.csv": table().replace("\r\n", ",,\r\n"),
    "joined.csv": "\ufeff" + table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
    "columns.parquet": parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(read, name):
    assert read(name, FORMS[name]) == CLEAN


@pytest.mark.parametrize("name", ["bom.jsonl", "indented.json", "title.csv"])
def test_standard_input(name):
    code = "from halluspan.records.record import *; print([(r.id, len(r.answer)) for r in read_records('-')])"
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=FORMS[name].encode(),
        capture_output=True,
        check=True,
        cwd=Path(__file__).parents[2],
    )
    assert done.stdout.decode().strip() == str([(record.id, len(record.answer)) for record in CLEAN])


@pytest.mark.parametrize("word", ["None", "null", "N/A", "NaN", "007", "1.50", "TRUE", "[1]", "=1+1"])
def test_cells_stay_text(read, word):
    content = table([dict.fromkeys(["id", "question", "answer", "context"], word)])
    assert read("in.csv", content) == [Record(word, word, word, (word,))]


@pytest.mark.parametrize(
    ("name", "content", "answers"),
    [
        ("in.csv", "answer\nYes\nAnswer\nNo\n", ["Yes", "Answer", "No"]),
        ("in.tsv", "answer\nYes, it is.\n", ["Yes, it is."]),
        (
            "in.csv",
            'answer\nYes\n"See:\n| Question | Answer |\n"\n',
            ["Yes", "See:\n| Question | Answer |\n"],
        ),
        ("in.csv", "id, answer\n1, Yes\n2,No\n", [" Yes", "No"]),
        ("in.csv", "id,answer\n1, Yes\n", [" Yes"]),
        ("in.csv", "id,answer\n1," + "x" * 200_000, ["x" * 200_000]),
        ("in.csv", "id,answer\n", []),
        ("in.json", "[]", []),
        ("in.jsonl", "", []),
    ],
    ids=range(9),
)
def test_answers_are_neither_lost_nor_changed(read, name, content, answers):
    assert [record.answer for record in read(name, content)] == answers


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("in.jsonl", b'{"answer": "cut', "not valid JSON"),
        ("in.jsonl", b"[1, 2]", "expected an object"),
        ("in.jsonl", b'{"answer": "caf\xe9"}', "not valid UTF-8"),
        ("in.jsonl", b'{"answer": "\\ud83d"}', "not valid UTF-8"),
        ("in.jsonl", b'{"answer": "x", "Answer": "y"}', "given twice"),
        ("in.jsonl", b'{"question": "Why?"}', "missing the answer"),
        ("in.jsonl", b"[" * 100_000, "not valid JSON"),
        ("in.json", b'{"answer": oops},', "not valid JSON"),
        ("in.json", b"7,", "expected an object"),
        ("in.csv", b"2,one,two", "3 cells under a header of 2"),
        ("in.csv", b'2,"never closed', "not closed"),
        ("in.csv", b"2,caf\xe9", "not valid UTF-8"),
        ("in.csv", b"2", "missing the answer"),
    ],
    ids=range(13),
)
def test_a_bad_row_gets_file_line_and_cause_and_the_rest_are_kept(read, name, bad, cause):
    around = {
        "in.jsonl": b'\n{"answer": "first"}\n%s\n{"answer": "last"}\n',
        "in.json": b'[\n{"answer": "first"},\n%s\n{"answer": "last"}\n]',
        "in.csv": b"id,answer\n1,first\n%s\n3,last\n",
    }
    first, middle, last = read(name, around[name] % bad)
    assert (first.answer, last.answer) == ("first", "last")
    assert middle.error.startswith(f"{name}:3: ") and cause in middle.error
    assert middle.to_dict().keys() == {"id", "error"}


@pytest.mark.parametrize("ending", [",\n", "", ',\n{"answer": "cu'])
def test_an_array_that_was_cut_off_says_so(read, ending):
    kept, error = read("in.json", '[\n{"answer": "first"}' + ending)
    assert kept.answer == "first" and isinstance(error, BadRecord)


def test_lines_are_counted_through_cells_of_several_lines(read):
    assert [record.where for record in read("in.csv", FORMS["title.csv"])] == ["in.csv:4", "in.csv:6"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", "id,reply\n1,x\n", "in.csv:1: no header with a column named model_output_text"),
        ("in.csv", "\nanswer,Answer\n", "in.csv:2: the column 'answer' is given twice"),
        ("in.csv", table().encode("utf-16"), "in.csv:1: not UTF-8"),
        ("in.parquet", "not Parquet at all", "in.parquet: not a readable Parquet file"),
    ],
    ids=range(4),
)
def test_an_unreadable_file_is_refused(read, name, content, message):
    with pytest.raises(HalluspanError, match=message):
        read(name, content)


@pytest.mark.parametrize("name", ["absent.jsonl", "absent.parquet", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    with pytest.raises(HalluspanError, match=tmp_path.name):
        list(read_records(tmp_path / name))


def test_a_folder_gives_its_data_files_in_order(tmp_path):
    with pytest.raises(HalluspanError, match="holds no"):
        data_files(tmp_path)
    for name in ("b.CSV", "a.jsonl", ".a.jsonl", "notes.md"):
        (tmp_path / name).touch()
    assert [file.name for file in data_files(tmp_path)] == ["a.jsonl", "b.CSV"]


def test_parquet_keeps_lists_and_nulls(read):
    rows = [
        {"id": None, "answer": "Hi", "contexts": ["a", "b"], "annotations": None},
        {
            "id": "x",
            "answer": "Ho",
            "contexts": None,
            "annotations": [{"annotator_id": "1", "labels": [[0, 1]]}],
        },
    ]
    assert read("in.parquet", parquet(rows)) == [
        Record("in.parquet:1", "Hi", "", ("a", "b")),
        Record("x", "Ho"),
    ]


def test_a_row_from_pandas_may_hold_arrays():
    row = {
        "id": np.int64(4),
        "answer": "Hi",
        "question": np.nan,
        "contexts": np.array(["a", "b"], object),
        "model_output_tokens": np.array(["H", "i"]),
        "model_output_logits": np.array([1, 2], np.float32),
    }
    record = parse_record(named_fields(row), 1)
    assert (record.id, record.question, record.evidence, record.generation.scores) == (
        4,
        "",
        ("a", "b"),
        (1, 2),
    )


def test_endless_nesting_is_an_error():
    row = {"answer": "Hi"}
    row["evidence"] = row
    with pytest.raises(HalluspanError, match="nested too deeply"):
        named_fields(row)


TEXTS = st.text(st.sampled_from(' ,;|\t"\r\n\\[{') | st.characters(codec="utf-8"), max_size=12)
WRITERS = {
    "in.jsonl": jsonl,
    "in.json": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
    "in.csv": table,
    "semicolons.csv": lambda rows: "\ufeffTitle\r\n" + table(rows, delimiter=";"),
    "in.tsv": lambda rows: table(rows, delimiter="\t"),
    "in.parquet": parquet,
}


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(pairs=st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_any_text_survives_any_form(read, name, pairs):
    rows = [{"id": f"r{n}", "question": asked, "answer": said} for n, (asked, said) in enumerate(pairs)]
    assert read(name, WRITERS[name](rows)) == [Record(r["id"], r["answer"], r["question"]) for r in rows]


@pytest.mark.parametrize("name", ["lines.jsonl", "indented.json", "title.csv"])
@seeded
@given(at=st.integers(0, 150), lost=st.integers(0, 20), noise=st.binary(max_size=4))
def test_damage_gives_records_or_a_message_with_the_file(read, name, at, lost, noise):
    whole = FORMS[name].encode()
    try:
        messages = [
            getattr(each, "error", name) for each in read(name, whole[:at] + noise + whole[at + lost :])
        ]
    except HalluspanError as error:
        messages = [str(error)]
    assert messages and all(message.startswith(name) for message in messages)

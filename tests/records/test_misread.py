"""Files that other programs write, which once gave wrong records and no message."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.records.python_literal import python_literal
from halluspan.records.rows import data_files

PASSAGES = ["It was built in 1902", "45 people worked there"]


@pytest.mark.parametrize("passages", [PASSAGES, [*PASSAGES, 'It\'s "long",\n[and] wide. ' * 9, "桥"]])
@pytest.mark.parametrize("kind", [object, str])
def test_an_array_that_pandas_wrote_keeps_its_passages_apart(read, passages, kind):
    frame = pd.DataFrame({"answer": ["Hi"], "contexts": [np.array(passages, kind)]})
    [record] = read("in.csv", frame.to_csv(index=False))
    assert record.evidence == tuple(passages)


def test_arrays_of_tokens_and_logits_are_read(read):
    columns = {"model_output_tokens": [np.array(["H", "i"])], "model_output_logits": [np.array([1, -2.5])]}
    [record] = read("in.csv", pd.DataFrame({"answer": ["Hi"], **columns}).to_csv(index=False))
    assert record.generation.scores == (1, -2.5)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[[0 3]\n [5 8]]", [[0, 3], [5, 8]]),
        ("[array([0, 3]) array(['a'], dtype='<U1')]", [[0, 3], ["a"]]),
        ("[{'a': 1, 'b': array(['x'], dtype=object)}\n {'a': 2}]", [{"a": 1, "b": ["x"]}, {"a": 2}]),
        ("['a' None nan -inf 1.e-03]", ["a", None, None, -np.inf, 0.001]),
        ("[np.str_('a'), np.float64(0.5)]", ["a", 0.5]),
    ],
)
def test_numpys_spellings(text, value):
    assert python_literal(text) == value


@given(st.lists(st.text() | st.integers() | st.dictionaries(st.text(), st.lists(st.text() | st.none()))))
def test_pythons_own_spelling_reads_as_before(value):
    assert python_literal(repr(value)) == value


@pytest.mark.parametrize("text", ["[see 'a' and 'b']", "['a' ... 'z']", "[1] 'A quote'", "['It's here']"])
def test_text_in_brackets_stays_text(read, text):
    [record] = read("in.tsv", f"answer\tcontext\nHi\t{text}\n")
    assert record.evidence == (text,)


@pytest.mark.parametrize("last", ['3\tIt is 5"\tc', '3\tThree\tIt is 5"'])
def test_stray_quotes_in_a_tsv_do_not_join_rows(read, last):
    first, *others = read("in.tsv", f'id\tanswer\tcontext\n1\t"One\ta\n2\tTwo\tb\n{last}\n')
    assert first.error.startswith("in.tsv:2: ") and "line 4" in first.error
    assert [record.id for record in others] == ["2", "3"]


@pytest.mark.parametrize("answer", ["One\n\nTwo", "def f():\n\treturn 1", "a\tb\nc\td"])
def test_a_quoted_cell_of_a_tsv_may_hold_lines_and_tabs(read, answer):
    content = io.StringIO()
    csv.writer(content, delimiter="\t").writerows([["id", "answer"], [1, answer]])
    assert [record.answer for record in read("in.tsv", content.getvalue())] == [answer]


def test_what_a_folder_skips_is_named(tmp_path, capsys):
    (tmp_path / "more").mkdir()
    for name in ("a.jsonl", "notes.odt", ".hidden", *(f"p{n:02}.png" for n in range(20))):
        (tmp_path / name).touch()
    assert data_files(tmp_path) == [tmp_path / "a.jsonl"]
    said = capsys.readouterr().err
    assert "skipped more, notes.odt, p00.png" in said and "2 more (.png)" in said and "hidden" not in said

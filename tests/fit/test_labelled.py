import pytest

from halluspan.errors import HalluspanError
from halluspan.fit.labelled import labelled_records
from halluspan.records.record import parse_record, read_records


def from_csv(tmp_path, *cells):
    path = tmp_path / "labels.csv"
    path.write_text("answer,Hallucinated,hard_labels\n" + "".join(f"It is red.,{each}\n" for each in cells))
    return labelled_records(read_records(path))


def test_labels_are_read_as_people_type_them(tmp_path):
    wrong, right = ["TRUE", "yes", " Y ", "1", "1.0"], ["False", "No", "n", "0", "0.0"]
    records = from_csv(tmp_path, *(f"{each}," for each in wrong + right))
    assert [record.fields["hallucinated"] for record in records] == [True] * 5 + [False] * 5


def test_spans_label_an_answer_and_a_row_without_a_label_is_named(tmp_path, capsys):
    records = from_csv(tmp_path, ',"[[6, 9]]"', ",[]", "no,", "yes,[]", ",")
    labels = [(record.fields["hallucinated"], record.fields.get("hard_labels")) for record in records]
    assert labels == [(True, [(6, 9)]), (False, []), (False, []), (True, None)]
    assert "labels.csv:6" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("maybe,", "true or false.*'maybe'"),
        ("0.5,", "true or false"),
        ('no,"[[6, 9]]"', "mark a span"),
        (',"[[6, 99]]"', "out of range"),
        (",", "no row has a label"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(tmp_path, cells, cause):
    with pytest.raises(HalluspanError, match=rf"labels\.csv:2: .*{cause}"):
        from_csv(tmp_path, cells)


def groups_of(pairs):
    rows = [
        {"answer": f"A{at}", "question": q, "evidence": e, "hallucinated": 0}
        for at, (q, e) in enumerate(pairs)
    ]
    return [record.fields["source"] for record in labelled_records(parse_record(row, 1) for row in rows)]


def test_answers_that_share_evidence_or_a_question_form_a_group_but_a_fixed_prompt_joins_none():
    groups = groups_of([("a", "x"), ("b", "x"), ("B ", "y"), *((f"q{n}", f"e{n}") for n in range(9))])
    assert len(set(groups[:3])) == 1
    assert len(set(groups)) == 10
    assert len(set(groups_of([("Summarise this.", f"e{n // 2}") for n in range(12)]))) == 6

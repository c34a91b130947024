import json
from collections import Counter
from dataclasses import replace

import pytest

from halluspan.errors import HalluspanError
from halluspan.records.record import Record
from halluspan.training.corpus import labelled_rows, rows_by_part
from halluspan.training.splits import Scheme, Splits, question_key

RECORDS = [Record(n, "An answer.", f"Question {n // 2}?", lang="ab"[n // 100]) for n in range(200)]


def test_each_question_is_held_out_exactly_once_with_all_its_answers():
    splits = Splits.make(RECORDS)
    outside = [Record(n, "An answer.", f"Another {n}?") for n in range(20)]
    parts = [splits.parts(RECORDS + outside, fold) for fold in splits.folds]
    assert all(of_record.count("held_out") == 1 for of_record in zip(*parts, strict=True))
    assert all(of_fold[:200:2] == of_fold[1:200:2] for of_fold in parts)


def test_the_papers_split_is_80_10_10():
    splits = Splits.make(RECORDS, Scheme.paper)
    assert list(splits.folds) == [0]
    assert Counter(splits.parts(RECORDS, 0)) == {"train": 160, "dev": 20, "held_out": 20}


def test_a_synthetic_row_and_a_respelt_question_share_the_fold():
    pair = Record("pair", "Other.", "Else?", fields={"source_question": "Question 3?"})
    assert question_key(pair) == question_key(Record(0, "x", " QUESTION 3 ")) == question_key(RECORDS[6])


def test_auto_labelled_rows_never_validate():
    labelled = [replace(record, fields={"hard_labels": [], "labelled_by": "a model"}) for record in RECORDS]
    assert not rows_by_part(labelled_rows(labelled, "extra"), Splits.make(RECORDS), 0)["dev"]
    with pytest.raises(HalluspanError, match="--extra"):
        labelled_rows(labelled, "val")


def test_version_1_still_opens(tmp_path):
    questions = ["c6ea4b5f4bc6c1d1", question_key(RECORDS[0])]
    stored = {
        "format": "halluspan-splits",
        "version": 1,
        "scheme": "folds",
        "count": 2,
        "questions": questions,
    }
    (tmp_path / "splits.json").write_text(json.dumps(stored))
    assert Splits.load(tmp_path / "splits.json").parts(RECORDS[:1], 1) == ["held_out"]
    assert questions[1] == "6183866a41c96e64"

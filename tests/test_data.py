"""The committed data: offsets that point where they should, and splits that stay apart."""

import json
from pathlib import Path

import pytest
import regex

from halluspan.records.labels import labels_of
from halluspan.records.record import passages_of, read_good_records
from halluspan.text.words import split_words
from halluspan.training.measured_sets import measured_set
from halluspan.training.workspace import Workspace

DATA = Path(__file__).parents[1] / "data"
CHANGES = {"number", "date", "name", "unit", "negation", "role", "other"}


def read_pairs(split):
    lines = (DATA / "pairs" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(params=["dev", "test"])
def pairs(request):
    return read_pairs(request.param)


@pytest.fixture
def sample(tmp_path):
    return Workspace(DATA / "sample", tmp_path)


def test_pairs_cover_many_languages_and_every_change(pairs):
    assert len({pair["id"] for pair in pairs}) == len(pairs) >= 100
    assert len({pair["lang"] for pair in pairs}) >= 10
    assert {pair["change"] for pair in pairs} == CHANGES
    assert all(pair["question"] and passages_of(pair["evidence"]) for pair in pairs)


def test_changed_ranges_are_whole_words_in_order(pairs):
    for pair in pairs:
        starts, ends = split_words(pair["wrong"]).T
        assert len(pair["changed"]) == (2 if pair["change"] == "role" else 1), pair["id"]
        previous_end = 0
        for start, end in pair["changed"]:
            assert previous_end <= start < end <= len(pair["wrong"]), pair["id"]
            assert start in starts and end in ends, pair["id"]
            previous_end = end


def test_right_and_wrong_differ_only_at_the_changed_ranges(pairs):
    for pair in pairs:
        edges = [0, *(edge for span in pair["changed"] for edge in span), None]
        # Stripped, because an added word brings its own space.
        kept = [pair["wrong"][start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
        assert pair["right"] != pair["wrong"], pair["id"]
        assert regex.fullmatch(".{1,30}".join(map(regex.escape, kept)), pair["right"]), pair["id"]


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_wrong_sum_differs_from_the_right_one_only_in_its_number(sample, split):
    records = measured_set(sample, "sums", split)
    assert len(records) == 440
    for right, wrong in zip(records[::2], records[1::2], strict=True):
        [(start, end)] = wrong.fields["hard_labels"]
        assert right.answer != wrong.answer and any(map(str.isdigit, wrong.answer[start:end])), wrong.id
        assert right.answer.startswith(wrong.answer[:start]) and right.answer.endswith(wrong.answer[end:])


@pytest.mark.parametrize("field", ["id", "question", "evidence", "right"])
def test_dev_and_test_pairs_share_nothing(field):
    dev, test = ({str(pair[field]) for pair in read_pairs(split)} for split in ("dev", "test"))
    assert not dev & test


@pytest.mark.parametrize("split", ["val", "test"])
def test_labelled_sample_has_evidence_and_both_right_and_wrong_answers(sample, split):
    records = sample.records(split)
    labels = [labels_of(record) for record in records]
    assert all(record.evidence for record in records)
    assert all((each.hard == (each.soft > 0.5)).all() for each in labels)
    assert {each.hard.any() for each in labels} == {True, False}


def test_train_sample_has_no_labels_or_ids(sample):
    records = sample.records("train")
    assert records
    assert all(labels_of(record) is None and "id" not in record.fields for record in records)


@pytest.mark.parametrize("split", ["val", "test", "train"])
def test_sample_tokens_cover_their_answers(sample, split):
    for record in sample.records(split):
        assert (record.generation.align(record.answer).first >= 0).all(), record.where


def test_sample_splits_share_no_question(sample):
    questions = [{record.question for record in sample.records(split)} for split in ("val", "test", "train")]
    assert len(set().union(*questions)) == sum(map(len, questions))


def test_demo_records_have_a_question_and_evidence():
    records = list(read_good_records(DATA / "sample" / "demo.jsonl"))
    assert len(records) == 5
    assert all(record.question and record.evidence for record in records)

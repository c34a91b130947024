"""Made-up rows in each set's published layout."""

import json

import numpy as np
import pytest

from halluspan.errors import HalluspanError
from halluspan.records.labels import labels_of
from halluspan.text.spans import runs
from halluspan.training.mix import is_wrong, wrong_characters
from halluspan.training.real_answers import real_answers

RIGHT, WRONG = "It opened in 1931.", "It opened in 1958."
SPAN = {"start": 13, "text": "1958", "type": 0}


@pytest.fixture
def put(tmp_path):
    def put(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(map(json.dumps, content if path.suffix == ".jsonl" else [content])))

    return put


def marked(record):
    return [record.answer[start:end] for start, end in runs(labels_of(record).hard)]


def test_ragtruth_keeps_passages_apart_and_deals_its_test_split_by_source(put, tmp_path):
    given = {"question": "When?", "passages": f"passage 1:{RIGHT}\n\npassage 2:It is long.\n\n"}
    sources = [{"source_id": str(n), "task_type": "QA", "source_info": given} for n in range(30)]
    label = {"start": 13, "end": 17, "label_type": "Evident Conflict"}
    shared = {"split": "test", "model": "m", "response": WRONG, "labels": [label]}
    put("ragtruth/source_info.jsonl", sources)
    put("ragtruth/response.jsonl", [shared | {"id": n, "source_id": str(n // 2)} for n in range(60)])
    dev, test = (real_answers(tmp_path, "ragtruth", split) for split in ("dev", "test"))
    assert dev
    assert test
    assert not {each.fields["source"] for each in dev} & {each.fields["source"] for each in test}
    assert not real_answers(tmp_path, "ragtruth")
    assert (dev[0].evidence, marked(dev[0])) == ((RIGHT, "It is long."), ["1958"])
    assert dev[0].fields["contradicted"] == [(13, 17)]


def test_d2t_has_the_votes_as_soft_labels(put, tmp_path):
    for domain in ("football", "gsmarena", "openweather"):
        inputs = [{"opened": 1931}]
        put(f"d2t/inputs/d2t-eval/d2t-{domain}/test.json", inputs if domain[0] != "o" else {"forecasts": []})
    key = {"dataset": "d2t-football", "example_idx": 0, "split": "test"}
    put("d2t/outputs/a.jsonl", [key | {"setup_id": "m3.5", "output": WRONG}])
    votes = [key | {"setup_id": "m3-5", "annotations": [SPAN] * (voter > 0)} for voter in range(4)]
    put("d2t/annotations/model/a/annotations.jsonl", votes)
    [record] = real_answers(tmp_path, "d2t")
    assert (marked(record), labels_of(record).soft.max()) == (["1958"], 0.75)


def test_quintd_reads_the_data_in_the_prompt_and_drops_spans_that_do_not_slice(put, tmp_path):
    generated = {"in": "Describe:\n```\n{'opened': 1931}\n```", "out": WRONG}
    put("quintd/data/quintd-1/outputs/test/wikidata/default/m.json", {"generated": [generated]})
    row = {"dataset": "wikidata", "model": "m", "table_idx": 0, "annotations": [SPAN, SPAN | {"start": 2}]}
    put("quintd/data/quintd-1/annotations/gpt-4/a.jsonl", [row])
    [record] = real_answers(tmp_path, "quintd")
    assert (record.fields["evidence"], marked(record)) == ({"opened": 1931}, ["1958"])


def test_bump_gives_both_summaries_and_leaves_out_ragtruths_test_articles(put, tmp_path):
    row = {"id": 0, "article": RIGHT, "reference_summary": RIGHT, "edited_summary": WRONG}
    put("bump/data/task1_dataset.json", [row | {"article_id": 1}, row | {"article_id": 141}])
    assert list(map(marked, real_answers(tmp_path, "bump"))) == [[], ["1958"]]


def test_summedits_says_only_where_the_error_is_not(put, tmp_path):
    row = {"id": 0, "doc": RIGHT, "summary": WRONG, "original_summary": RIGHT, "label": 0}
    put("summedits/data/summedits/news.json", [row])
    [record] = real_answers(tmp_path, "summedits")
    assert runs(np.isnan(wrong_characters(record))) == [(13, 17)]


def test_wice_marks_its_tokens(put, tmp_path):
    tokens = {"claim_tokens": ["It", "opened", "in", "1958"], "non_supported_spans": [False] * 3 + [True]}
    row = tokens | {"claim": WRONG, "evidence": [RIGHT], "meta": {"id": "a-1"}}
    put("wice/data/non_supported_tokens/train.jsonl", [row])
    assert list(map(marked, real_answers(tmp_path, "wice"))) == [["1958"]]


def test_citechecks_label_0_is_unsupported(put, tmp_path):
    row = {"idx": 0, "query": "何时？", "quote": "[1] 甲。 [2] 乙。", "statement": "丙。"}
    put("citecheck/dataset/dev.jsonl", [row | {"label": 1}])
    put("citecheck/dataset/test.jsonl", [row | {"label": 0}])
    [dev], [test] = (real_answers(tmp_path, "citecheck", split) for split in ("dev", "test"))
    assert (is_wrong(dev), is_wrong(test), test.evidence) == (False, True, ("甲。", "乙。"))


def test_another_layout_gets_a_message(put, tmp_path):
    put("bump/data/task1_dataset.json", [{"text": RIGHT}])
    with pytest.raises(HalluspanError, match="not laid out as published"):
        real_answers(tmp_path, "bump")

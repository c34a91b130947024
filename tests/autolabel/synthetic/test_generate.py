import json
import os
import subprocess
import sys
from itertools import pairwise

from autolabel.synthetic.generate import generate
from autolabel.synthetic.sources import read_sources


def pairs_of(rows):
    return [(right, wrong) for right, wrong in pairwise(rows) if wrong["hard_labels"]]


def test_a_pair_differs_only_in_its_answer(rows, sample_sources):
    assert len(pairs_of(rows)) == 500
    assert len({row["id"] for row in rows}) == len(rows)
    for right, wrong in pairs_of(rows):
        assert (right["hard_labels"], right["change"]) == ([], "none")
        assert right["answer"] != wrong["answer"]
        assert all(right[key] == wrong[key] for key in ("pair", "question", "evidence", "source_question"))
        assert right["source_question"] in {source.question for source in sample_sources}


def test_labels_cover_the_change_and_nothing_around_it(rows):
    for right, wrong in pairs_of(rows):
        text, labels = wrong["answer"], wrong["hard_labels"]
        assert all(text[start:end] == text[start:end].strip() != "" for start, end in labels)
        assert not {"\x02", "\x03"} & set(text + right["answer"])
        if wrong["change"] != "added":
            assert right["answer"].startswith(text[: labels[0][0]].rstrip()), (right["answer"], text)
            assert right["answer"].endswith(text[labels[-1][1] :].lstrip()), (right["answer"], text)


def test_every_change_is_made_and_copies_are_few(rows):
    changes = {"none", "number", "date", "name", "unit", "negation", "role", "antonym", "added"}
    assert {row["change"] for row in rows} == changes
    assert sum(row["support"] == "verbatim" for row in rows) <= 0.15 * len(rows)
    assert any(row["support"] == "refusal" for row in rows)


def test_only_the_pages_of_val_questions_are_used(bridge):
    rows = generate(read_sources(bridge), 60, seed=0)
    assert any(row["support"] == "paraphrase" for row in rows)
    assert "Heldout" not in json.dumps(rows)


def test_the_command_gives_the_same_file_for_the_same_seed(bridge, pytestconfig):
    def written(seed, hash_seed):
        options = ["--data", bridge.data, "--runs", bridge.runs, "--pairs", "40", "--seed", seed]
        subprocess.run(
            [sys.executable, "-m", "autolabel.synthetic", *options],
            cwd=pytestconfig.rootpath,
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            check=True,
        )
        return (bridge.runs / "synthetic.jsonl").read_bytes()

    assert written("1", "1") == written("1", "2") != written("2", "1")


def test_rows_keep_every_field_of_the_stored_first_version(rows, request):
    stored = json.loads(request.path.with_name("version-1.jsonl").read_text(encoding="utf-8").splitlines()[0])
    assert {key: type(rows[0][key]) for key in stored} == {key: type(value) for key, value in stored.items()}
    assert stored["format"] == rows[0]["format"]

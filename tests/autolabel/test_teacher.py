import json
import shutil
from itertools import islice

import pytest

from autolabel import teacher
from halluspan import Detector
from halluspan.model.folder import model_folder
from halluspan.storage import write_jsonl

ROWS = [
    {"id": n, "question": "When was it built?", "answer": f"Omar built it in {1500 + n}."} for n in range(6)
]


@pytest.fixture
def teach(command, tmp_path):
    def teach_with(model, rows=ROWS):
        write_jsonl(tmp_path / "in.jsonl", rows)
        result = command(tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", "--teacher", model)
        result.rows = [json.loads(line) for line in (tmp_path / "out.jsonl").open()]
        return result

    return teach_with


def test_the_labels_are_the_detectors_at_the_contest_point(teach):
    result = teach("fast", [*ROWS, {"answer": "long " * 30_000}])
    *labelled, too_long = result.rows
    detected = Detector.load("fast", mode="contest").detect_many(ROWS)
    for given, row, expected in zip(ROWS, labelled, (each.to_dict() for each in detected), strict=True):
        assert given.items() <= row.items() and row["labelled_by"] == ["teacher:fast"]
        assert (row["hard_labels"], row["soft_labels"]) == (expected["hard_labels"], expected["soft_labels"])
    assert result.code == 1 and "over the limit" in too_long["error"] and "hard_labels" not in too_long


def test_an_interrupted_run_goes_on_and_a_changed_model_starts_afresh(teach, tmp_path, monkeypatch):
    def stop_after_four(results, *_):
        yield from islice(results, 4)
        raise OSError("the power went")

    model = shutil.copytree(model_folder("fast"), tmp_path / "mine")
    with monkeypatch.context() as patch, pytest.raises(FileNotFoundError):
        patch.setattr(teacher, "progress", stop_after_four)
        teach(model)
    resumed = teach(model)
    assert "2 are not in the cache" in resumed.err
    with (model / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    afresh = teach(model)
    assert "6 are not in the cache" in afresh.err and afresh.rows == resumed.rows


def test_with_no_file_the_train_split_is_labelled_for_free(llm, command, tmp_path, monkeypatch):
    # `fast` stands in for `full`, whose backbone is a download.
    monkeypatch.setattr(
        "halluspan.model.folder._SHIPPED_FOLDER",
        shutil.copytree(model_folder("fast"), tmp_path / "full").parent,
    )
    write_jsonl(tmp_path / "data/downloads/mushroom/train/rows.jsonl", ROWS)
    (tmp_path / "data/downloads/mushroom/val").mkdir()
    monkeypatch.chdir(tmp_path)
    result = command()
    assert result.code == 0 and "--teacher full" in result.err and not llm.bodies
    rows = [json.loads(line) for line in (tmp_path / "data/runs/downloads/labelled/train.jsonl").open()]
    assert [row["labelled_by"] for row in rows] == [["teacher:full"]] * len(ROWS)

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from eval import iou
from halluspan.errors import HalluspanError
from halluspan.storage import write_jsonl

REFERENCE = [
    {"id": "en-1", "lang": "EN", "model_output_text": "abcd", "hard_labels": [[0, 2]]},
    {"id": "en-2", "lang": "EN", "model_output_text": "abc", "hard_labels": [], "soft_labels": []},
    {"id": 3, "lang": "zh", "model_output_text": "桥🌉开", "hard_labels": [[2, 3]]},
]
# Item by item: IoU 1/3, 1, 1/2 and Cor 0, 1, 1/2.
PREDICTED = [
    {"id": "en-1", "hard_labels": [[1, 3]], "score": 0.9},
    {"id": "en-2", "hard_labels": []},
    {"id": 3, "soft_labels": [{"start": 1, "end": 3, "prob": 0.8}]},
]
OFFICIAL = "IoU: 0.61111111\nCor: 0.50000000\n"
REF, PRED = Path("ref.jsonl"), Path("pred.jsonl")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(REF, REFERENCE)
    write_jsonl(PRED, PREDICTED)


def score(ref=REF, pred=PRED, against=None):
    return iou.score(ref, pred, against, resamples=50)


def script(*arguments):
    command = [sys.executable, "-X", "importtime", iou.__file__, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_script_runs_from_any_folder_without_torch():
    done = script(REF, PRED, "scores.txt")
    assert done.returncode == 0 and Path("scores.txt").read_text() == OFFICIAL
    assert OFFICIAL in done.stdout
    assert re.search(r"en +2 +0\.6667 +\[0\.333, 1\.000\] +0\.5000", done.stdout)
    assert re.search(r"\| +numpy\n", done.stderr) and not re.search(r"\| +torch\b", done.stderr)


def test_a_refused_submission_writes_no_scores():
    write_jsonl(PRED, PREDICTED[1:])
    done = script(REF, PRED, "scores.txt")
    assert done.returncode == 1 and not Path("scores.txt").exists()
    assert "error: pred.jsonl: missing id en-1" in done.stderr and "Traceback" not in done.stderr


def test_folders_give_the_mean_over_languages():
    write_jsonl(Path("ref/en.jsonl"), REFERENCE[:2])
    write_jsonl(Path("ref/zh.jsonl"), REFERENCE[2:])
    write_jsonl(Path("pred/a.jsonl"), PREDICTED[:1])
    write_jsonl(Path("pred/b.jsonl"), PREDICTED[1:])
    report = score(Path("ref"), Path("pred"))
    assert report == score(Path("ref"), PRED)
    assert {lang: each["iou"] for lang, each in report["languages"].items()} == {"en": 2 / 3, "zh": 0.5}
    assert report["iou"] == pytest.approx(7 / 12) and "mean:languages" in report["signature"]


def test_row_order_and_file_form_change_nothing():
    expected = score()
    write_jsonl(REF, REFERENCE[::-1])
    Path("pred.csv").write_text(
        "\ufeffRun 4\nID;Hard Labels;Soft Labels\n"
        "3;;[{'start': 1, 'end': 3, 'prob': 0.8}]\n\nen-2;[];\nen-1;[[1, 3]];\n",
        encoding="utf-8",
    )
    assert score(pred=Path("pred.csv")) == expected


def test_the_signature_tells_references_apart():
    before = score()["signature"]
    assert re.fullmatch(r"ref:\w{8}\|items:3\|langs:2\|mean:items\|bs:50\|seed:0\|version:1", before)
    assert score(pred=REF)["signature"] == before
    write_jsonl(REF, [{**REFERENCE[0], "hard_labels": [[0, 1]]}, *REFERENCE[1:]])
    assert score()["signature"] != before


def test_a_comparison_is_paired(capsys):
    assert score(against=PRED)["difference"]["iou_interval"] == [0, 0]
    iou.main(REF, PRED, against=REF, as_json=True, resamples=50)
    report = json.loads(capsys.readouterr().out)
    assert report["against"]["iou"] == 1 and report["difference"]["iou"] == pytest.approx(-7 / 18)
    iou.main(REF, PRED, against=REF, resamples=50)
    assert re.search(r"minus the other.*mean over items +3 +-0\.3889", capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "pred.jsonl: missing id en-1"),
        ([PREDICTED[0], {"id": "fr-9", "hard_labels": []}], "pred.jsonl:4: id fr-9 is extra"),
        ([PREDICTED[0]] * 2, "pred.jsonl:4: id en-1 is repeated; it is also at pred.jsonl:3"),
        ([{"id": "en-1", "error": "too long"}], "pred.jsonl:3: id en-1 is an error row: too long"),
        ([{"id": "en-1", "hard_labels": [[2, 5]]}], "pred.jsonl:3: id en-1: the span [2, 5] is out of range"),
        (
            [{"id": "en-1", "soft_labels": [{"start": 0, "end": 1}]}],
            "pred.jsonl:3: id en-1: soft_labels[0][prob]",
        ),
        ([{"id": "en-1"}], "pred.jsonl:3: id en-1 has neither"),
        ([{"hard_labels": []}], "pred.jsonl:3: the row has no id"),
        ([["en-1"]], "pred.jsonl:3: expected an object"),
        ([{"id": f"x{n}"} for n in range(13)], "and 3 more\npred.jsonl: missing id en-1"),
    ],
)
def test_a_mismatch_is_named(rows, message):
    write_jsonl(PRED, PREDICTED[1:] + rows)
    with pytest.raises(HalluspanError, match=re.escape(message)):
        score()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "ref.jsonl: the reference has no rows"),
        (REFERENCE[:1] * 2, "ref.jsonl:2: id en-1 is repeated"),
        ([{"id": 1, "answer": "x"}], "REF must be a labelled file"),
        (PREDICTED, "ref.jsonl:1: missing the answer"),
    ],
)
def test_a_bad_reference_is_named(rows, message):
    write_jsonl(REF, rows)
    with pytest.raises(HalluspanError, match=message):
        score()


def test_scores_replace_earlier_scores_but_never_a_submission():
    for _ in range(2):
        iou.main(REF, PRED, Path("scores.json"), resamples=1)
    assert Path("scores.json").read_text() == OFFICIAL
    with pytest.raises(HalluspanError, match="would overwrite"):
        iou.main(REF, REF, PRED)

import json
import re
import shutil
from dataclasses import replace
from html import escape
from pathlib import Path

import pytest

from eval import iou, report
from eval.report_scores import read_leaderboard
from halluspan import Detector, HalluspanError, errors
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.storage import write_jsonl
from halluspan.training.workspace import Workspace

SAMPLE = Path(__file__).parents[2] / "data/sample"
MARKUP = {
    "id": "<u>markup</u>",
    "lang": "en",
    "question": "<b>Hi</b>",
    "answer": "=1+1 <i>opened</i> in 1958 & </div>",
    "evidence": "<script>It opened in 1931.</script>",
    "hard_labels": [],
}


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.S)[1]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    workspace = Workspace(shutil.copytree(SAMPLE, folder / "mine"), folder / "runs")
    write_jsonl(workspace.data / "mushroom/test/more.jsonl", [MARKUP, MARKUP | {"id": "empty", "answer": ""}])
    lines = [
        f"{metric},{lang},{team},{score},{score}"
        for metric in ("iou", "cor")
        for lang in {record.lang for record in workspace.records("test")}
        for team, score in (("<Top>", 0.999), ("Last", -1), *[("English only", 1)] * (lang == "en"))
    ]
    (workspace.data / "mushroom/leaderboard.csv").write_text("\n".join(["ranking,lang,team,iou,cor", *lines]))
    epochs = [[{"loss": 1 / n, "dev_loss": 2 / n, "f1": n / 9} for n in range(1, stop)] for stop in (3, 5)]
    model = Model.load(model_folder("fast"))
    judge = replace(model.judges[Role.annotator], training={"encoder": {"epochs": epochs}})
    replace(model, judges={**model.judges, Role.annotator: judge}).save(workspace.runs / "model")
    return workspace


@pytest.fixture(scope="module")
def page(workspace):
    report.main(data=workspace.data, runs=workspace.runs)
    return (workspace.runs / "report.html").read_text(encoding="utf-8")


def test_every_chart_is_in_the_one_file(page):
    for name, words in {
        "scores": "contest entries",
        "logits": "--rank:",
        "epochs": "fold 2",
        "curves": "average precision",
        "importance": "question.",
        "calibration": "calibration error",
    }.items():
        assert "<svg" in section(page, name) and words in section(page, name)
    assert {link[0] for link in re.findall(r'(?:src="|href="|url\()(?!data:)([^")]+)', page)} == {"#"}


def test_the_scores_are_the_scorers(page, workspace, tmp_path):
    results = Detector.load("fast", mode="contest").detect_many(workspace.records("test"))
    write_jsonl(tmp_path / "pred.jsonl", (result.to_dict() for result in results))
    expected = iou.score(workspace.data / "mushroom/test", tmp_path / "pred.jsonl", resamples=1)
    means = [re.findall("<td>(.*?)</td>", row) for row in re.findall(r"<td>mean</td>(.*?)</tr>", page, re.S)]
    assert [cells[1] for cells in means] == [f"{expected[name]:.3f}" for name in ("iou", "cor")]
    assert means[0][3:] == ["2 of 3", "0.999 &lt;Top&gt;"]


def test_the_worst_errors_come_first_and_markup_stays_text(page):
    worst = section(page, "errors")
    scores = re.findall(r"IoU (\d\.\d\d)<", worst)
    assert len(scores) > 1 and scores == sorted(scores)
    assert not re.search("<(b|i|u|script)>", page)
    for name in ("id", "question", "answer", "evidence"):
        assert escape(MARKUP[name]) in re.sub("<[^>]*>", "", worst)


def test_it_says_what_it_cannot_show(tmp_path):
    (tmp_path / "mushroom/val").mkdir(parents=True)
    (tmp_path / "mushroom/val/one.jsonl").write_text(json.dumps(MARKUP))
    report.main("fast", "val", tmp_path / "out.html", tmp_path, tmp_path / "runs")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    for words in ("No leaderboard", "no logits", "no epochs", "both right and wrong", "flatter"):
        assert words in page


def test_mistakes_are_explained(workspace, tmp_path, monkeypatch):
    with pytest.raises(HalluspanError, match="no labels"):
        report.main(split="train", data=workspace.data, runs=workspace.runs)
    (tmp_path / "board.csv").write_text("ranking,lang,team,iou,cor\niou,en,A,high,0")
    with pytest.raises(HalluspanError, match=r"board\.csv:2"):
        read_leaderboard(tmp_path / "board.csv")
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(HalluspanError, match=re.escape("pip install '.[train]'")):
        report.main()

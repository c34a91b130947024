import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from eval.summaries import main as evaluate
from halluspan.cli.summaries import app
from halluspan.errors import HalluspanError

STORED = Path(__file__).parent / "stored_v1"
WITHOUT_EXTRAS = """
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *a: None if name in ("torch", "sklearn") else find(name, *a)
from halluspan.cli.summaries import app
from halluspan.console import run
run(app)
"""


def base_install(*arguments):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_grounded_trains_and_predicts_without_the_extras(rows, write, tmp_path):
    trained = base_install("train", write(rows("train")), "--detector", "fast", "-o", tmp_path / "model")
    assert trained.returncode == 0, trained.stderr
    assert "macro F1" in trained.stdout
    source = write([*rows("test"), {"article": "No summary."}])
    predicted = base_install("predict", tmp_path / "model", source, "-o", tmp_path / "out.jsonl")
    *good, bad = map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines())
    assert [row["label"] for row in good] == [row["incorrectness_type"] for row in rows("test")]
    assert list(good[0]) == ["id", "label", "probabilities", "lang", "spans", "warnings"]
    assert bad == {
        "id": "rows.jsonl:9",
        "error": f"{source}:9: missing the column incorrect_summary or summary",
    }
    assert predicted.returncode == 1
    assert "1 of 9 rows could not be classified" in predicted.stderr


def test_a_network_without_torch_names_the_extra(rows, write):
    result = base_install("predict", STORED / "bigru", write(rows("test")))
    assert result.returncode == 1
    assert "pip install '.[torch]'" in result.stderr


def test_an_unknown_class_is_one_line_with_file_and_line(rows, write, tmp_path):
    source = write([rows("train")[0], rows("train")[1] | {"incorrectness_type": "satire"}])
    result = base_install("train", source, "-o", tmp_path / "model")
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {source}:2: unknown class 'satire'")


def test_predict_writes_to_standard_output_and_never_over_its_input(rows, write):
    source = write(rows("test"))
    arguments = ["predict", str(STORED / "bigru"), str(source), "--lang", "ta"]
    lines = CliRunner().invoke(app, arguments).stdout.splitlines()
    assert [json.loads(line)["lang"] for line in lines] == ["ta"] * 8
    assert "is the input" in str(CliRunner().invoke(app, [*arguments, "-o", str(source)]).exception)


@pytest.mark.usefixtures("small")
def test_the_benchmark_reports_test_and_skips_finished_work(rows, write, tmp_path, capsys):
    options = {"arch": ["grounded", "bigru"], "detector": "fast", "data": tmp_path, "runs": tmp_path / "runs"}
    (tmp_path / "mushroom").mkdir()
    with pytest.raises(HalluspanError, match="make data"):
        evaluate(**options)
    (tmp_path / "fakesumm").mkdir()
    for split in ("train", "dev", "test"):
        write(rows(split)).rename(tmp_path / "fakesumm" / f"{split}.jsonl")
    evaluate(epochs=1, **options)
    figures = json.loads((tmp_path / "runs/summaries/grounded.json").read_text())
    assert (figures["test"]["all"]["rows"], figures["test"]["all"]["f1"]) == (8, 1)
    capsys.readouterr()
    evaluate(epochs=2, **options)
    notes = capsys.readouterr().err
    assert "grounded: already measured" in notes
    assert "epoch 2" in notes

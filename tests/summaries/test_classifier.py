import json
import shutil
from pathlib import Path

import pytest

from halluspan.errors import HalluspanError
from halluspan.summaries import SummaryClassifier
from halluspan.summaries.examples import LABELS, read_labelled
from halluspan.summaries.recipes import ARCHITECTURES
from halluspan.summaries.training import hold_out

STORED = Path(__file__).parent / "stored_v1"
DRAVIDIAN = ("ta", "te", "ml", "kn")


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_small_models_learn_in_four_dravidian_languages(arch, rows, write, tmp_path, capsys):
    train, dev, test = (rows(split, DRAVIDIAN) for split in ("train", "dev", "test"))
    options = {"detector": "fast"} if arch == "grounded" else {"epochs": 15}
    classifier = SummaryClassifier.train(write(train), tmp_path / "m", dev=write(dev), arch=arch, **options)
    results = list(zip(classifier.predict_many(test), test, strict=True))
    printed = capsys.readouterr().out
    for lang in DRAVIDIAN:
        right = [result.label == row["incorrectness_type"] for result, row in results if result.lang == lang]
        assert len(right) == 8
        assert sum(right) >= 7
        assert f"Confusion matrix: {lang}" in printed
    assert all(name in printed for name in ("macro precision", "macro recall", "macro F1", "accuracy"))
    files = {"manifest.json", "vocabulary.json", "weights.safetensors"}
    carried = {"detector"} if arch == "grounded" else set()
    assert {path.name for path in tmp_path.iterdir()} == {"m"}
    assert {path.name for path in (tmp_path / "m").iterdir()} == files | carried


@pytest.mark.parametrize("arch", ["bilstm", "hybrid", "bigru"])
def test_a_version_1_network_keeps_its_predictions(arch):
    stored = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
    results = SummaryClassifier.load(STORED / arch).predict_many(stored["rows"])
    assert [r.probabilities for r in results] == [pytest.approx(each, abs=1e-5) for each in stored[arch]]


def test_bad_rows_keep_their_place_among_good_ones(rows):
    good = rows("dev")[0]
    results = list(SummaryClassifier.load(STORED / "bigru").predict_many([{"id": "x"}, *[good] * 20, "text"]))
    assert results[0].to_dict() == {"id": "x", "error": "row 1: missing the column article"}
    assert [result.id for result in results[1:]] == list(range(2, 23))
    assert list(results[20].probabilities) == list(LABELS)
    assert "expected an object" in results[21].error


def test_cut_text_is_reported():
    result = SummaryClassifier.load(STORED / "hybrid").predict("word " * 100, "Two words")
    assert result.warnings == ["read 28 of the article's 100 tokens"]


@pytest.mark.parametrize("name", ["weights.safetensors", "vocabulary.json", "manifest.json"])
def test_a_damaged_model_is_named(name, tmp_path):
    folder = shutil.copytree(STORED / "bigru", tmp_path / "broken")
    (folder / name).write_text("[]")
    with pytest.raises(HalluspanError, match="broken"):
        SummaryClassifier.load(folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arch": "cnn"}, "unknown arch 'cnn'"),
        ({"epochs": 3}, "--epochs does not apply to --arch grounded"),
        ({"arch": "bigru", "detector": "fast"}, "--detector does not apply"),
        ({"arch": "bigru", "epochs": 0}, "at least 1"),
        ({"arch": "bigru", "max_tokens": 0}, "--max-tokens must be"),
        ({"seed": -1}, "--seed must be"),
        ({"detector": "no-such-detector"}, "no-such-detector"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(options, message, rows, write, tmp_path):
    with pytest.raises(HalluspanError, match=message):
        SummaryClassifier.train(write(rows("train")), tmp_path / "m", **options)
    assert not list(tmp_path.iterdir())


def test_training_needs_every_class(rows, write, tmp_path):
    with pytest.raises(HalluspanError, match="no row of misrepresentation"):
        SummaryClassifier.train(write(rows("train")[:3]), tmp_path / "m", dev=write(rows("dev")))


def test_a_users_folder_is_never_replaced(rows, write):
    train = write(rows("train"))
    with pytest.raises(HalluspanError, match="choose another"):
        SummaryClassifier.train(train, train.parent)
    assert train.exists()


def test_held_out_rows_cover_each_class_and_share_no_article(rows, write):
    examples = read_labelled(write(rows("train", DRAVIDIAN)))
    train, dev = hold_out(examples, 0)
    assert (len(train), len(dev)) == (68, 12)
    assert {each.label for each in dev} == set(LABELS)
    assert not {each.article for each in train} & {each.article for each in dev}

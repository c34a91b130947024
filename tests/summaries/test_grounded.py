import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from halluspan import Detector
from halluspan.model.folder import model_folder
from halluspan.storage import read_manifest
from halluspan.summaries import SummaryClassifier
from halluspan.summaries.comparison import Comparison
from halluspan.summaries.examples import parse_example, read_labelled
from halluspan.summaries.folder import KIND, VERSION
from halluspan.summaries.grounded import GroundedModel
from halluspan.summaries.grounded_fit import fit_grounded, fit_weights
from halluspan.summaries.marks import Marks, MarkSource, detector_as_trained, detector_digest
from halluspan.summaries.measures import text_measures

STORED = Path(__file__).parent / "stored_v1"
ARTICLE = (
    "Coach Rao praised the young team.The club sold 1,200 season tickets. Mayor Iyer opened the new park."
)
RELEASED = [
    ("fast", "43fdb631da9081ea97804330cf82eea5174db82635660c5e04641519cd0919b6"),
    ("full", "c3345102c7c15de3d06a43d6ba8753c538cbd7f74239517d8d069a7485da01f3"),
    ("full", "4522f3e8e2764116e905660739a3458cfc1026bfb534573b958f9cb91e798ea4"),
]
TEXT = st.text("aB 1.,\nக்ி\u200d中😀", min_size=1, max_size=40).filter(str.strip)


@pytest.fixture(scope="module")
def splits(rows, write):
    return [read_labelled(write(rows(split))) for split in ("train", "dev")]


@pytest.fixture(scope="module")
def folder(rows, write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    SummaryClassifier.train(write(rows("train")), folder, detector="fast")
    return folder


@pytest.fixture(scope="module")
def classifier(folder):
    return SummaryClassifier.load(folder)


@pytest.fixture
def other_detector(tmp_path):
    copy = shutil.copytree(model_folder("fast"), tmp_path / "detector")
    with (copy / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    return str(copy)


@pytest.mark.parametrize(
    ("summary", "group", "name"),
    [
        ("The club sold 9,000 season tickets.", "number_swaps", "replaced"),
        ("Coach Menon praised the young team.", "names", "new"),
        ("Coach Iyer praised the young team.", "name_swaps", "swapped"),
        ("The club never sold season tickets.", "negation", "added"),
        ("The club sold season tickets, said Menon.", "attribution", "new_names"),
    ],
)
def test_each_kind_of_change_moves_its_measure(summary, group, name):
    faithful = "Coach Rao praised the young team. The club sold 1200 season tickets."
    assert text_measures(Comparison(ARTICLE, faithful))[group][name] == 0
    assert text_measures(Comparison(ARTICLE, summary))[group][name] > 0


def test_the_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    table, truth, scales = random.normal(size=(60, 3)), random.integers(4, size=60), np.array([1, 0.5, 2])
    weights = fit_weights(sparse.csr_array(table), truth, scales, penalty=0.5)
    reference = LogisticRegression(C=2, class_weight="balanced", tol=1e-8).fit(table * scales, truth)
    np.testing.assert_allclose(weights[:-1], (reference.coef_ * scales).T, atol=2e-3)


def test_the_spans_are_the_detectors(classifier):
    summary = "The club sold 9,000 season tickets to Martians in 1851."
    spans = Detector.load("fast").detect(summary, evidence=[ARTICLE]).to_dict()["spans"]
    assert spans
    assert classifier.predict(ARTICLE, summary).spans == spans


def test_only_the_article_and_the_summary_are_inputs(classifier, rows):
    bare = [{"article": row["article"], "summary": row["incorrect_summary"]} for row in rows("test")]
    extras = {"correct_summary": "Fine.", "explanation": "It is fabricated.", "label": "fabrication"}
    assert list(classifier.predict_many(row | extras for row in bare)) == list(classifier.predict_many(bare))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(article=TEXT, summary=TEXT)
@example(article="...", summary="!")
def test_any_text_gets_four_probabilities(classifier, article, summary):
    result = classifier.predict(article, summary)
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result.probabilities[result.label] == max(result.probabilities.values())


def test_a_saved_and_loaded_model_predicts_the_same(splits, tmp_path):
    model, _ = fit_grounded(*splits, "fast", tmp_path / "cache")
    loaded = GroundedModel.load(tmp_path, model.save(tmp_path), None)
    assert loaded.predict(splits[1]) == model.predict(splits[1])


def test_the_fit_stops_when_dev_gets_worse(rows, write, splits, tmp_path):
    dev = rows("dev")
    misleading = [
        row | {"incorrectness_type": dev[at - 1]["incorrectness_type"]} for at, row in enumerate(dev)
    ]
    _, history = fit_grounded(splits[0], read_labelled(write(misleading)), "fast", tmp_path)
    assert len(history) == 2


def test_cached_marks_are_reused_only_for_the_same_detector(splits, other_detector, tmp_path):
    first, cache = splits[0][0], tmp_path / "cache"
    MarkSource("fast", cache).marks(first)
    (entry,) = cache.iterdir()
    shutil.copy(STORED / "marks.json", entry)
    assert MarkSource("fast", cache).marks(first).score == 0.125
    assert MarkSource(other_detector, cache).marks(first).score != 0.125


def test_a_version_1_model_keeps_its_predictions_for_the_same_marks():
    stored = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
    model = GroundedModel.load(STORED / "grounded", read_manifest(STORED / "grounded", KIND, VERSION), None)
    examples = [parse_example(row, 1, None) for row in stored["rows"]]
    results = model.classify(examples, [Marks(**marks) for marks in stored["marks"]])
    assert [r.probabilities for r in results] == [pytest.approx(p, abs=1e-5) for p in stored["grounded"]]


def test_another_detector_gets_a_warning(folder, other_detector):
    assert SummaryClassifier.load(folder).predict(ARTICLE, "The club won.").warnings == []
    result = SummaryClassifier.load(folder, detector=other_detector).predict(ARTICLE, "The club won.")
    assert "not the one this model was trained with" in result.warnings[0]


@pytest.mark.parametrize(("name", "digest"), RELEASED)
def test_every_released_detector_is_still_there(name, digest):
    """On a failure, copy the replaced model from git into halluspan/models/retired."""
    assert detector_digest(detector_as_trained(name, digest)) == digest


def test_a_model_trained_on_an_earlier_full_goes_on_using_it():
    name, digest = RELEASED[1]
    model = GroundedModel.load(STORED / "grounded", {"detector": {"name": name, "digest": digest}}, None)
    assert (model.source.digest, model.warnings) == (digest, ())

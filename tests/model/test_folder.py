import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import halluspan.judges
import halluspan.segment
from halluspan import Detector, HalluspanError
from halluspan.model.folder import Model, model_folder, retired_folders
from halluspan.pipeline import Role

TESTS = Path(__file__).parents[1]
STORED = TESTS / "stored_v1"
RELEASED = {"fast": retired_folders("fast")[0], "full": retired_folders("full")[1]}
EVIDENCE = "The Harlow Bridge opened in 1931. It is 420 metres long."

SEGMENTER = """
import re
from halluspan.components import component
from halluspan.doc import Claim, Segments

@component("segmenter", "semicolons.v1")
def segment(answer):
    return Segments(answer, [], [Claim(*match.span()) for match in re.finditer(r"[^; ][^;]*", answer)])
"""
JUDGE = """
import numpy as np
from halluspan.components import component
from halluspan.model.decoding import Decoding
from halluspan.model.judge import Judge, Judgement

@component("judge", "absent.v1")
class Absent(Judge):
    name = "absent.v1"

    def start(self, runtime, contest):
        return lambda docs: [Judgement(doc.values["other_digits"], 0.25, Decoding()) for doc in docs]
"""


def cases_in(folder):
    return list(map(json.loads, (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def edited(tmp_path):
    """A folder in today's format, whose only judge's entry is changed."""

    def make(edit):
        Model.load(RELEASED["fast"]).save(tmp_path / "model")
        manifest = json.loads((tmp_path / "model/manifest.json").read_text())
        edit(manifest["judges"]["annotator"])
        (tmp_path / "model/manifest.json").write_text(json.dumps(manifest))
        return tmp_path / "model"

    return make


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    def add(package, name, source):
        (folder := tmp_path / name).mkdir()
        (folder / f"{name}.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])

    return add


def test_a_segmenter_is_added_in_one_file(edited, add_file):
    add_file(halluspan.segment, "semicolons", SEGMENTER)
    detector = Detector.load(edited(lambda entry: entry.update(segmenter="semicolons.v1")))
    result = detector.detect("It opened in 1931; it is 900 metres long", evidence=EVIDENCE)
    assert [(claim.start, claim.end) for claim in result.claims] == [(0, 17), (19, 40)]
    assert [span.text for span in result.spans] == ["900"]


def test_a_judge_is_added_in_one_file(edited, add_file):
    add_file(halluspan.judges, "absent", JUDGE)
    detector = Detector.load(edited(lambda entry: entry.update(judge="absent.v1", settings={})))
    result = detector.detect("It opened in 1958.", evidence=EVIDENCE)
    assert ([span.text for span in result.spans], result.score) == (["1958"], 0.25)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda entry: entry.update(chooser="other.v9"),
            "judges.annotator.chooser: no chooser named 'other.v9'",
        ),
        (lambda entry: entry.pop("segmenter"), "judges.annotator.segmenter: Field required"),
        (lambda entry: entry.update(lexicon="gone.json"), "gone.json"),
        (
            lambda entry: entry["settings"].update(window="wide"),
            r"judges.annotator.settings.window: .* integer",
        ),
        (lambda entry: entry["settings"]["checker"].pop("bias"), "settings.checker.bias: Field required"),
    ],
)
def test_a_bad_manifest_names_the_field(edited, edit, message):
    with pytest.raises(HalluspanError, match=message):
        Detector.load(edited(edit))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 99'), "upgrade halluspan"),
        (lambda text: text.replace('"marker"', '"other"'), "damaged, at .*marker"),
        (lambda text: text.replace("trees.txt", "gone.txt"), "gone.txt"),
        (lambda text: text[:50], "manifest.json"),
    ],
)
def test_a_damaged_or_newer_model_gets_a_message(tmp_path, edit, message):
    manifest = shutil.copytree(RELEASED["fast"], tmp_path / "model") / "manifest.json"
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(HalluspanError, match=message):
        Detector.load(tmp_path / "model")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("mode", ["default", "contest"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_keeps_its_predictions(mode, version, saved_again, tmp_path):
    """Never regenerate these files: a failure means that a released component changed its meaning."""
    stored, model = TESTS / f"stored_v{version}", shutil.copytree(STORED / "model", tmp_path / "m")
    if version > 1:
        shutil.copy(stored / "manifest.json", model)
    if saved_again:
        Model.load(model).save(model)
    detector = Detector.load(model, mode=mode, backbone=STORED / "backbone", device="cpu")
    for case, result in zip(cases := cases_in(stored), detector.detect_many(cases), strict=True):
        np.testing.assert_allclose([word.prob for word in result.words], case["expected"][mode], atol=2e-3)


@pytest.mark.parametrize("mode", ["default", "contest"])
@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_keeps_its_predictions(name, mode):
    cases = cases_in(TESTS / "stored_released")
    results = list(Detector.load(RELEASED[name], mode=mode, device="cpu").detect_many(cases))
    expected = [case["expected"][f"{name} {mode}"] for case in cases]
    probs = np.array([word.prob for result in results for word in result.words])
    # int8 rounds differently on each CPU, and a tree may then take another branch.
    tolerance = 0.01 if name == "full" else 1e-6
    assert np.mean(abs(probs - [prob for each in expected for prob in each["probs"]])) < tolerance
    np.testing.assert_allclose(
        [r.score for r in results], [each["score"] for each in expected], atol=5 * tolerance
    )
    assert [[text for *_, text in r._checks] for r in results] == [
        case["expected"]["evidence"] for case in cases
    ]


def test_a_second_doubtful_sentence_raises_a_released_models_score_by_its_weight(tmp_path):
    judge, scores = Model.load(RELEASED["fast"]).judges[Role.annotator], []
    for weight in (0, 0.3, 1):
        weighted = replace(judge, checker=replace(judge.checker, lesser_doubts=weight))
        Model({Role.annotator: weighted}).save(tmp_path / "model")
        answer = "The bridge opened in 1958. It is 500 metres long."
        scores.append(Detector.load(tmp_path / "model").detect(answer, evidence=EVIDENCE).score)
    assert scores[0] < scores[1] < scores[2]


def test_a_model_reads_values_with_the_lexicon_in_its_folder(tmp_path):
    folder = shutil.copytree(model_folder("fast"), tmp_path / "model")
    Model.load(folder).save(folder)
    for path in folder.glob("*-lexicon.json"):
        lexicon = json.loads(path.read_text(encoding="utf-8"))
        path.write_text(json.dumps(lexicon | {"entries": [["numbers", 144, "gross"], *lexicon["entries"]]}))
    case = {"answer": "The box holds 144 pens.", "evidence": "The box holds a gross of pens."}
    assert Detector.load(folder).detect(**case).score < Detector.load("fast").detect(**case).score

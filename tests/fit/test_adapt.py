import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from halluspan import Detector, HalluspanError
from halluspan.fit.adaptation import adapted, threshold_for
from halluspan.fit.cases import cases_of, rescaled, support_judge_of
from halluspan.fit.labelled import labelled_records
from halluspan.fit.logistics import shrunk_logistic
from halluspan.fit.runtime import RememberingRuntime
from halluspan.judges.support.judge import Logistic
from halluspan.model.folder import Model, model_folder, retired_folders
from halluspan.network.backbone import BackboneFiles
from halluspan.network.runtime import Runtime
from halluspan.network.tuned import OUTPUTS, Adapter
from halluspan.network.tuned_onnx import OnnxClassifier
from halluspan.passes.context import HINTS
from halluspan.records.record import parse_record, read_records


@pytest.fixture(scope="module")
def judge():
    return support_judge_of(Model.load(model_folder("fast")), "fast")


def years(count):
    """Every other answer has the wrong year."""
    rows = (
        {
            "answer": f"The hall opened in {1900 + n + 30 * (n % 2)}.",
            "evidence": f"The hall opened in {1900 + n}.",
            "hallucinated": n % 2,
        }
        for n in range(count)
    )
    return labelled_records(parse_record(row, 1) for row in rows)


def test_the_written_model_keeps_the_rate_and_its_marks_agree_with_its_score(
    command, labelled_file, rows, tmp_path
):
    done = command("adapt", labelled_file, "--model", "fast", "--false-alarms", 0.25, "-o", "tuned")
    line = float(re.search(r"--fail-over ([\d.]+)", done.stdout)[1])
    assert json.loads((tmp_path / "tuned/manifest.json").read_text())["version"] == 6
    detector = Detector.load(tmp_path / "tuned")
    results = list(detector.detect_many(rows))
    marked = [bool(result.spans) for result, row in zip(results, rows, strict=True) if not row["hard_labels"]]
    assert np.mean(marked) == pytest.approx(0.25, abs=0.08)
    assert np.mean([bool(result.spans) == (result.score > line) for result in results]) > 0.97
    assert detector.detect("It opened in 1958.") == Detector.load("fast").detect("It opened in 1958.")


def test_weights_are_kept_unless_refitting_ranks_better(judge):
    cases = cases_of(judge, Runtime(), years(40))
    kept = adapted(judge, cases, 0.1)
    assert not kept.is_refitted
    assert kept.judge.scaling.claim == judge.scaling.claim
    blind = rescaled(judge, claim=Logistic(weights=dict.fromkeys(judge.scaling.claim.weights, 0.0), bias=0))
    mended = adapted(blind, cases, 0.01)
    assert mended.is_refitted
    assert mended.before.figures()["AUROC"] < 0.9 < mended.after.figures()["AUROC"]
    assert "take 99 right answers" in mended.warnings[0]


def test_claims_that_outscore_their_answer_do_not_part_the_marks_from_the_score(judge, labelled_file):
    timid = rescaled(
        judge, answer=judge.scaling.answer.model_copy(update={"bias": judge.scaling.answer.bias - 2})
    )
    records = [r for r in labelled_records(read_records(labelled_file)) if not r.fields["hallucinated"]]
    cases = cases_of(timid, Runtime(), records)
    fitted = adapted(timid, cases, 0.3).judge
    line, judged = fitted.scaling.threshold, [case.judged(fitted) for case in cases]
    assert [each.peak > line for each in judged] == [each.score > line for each in judged]


def test_the_weight_goes_to_the_column_that_tells_the_worst_claim():
    random, wrong = np.random.default_rng(0), np.arange(200) % 2 == 1
    tables = [{"noise": random.normal(size=4), "tell": np.array([0, 0, each, 0])} for each in wrong]
    weights = shrunk_logistic(Logistic(weights={"noise": 0.5}, bias=0), tables, wrong).weights
    assert weights["tell"] > 1
    assert abs(weights["noise"]) < 0.5


@given(st.lists(st.floats(0, 1), min_size=21, max_size=60), st.floats(0.05, 0.95))
def test_an_answer_left_out_is_over_the_threshold_no_more_often_than_asked(scores, rate):
    over = [score > threshold_for(np.delete(scores, at), rate) for at, score in enumerate(scores)]
    assert np.mean(over) <= rate + 1e-9


def test_too_few_labels_and_a_retired_model_are_refused(judge):
    with pytest.raises(HalluspanError, match="too few labels to adapt"):
        adapted(judge, cases_of(judge, Runtime(), years(8)), 0.05)
    with pytest.raises(HalluspanError, match="no support judge"):
        support_judge_of(Model.load(retired_folders("fast")[0]), "old")


def test_a_folder_of_other_files_and_a_percentage_are_refused(command, labelled_file):
    assert "choose another" in command("adapt", labelled_file, "-o", labelled_file.parent, code=1).stderr
    assert "such as 0.05" in command("adapt", labelled_file, "-o", "m", "--false-alarms", 5, code=1).stderr


def test_a_second_run_does_not_repeat_the_encoders_work(judge, tiny_deberta, tmp_path, monkeypatch):
    files, random = BackboneFiles(str(tiny_deberta)), np.random.default_rng(0)
    width = files.config["hidden_size"]
    shapes = {"hints": (len(HINTS), width), "head.hints": (len(HINTS), 8), "head.hidden": (8, width)}
    shapes |= {"head.out": (len(OUTPUTS), 8), "head.bias": (len(OUTPUTS),)}
    save_file({name: random.normal(0, 0.1, shape) for name, shape in shapes.items()}, tmp_path / "adapter")
    adapter = Adapter(tmp_path / "adapter", "on/the-hub", None, files.signature, 1, 2)
    tuned = replace(judge, adapter=adapter, trees=None, columns=[], encoder_share=1.0)
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    first = cases_of(tuned, RememberingRuntime("cpu", tiny_deberta), years(24))
    monkeypatch.delattr(OnnxClassifier, "read")
    second = cases_of(tuned, RememberingRuntime("cpu", tiny_deberta), years(24))
    assert adapted(tuned, first, 0.1).judge.scaling == adapted(tuned, second, 0.1).judge.scaling

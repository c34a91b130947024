import shutil
from itertools import islice

import numpy as np
import pytest
import torch

from autolabel.answers.__main__ import versions, written
from encoder import second_opinion as tuning
from encoder import train
from encoder.settings import Precision
from encoder.support import loop
from halluspan import Detector, HalluspanError
from halluspan.model.folder import Model
from halluspan.pipeline import Role
from halluspan.storage import write_jsonl
from halluspan.training.corpus import rows_by_part
from halluspan.training.encoder_folder import EncoderFolder
from halluspan.training.opinion_folder import OpinionFolder
from halluspan.training.workspace import SAMPLE, Workspace
from tabular import optimize, replay, second_opinion
from tabular.validation import make_folds

RECIPE = """
frozen_layers = 2
layers = 3
rank = 2
passes_per_step = 2
warmup_steps = 0
weight_decay = 0
stages = [{ rate = 1e-3, decay = 0, rows = { written = 2 } }]
"""
CASE = {"answer": "The **bridge** opened in 1958.", "question": "When?", "evidence": "It opened in 1931."}


@pytest.fixture(scope="module")
def runs(tiny_deberta, tmp_path_factory):
    """`model` has one opinion, and `both` has two."""
    runs, threads = tmp_path_factory.mktemp("runs"), torch.get_num_threads()
    write_jsonl(
        runs / "answers.jsonl",
        [row for each in islice(written(SAMPLE), 60) for row in versions(each, (0, 0.4))],
    )
    (runs / "recipe.toml").write_text(RECIPE)
    options = {"backbone": str(tiny_deberta), "precision": Precision.fp32, "data": SAMPLE, "runs": runs}
    train.main(judge=Role.support, recipe=runs / "recipe.toml", **options)
    train.main(epochs=1, **options)
    optimize.main(family=[optimize.Library.lightgbm], trials=1, data=SAMPLE, runs=runs)
    tuning.main(str(runs / "model"), epochs=1, precision=Precision.fp32, data=SAMPLE, runs=runs)
    with pytest.MonkeyPatch.context() as patch:
        # Two encoders of random weights would be chosen between by chance.
        patch.setattr(second_opinion, "_SHARES", (0.5,))
        second_opinion.main(str(runs / "model"), runs / "both", SAMPLE, runs)
    yield runs
    torch.set_num_threads(threads)
    torch.set_flush_denormal(False)


def probs(model, mode, **changes):
    return [word.prob for word in Detector.load(model, mode=mode).detect(**CASE | changes).words]


def test_only_contest_mode_with_evidence_asks_the_second_opinion(runs):
    one, two = runs / "model", runs / "both"
    assert probs(one, "contest") != probs(two, "contest")
    for mode, changes in (("default", {}), ("default", {"evidence": None}), ("contest", {"evidence": None})):
        assert probs(one, mode, **changes) == probs(two, mode, **changes)


def test_an_answer_gets_the_same_result_among_others_with_and_without_evidence(runs):
    detector = Detector.load(runs / "both", mode="contest")
    rows = [{"answer": "It rained."}, CASE, {"answer": "```\n```", "evidence": "x"}, CASE | {"answer": "No."}]
    assert [each.words for each in detector.detect_many(rows)] == [detector.detect(row).words for row in rows]


def test_each_stored_head_replays_the_out_of_fold_output_of_its_own_fold(runs, sample_rows):
    workspace, judge = Workspace.open(SAMPLE, runs), Model.load(runs / "both").judges[Role.annotator]
    folds = make_folds(sample_rows, workspace.splits(workspace.records("val")))
    stored = EncoderFolder.load(runs / "encoder").out_of_fold()
    tracks = replay.held_out_tracks(workspace, judge, sample_rows, folds)
    for row in sample_rows:
        np.testing.assert_allclose(
            tracks[row.key]["answer"].values, stored[row.key]["answer"].values, atol=2e-3
        )


def test_the_model_records_each_parts_gain_over_its_first_opinion(runs):
    training = Model.load(runs / "both").judges[Role.annotator].training
    parts = training["second_opinion"]["parts"]
    first, both = parts[training["kept"]], parts["both opinions"]
    assert both["gain in IoU"] == pytest.approx(both["IoU"] - first["IoU"])
    assert both["from"] <= both["gain in IoU"] <= both["to"]


def test_no_fold_learns_from_its_held_out_rows_and_finished_ones_are_kept(
    runs, sample_rows, tmp_path, monkeypatch
):
    lengths, real = [], loop.Trainer.train
    monkeypatch.setattr(loop.Trainer, "train", lambda *given: lengths.append(len(given[2])) or real(*given))
    again = shutil.copytree(
        runs, tmp_path / "runs", ignore=shutil.ignore_patterns("second-opinion", "*-fold-0.*", "*-all.*")
    )
    tuning.main(str(runs / "model"), epochs=1, precision=Precision.fp32, data=SAMPLE, runs=again)
    before, after = (OpinionFolder.load(each / "second-opinion").out_of_fold() for each in (runs, again))
    np.testing.assert_equal(after, before)
    workspace = Workspace.open(SAMPLE, runs)
    held_out = rows_by_part(sample_rows, workspace.splits(workspace.records("val")), 0)["held_out"]
    of_fold, of_all = lengths
    assert of_all - of_fold >= sum(sample_rows[number].key in after for number in held_out) > 0


def test_a_refitted_support_judge_keeps_both_opinions(runs, tmp_path):
    optimize.main(tmp_path / "model", annotator_from=str(runs / "both"), trials=1, data=SAMPLE, runs=runs)
    assert probs(tmp_path / "model", "contest") == probs(runs / "both", "contest")


def test_each_stage_says_what_it_lacks(tmp_path):
    with pytest.raises(HalluspanError, match="no support judge with an encoder"):
        tuning.main("fast", data=SAMPLE, runs=tmp_path)
    with pytest.raises(HalluspanError, match=r"run python -m encoder\.second_opinion first"):
        second_opinion.main(data=SAMPLE, runs=tmp_path)

import json
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from autolabel.answers.__main__ import versions, written
from encoder import ablation, train
from encoder.settings import Precision
from encoder.support import loop, run
from halluspan import Detector, HalluspanError, components
from halluspan.model.folder import Model
from halluspan.pipeline import Role, annotator_pipeline, support_pipeline
from halluspan.storage import write_jsonl
from halluspan.training.adapter_folder import AdapterFolder
from halluspan.training.workspace import SAMPLE
from tabular import optimize

RECIPE = """
frozen_layers = 1
layers = 3
rank = 4
passes_per_step = 2
warmup_steps = 2
weight_decay = 0.01
stages = [
    { rate = 2e-3, decay = 0, rows = { written = 40 } },
    { rate = 2e-3, decay = 1, rows = { written = 8 } },
]
"""


@pytest.fixture(autouse=True)
def threads_restored():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
    torch.set_flush_denormal(False)


@pytest.fixture
def tune(tiny_deberta, tmp_path):
    rows = [row for item in islice(written(SAMPLE), 60) for row in versions(item, (0, 0.4))]

    def tune(name="runs", recipe=RECIPE, precision=Precision.fp32):
        runs = tmp_path / name
        write_jsonl(runs / "answers.jsonl", rows)
        (runs / "recipe.toml").write_text(recipe)
        options = {"backbone": str(tiny_deberta), "precision": precision, "data": SAMPLE, "runs": runs}
        train.main(judge=Role.support, recipe=runs / "recipe.toml", **options)
        return runs

    return tune


@pytest.fixture
def steps(monkeypatch):
    """How many passes were learnt from. Set `steps.most` to have the run killed there."""

    class Steps:
        taken, most = 0, np.inf

    loss_of = loop.loss_of

    def counted(*arguments):
        Steps.taken += 1
        if Steps.taken > Steps.most:
            raise KeyboardInterrupt
        return loss_of(*arguments)

    monkeypatch.setattr(loop, "loss_of", counted)
    return Steps


@pytest.mark.parametrize("precision", [Precision.fp32, Precision.auto])
def test_tuning_lowers_the_loss(tune, precision, capsys, monkeypatch):
    monkeypatch.setattr(loop, "_STEPS_PER_CHECKPOINT", {"cpu": 10, "cuda": 10})
    tune(precision=precision)
    first, second = (
        float(line.split()[-1]) for line in capsys.readouterr().err.splitlines() if "/20" in line
    )
    assert second < first


def test_a_run_killed_mid_stage_resumes_to_the_same_weights(tune, steps, monkeypatch):
    # A GPU adds in no fixed order.
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(loop, "_STEPS_PER_CHECKPOINT", {"cpu": 5})
    unbroken = load_file(tune("unbroken") / "adapter/adapter.safetensors")
    whole, steps.taken, steps.most = steps.taken, 0, 25
    with pytest.raises(KeyboardInterrupt):
        tune()
    steps.taken, steps.most = 0, np.inf
    np.testing.assert_equal(load_file(tune() / "adapter/adapter.safetensors"), unbroken)
    assert steps.taken == whole - 20


def test_a_stage_may_start_afresh_and_keep_a_share_of_its_changes(tune):
    def tuned(last_stage):
        runs = tune(recipe=RECIPE.replace("{ rate = 2e-3, decay = 1, rows = { written = 8 } },", last_stage))
        return load_file(runs / "adapter/adapter.safetensors")["head.hidden"].astype(float)

    stage = "{{ rate = 2e-2, decay = 1, passes_per_step = 4, rows = {{ written = 8 }}, {} }}".format
    before, whole, half = map(tuned, ("", stage("share = 1"), stage("share = 0.5")))
    assert abs(whole - before).max() > 5e-3
    np.testing.assert_allclose(half, (before + whole) / 2, atol=5e-4)
    assert abs(tuned(stage("afresh = true")) - whole).max() > 1e-3


def test_dropout_changes_what_is_learnt(tune):
    plain, dropped = (
        load_file(tune(name, extra + RECIPE) / "adapter/adapter.safetensors")["head.hidden"]
        for name, extra in (("plain", ""), ("dropped", "dropout = 0.3"))
    )
    assert abs(plain - dropped).max() > 1e-3


def test_passes_of_like_length_are_grouped_and_none_is_lost():
    lengths = np.random.default_rng(0).integers(20, 900, 2501).tolist()
    examples = [SimpleNamespace(read=SimpleNamespace(ids=range(length))) for length in lengths]
    ordered = [len(each.read.ids) for each in loop.in_groups_of_like_length(examples, 8)]
    assert sorted(ordered) == sorted(lengths)
    groups = [ordered[at : at + 8] for at in range(0, len(ordered), 8)]
    assert sum(max(group) * len(group) for group in groups) < 1.03 * sum(lengths)
    assert abs(np.corrcoef(np.arange(128), [group[0] for group in groups[:128]])[0, 1]) < 0.3


def test_a_new_component_trains_again_what_depends_on_it_and_nothing_else(
    tune, steps, tiny_bert, monkeypatch, capsys
):
    def renamed(pipeline, kind):
        part = components.find(kind, getattr(pipeline(), kind))
        monkeypatch.setitem(components._KNOWN, (kind, "next.v9"), part)
        return lambda: replace(pipeline(), **{kind: "next.v9"})

    def trained_again():
        capsys.readouterr()
        steps.taken = 0
        runs = tune()
        train.main(backbone=str(tiny_bert), precision=Precision.fp32, epochs=1, data=SAMPLE, runs=runs)
        return {
            "support": steps.taken > 0,
            "annotator": "encoder is up to date" not in capsys.readouterr().err,
        }

    assert trained_again() == {"support": True, "annotator": True}
    # Only the annotator's trees read values.
    monkeypatch.setattr(train, "annotator_pipeline", renamed(annotator_pipeline, "value_reader"))
    assert trained_again() == {"support": False, "annotator": False}
    monkeypatch.setattr(run, "support_pipeline", renamed(support_pipeline, "segmenter"))
    assert trained_again() == {"support": True, "annotator": False}
    monkeypatch.setattr(train, "annotator_pipeline", renamed(annotator_pipeline, "pass_maker"))
    assert trained_again() == {"support": False, "annotator": True}


def test_a_tuned_judge_is_stacked_saved_and_run_and_a_nan_never_reads_as_clean(tune):
    runs = tune()
    optimize.main(annotator_from="fast", trials=1, data=SAMPLE, runs=runs)
    judge = Model.load(runs / "model").judges[Role.support]
    assert "encoder.wrong.lag1" in judge.columns
    assert json.loads((runs / "model/manifest.json").read_text())["judges"]["support"]["training"]["encoder"]
    case = {"answer": "It opened in 1958.", "evidence": "It opened in 1931."}
    assert 0 < Detector.load(runs / "model").detect(**case).score < 1

    weights = load_file(judge.adapter.path)
    save_file(weights | {"head.bias": weights["head.bias"] * np.nan}, judge.adapter.path)
    with pytest.raises(HalluspanError, match="NaN"):
        Detector.load(runs / "model").detect(**case)


def test_the_ablation_leaves_out_each_ingredient_in_turn(tune, capsys, monkeypatch):
    runs = tune()
    optimize.main(annotator_from="fast", trials=1, data=SAMPLE, runs=runs)
    monkeypatch.setattr(ablation, "_MOST_DEV_ROWS", 8)
    ablation.main(str(runs / "model"), 0.02, Precision.fp32, SAMPLE, runs)
    printed = capsys.readouterr()
    assert "without generated answers" in printed.out + printed.err
    whole, shallow, *_, ungenerated = (
        AdapterFolder.load(folder) for folder in sorted((runs / "ablation").iterdir())
    )
    assert (whole.adapter.frozen_layers, shallow.adapter.frozen_layers) == (1, 2)
    assert "written" in whole.manifest["rows"] and "written" not in ungenerated.manifest["rows"]


def test_a_loss_that_is_not_finite_stops_training(tune):
    with pytest.raises(HalluspanError, match="not finite"):
        tune(recipe=RECIPE.replace("2e-3", "1e30"))


def test_a_bad_recipe_names_the_field(tune):
    with pytest.raises(HalluspanError, match=r"recipe.toml: stages.0.rows"):
        tune(recipe=RECIPE.replace("written", "wirtten"))

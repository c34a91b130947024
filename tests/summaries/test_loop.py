import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.nn.functional import cross_entropy, pad

from halluspan.errors import HalluspanError
from halluspan.summaries.checkpoint import TrainingState
from halluspan.summaries.examples import read_labelled
from halluspan.summaries.loop import fit_network, focal_loss
from halluspan.summaries.networks import NETWORKS
from halluspan.summaries.neural import NeuralModel
from halluspan.summaries.recipes import RECIPES, Recipe

STORED = Path(__file__).parent / "stored_v1"


@pytest.fixture
def splits(rows, write):
    return [read_labelled(write(rows(split))) for split in ("train", "dev")]


@pytest.mark.parametrize("weights", [[1.0, 1.0, 1.0, 1.0], [0.5, 2.0, 1.0, 3.0]])
def test_focal_loss_with_gamma_0_is_cross_entropy(weights):
    torch.manual_seed(0)
    logits = torch.cat([torch.randn(31, 4), torch.tensor([[0.0, 0, 0, 200]])]).requires_grad_()
    truth, weights = torch.arange(32) % 4, torch.tensor(weights)
    ours, theirs = focal_loss(logits, truth, weights, 0.0), cross_entropy(logits, truth, weights)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, logits), torch.autograd.grad(theirs, logits))


def test_focal_loss_scales_by_the_chance_of_being_wrong():
    logits, truth = torch.tensor([[0.7, 0.1, 0.1, 0.1]]).log(), torch.tensor([0])
    expected = 0.3**2 * cross_entropy(logits, truth)
    torch.testing.assert_close(focal_loss(logits, truth, torch.ones(4), 2.0), expected)


@pytest.mark.parametrize("arch", RECIPES)
def test_padding_changes_no_prediction_at_the_papers_sizes(arch):
    torch.manual_seed(0)
    network = NETWORKS[arch](RECIPES[arch], 50).eval()
    sequences = [torch.randint(1, 50, (length,)) for length in (2, 9, 5)]
    with torch.no_grad():
        alone = torch.cat([network(tokens[None]) for tokens in sequences])
        padded = network(torch.stack([pad(tokens, (0, 20 - len(tokens))) for tokens in sequences]))
    assert not torch.allclose(alone[0], alone[1], atol=1e-3)
    torch.testing.assert_close(padded, alone, atol=1e-5, rtol=0)


def test_a_saved_and_loaded_network_predicts_the_same(recipe, splits, tmp_path):
    model, _ = fit_network(replace(recipe, epochs=1), *splits, 0, tmp_path / "checkpoint")
    assert NeuralModel.load(tmp_path, model.save(tmp_path)).predict(splits[1]) == model.predict(splits[1])


def test_accumulation_equals_one_larger_batch(small, splits, tmp_path):
    plain = replace(small["bilstm"], epochs=2, dropout=0.0, mixed_precision=False)
    uneven = splits[0][:13]
    _, whole = fit_network(replace(plain, batch_size=8), uneven, splits[1], 0, tmp_path / "a")
    _, parts = fit_network(replace(plain, batch_size=4, accumulation=2), uneven, splits[1], 0, tmp_path / "b")
    assert parts == [pytest.approx(epoch, abs=1e-4) for epoch in whole]


def test_a_resumed_run_equals_an_unbroken_one(recipe, splits, tmp_path, monkeypatch, capsys):
    recipe, save = replace(recipe, epochs=3), TrainingState.save
    monkeypatch.setattr(
        TrainingState, "save", lambda state, _: save(state, tmp_path / str(len(state.history)))
    )
    unbroken, history = fit_network(recipe, *splits, 0, tmp_path / "none")
    resumed, resumed_history = fit_network(recipe, *splits, 0, tmp_path / "1")
    assert "Resuming after epoch 1." in capsys.readouterr().err
    assert resumed_history == history
    assert resumed.predict(splits[1]) == unbroken.predict(splits[1])


def test_another_runs_checkpoint_is_not_resumed(small, splits, tmp_path, capsys):
    recipe = replace(small["bigru"], epochs=1)
    _, first = fit_network(recipe, *splits, 0, tmp_path / "checkpoint")
    _, second = fit_network(recipe, splits[0][:-1], splits[1], 0, tmp_path / "checkpoint")
    assert first != second
    assert "starting afresh" in capsys.readouterr().err


def test_a_damaged_checkpoint_says_what_to_do(small, splits, write):
    with pytest.raises(HalluspanError, match="delete it"):
        fit_network(small["bigru"], *splits, 0, write("half a file"))


def test_a_version_1_checkpoint_resumes(splits, tmp_path, capsys):
    checkpoint = Path(shutil.copy(STORED / "checkpoint.safetensors", tmp_path))
    manifest = json.loads((STORED / "bigru/manifest.json").read_text())
    recipe = Recipe(**manifest["recipe"] | {"epochs": 1, "embedding": 2, "hidden": 2})
    fit_network(recipe, *splits, 0, checkpoint)
    assert "Resuming after epoch 1." in capsys.readouterr().err


def test_training_stops_early_and_keeps_the_best_epoch(small, splits, tmp_path):
    train, dev = splits
    misleading = [replace(each, label=dev[at - 1].label) for at, each in enumerate(dev)]
    recipe = replace(small["bigru"], epochs=30)
    model, history = fit_network(recipe, train, misleading, 0, tmp_path / "checkpoint")
    losses = [epoch["dev_loss"] for epoch in history]
    assert len(history) == losses.index(min(losses)) + 1 + recipe.patience < 30
    right = torch.tensor(
        [p.probabilities[e.label] for p, e in zip(model.predict(dev), misleading, strict=True)]
    )
    assert float((-((1 - right) ** 2) * right.log()).mean()) == pytest.approx(min(losses), abs=1e-4)

import json
import re
from itertools import islice

import numpy as np
import pytest
import torch

from autolabel.answers.formulas import with_formulas, worked
from encoder.workings.batches import batch_of, loss_of
from encoder.workings.examples import examples_of
from halluspan.model.folder import model_folder
from halluspan.records.record import parse_record
from halluspan.storage import stamp, write_jsonl
from halluspan.training.workings_folder import workings_for
from halluspan.training.workspace import SAMPLE, Workspace
from halluspan.workings.network import Network


@pytest.fixture(scope="module")
def rows():
    return list(islice(worked(), 0, None, 60))


def test_brackets_give_the_answer_and_each_numbers_formula():
    row = with_formulas("Pay $[[57=2*24+9]] for [[2=count]].")
    assert row["answer"] == "Pay $57 for 2."
    assert row["formulas"] == [(5, 7, "2*24+9"), (12, 13, "count")]


def test_nearly_every_written_formula_gives_its_number(rows):
    examples = [each for row in rows for each in examples_of(parse_record(row, 1))]
    assert sum(not each.is_copy for each in examples) > 0.93 * sum(len(row["formulas"]) for row in rows)


def test_padding_changes_no_loss_and_the_shipped_weights_fit_the_features(rows, tmp_path):
    weights = workings_for(Workspace(SAMPLE, tmp_path)).network.weights
    network = Network({name: torch.from_numpy(each) for name, each in weights.items()}, torch)
    examples = [each for row in rows[:30] for each in examples_of(parse_record(row, 1))]
    together = loss_of(network, batch_of(examples, np.random.default_rng(0))).item()
    random = np.random.default_rng(0)
    alone = np.mean([loss_of(network, batch_of([each], random)).item() for each in examples])
    assert together == pytest.approx(alone, rel=1e-3)
    assert together < 4


def test_the_stage_learns_resumes_and_hands_on_its_weights(python, rows, tmp_path):
    command = "-m", "encoder.workings", "--data", SAMPLE, "--runs", tmp_path, "--epochs", 8
    assert "python -m autolabel.answers" in python(*command, code=1).stderr
    workspace = Workspace(SAMPLE, tmp_path)
    assert workings_for(workspace).path.parent == model_folder("fast")
    write_jsonl(tmp_path / "answers.jsonl", (stamp("generated-answers", 1) | row for row in rows))
    losses = list(map(float, re.findall(r"held-out loss (\S+)", python(*command).stderr)))
    assert len(losses) == 8 and losses[-1] < 0.7 * losses[0]
    weights = workings_for(workspace).path
    assert weights.parent == tmp_path / "workings"
    assert "up to date" in python(*command).stderr
    first, manifest = weights.read_bytes(), weights.with_name("manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"fingerprint": ""}))
    assert "epoch" not in python(*command).stderr
    assert weights.read_bytes() == first

import json
import socket

import numpy as np
import pytest
from safetensors.numpy import load_file

from encoder import train
from encoder.loop import Trainer
from encoder.settings import Depth, Precision
from halluspan.training.corpus import labelled_rows
from halluspan.training.encoder_folder import EncoderFolder
from halluspan.training.splits import question_key
from halluspan.training.workspace import SAMPLE, Workspace


def test_no_probability_comes_from_a_model_that_saw_its_question(
    tiny_bert, sample_rows, tmp_path, monkeypatch
):
    extra = tmp_path / "extra.jsonl"
    questions = [sample_rows[0].record.question, "Who built it?"]
    fields = [
        {"question": question, "answer": "It was Bo.", "hard_labels": [[7, 9]]} for question in questions
    ]
    extra.write_text("\n".join(map(json.dumps, [*fields, {"id": 3, "error": "no vote"}])))
    seen, fit = [], Trainer.fit

    def watched(self, train, dev, *rest):
        seen.append({example.row for example in (*train, *dev)})
        return fit(self, train, dev, *rest)

    monkeypatch.setattr(Trainer, "fit", watched)
    options = {"backbone": str(tiny_bert), "depth": Depth.frozen, "precision": Precision.fp32, "epochs": 1}
    train.main(**options, extra=[extra], data=SAMPLE, runs=tmp_path)
    keys = [question_key(row.record) for row in sample_rows]
    keys += [keys[0], "outside val"]
    lines = list(map(json.loads, (tmp_path / "encoder/tokens.jsonl").read_text().splitlines()))
    key_of = dict(
        zip([*(row.record.id for row in sample_rows), "extra.jsonl:1", "extra.jsonl:2"], keys, strict=True)
    )
    assert sorted(line["id"] for line in lines) == sorted(key_of)
    for line in lines:
        assert key_of[line["id"]] not in {keys[row] for row in seen[line["fold"]]}

    train.main(**options, extra=[extra], data=SAMPLE, runs=tmp_path)
    assert len(seen) == 5, "finished work is skipped"


def test_token_probabilities_have_character_ranges(tiny_bert, tmp_path):
    train.main(backbone=str(tiny_bert), precision=Precision.fp32, epochs=1, data=SAMPLE, runs=tmp_path)
    tracks = EncoderFolder.load(tmp_path / "encoder").out_of_fold()
    row = labelled_rows(Workspace.open(SAMPLE).records("val"), "val")[0]
    probs = tracks[row.key]["check"].per_character(len(row.record.answer))
    assert np.isnan(probs).tolist() == [character.isspace() for character in row.record.answer]


@pytest.fixture
def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_two_processes_under_accelerate_train_the_same_model_as_one(python, tiny_bert, tmp_path, free_port):
    options = [
        "--preset",
        "paper",
        "--backbone",
        tiny_bert,
        "--epochs",
        2,
        "--dropout",
        0,
        "--precision",
        "fp32",
    ]
    options += ["--batch-size", 5, "--learning-rate", 1e-3, "--data", SAMPLE, "--runs"]
    python("-m", "encoder.train", *options, tmp_path / "one")
    # accelerate starts several CPU processes only through its torchrun launcher, which --multi_gpu selects.
    launch = [
        "--multi_gpu",
        "--num_processes",
        2,
        "--main_process_ip",
        "127.0.0.1",
        "--main_process_port",
        free_port,
    ]
    done = python(
        "-m", "accelerate.commands.launch", *launch, "-m", "encoder.train", *options, tmp_path / "two"
    )
    assert "processes: 2" in done.stderr
    one, two = (load_file(tmp_path / each / "encoder-paper/head.safetensors") for each in ("one", "two"))
    np.testing.assert_allclose(one["answer.hidden_weight"], two["answer.hidden_weight"], atol=5e-4)

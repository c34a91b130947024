import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import pytest

from encoder import train
from encoder.settings import Precision
from halluspan import Detector, HalluspanError
from halluspan.model.folder import Model
from halluspan.model.trees import load_trees
from halluspan.training.splits import Scheme
from halluspan.training.workspace import SAMPLE
from preprocessing import splits
from tabular import optimize
from tabular.families import FIRST_GUESS, TrainingSet, fit
from tabular.optimize import Library
from tabular.studies import open_storage
from tabular.validation import Objective

QUICK = {"family": [Library.lightgbm], "ensemble": False, "trials": 1, "data": SAMPLE}
EVIDENCE = "The tower was finished in 1889."


def trials_by_study(url):
    storage = open_storage(url)
    return {
        name: optuna.load_study(study_name=name, storage=storage).trials
        for name in optuna.get_all_study_names(storage)
    }


@pytest.mark.parametrize("family", FIRST_GUESS)
def test_each_family_learns_soft_labels_and_survives_saving(family, tmp_path):
    table = np.random.default_rng(0).random((2000, 2), dtype=np.float32)
    table[::9, 1] = np.nan
    params = FIRST_GUESS[family] | {"columns": 1.0}
    trees = fit(family, params, TrainingSet(table, np.where(table[:, 0] > 0.5, 0.7, 0.2), np.ones(2000)), 0)
    np.testing.assert_allclose(trees.predict(np.float32([[0.9, 0.5], [0.1, np.nan]])), [0.7, 0.2], atol=0.05)
    np.testing.assert_allclose(
        load_trees(tmp_path, trees.save(tmp_path, "t")).predict(table), trees.predict(table)
    )
    assert trees.importance().argmax() == 0


def test_pairs_encoder_trees_and_detection_hand_over_files(python, tiny_deberta, tmp_path, capsys):
    python("-m", "autolabel.synthetic", "--pairs", 40, "--data", SAMPLE, "--runs", tmp_path)
    splits.main(folds=2, data=SAMPLE, runs=tmp_path)
    train.main(backbone=str(tiny_deberta), precision=Precision.fp32, epochs=1, data=SAMPLE, runs=tmp_path)
    optimize.main(trials=1, data=SAMPLE, runs=tmp_path)
    assert {"f1", "precision", "recall", "accuracy", "auroc", "iou", "cor"} <= set(
        capsys.readouterr().out.split()
    )
    model, support = Model.load(tmp_path / "model").judges.values()
    figures = {name: each["out_of_fold"]["iou"] for name, each in model.training["candidates"].items()}
    assert list(figures) == ["lightgbm", "xgboost", "catboost", "ensemble"]
    assert model.training["kept"] == max(figures, key=figures.get)
    assert "encoder.check.lag1" in model.marker.columns
    assert "values.conflict" in support.columns
    for name in figures:
        for mode in ("default", "contest"):
            result = Detector.load(tmp_path / "model.candidates" / name, mode=mode).detect(
                "In 1899.", evidence=EVIDENCE
            )
            assert [word.text for word in result.words] == ["In", "1899", "."]
            assert 0 < result.words[1].prob < 1

    splits.main(folds=3, data=SAMPLE, runs=tmp_path)
    with pytest.raises(HalluspanError, match="out-of-fold"):
        optimize.main(**QUICK, runs=tmp_path)


def test_a_study_resumes_and_equals_an_unbroken_one(tmp_path):
    for runs, counts in (("broken", (2, 3)), ("unbroken", (3,))):
        splits.main(folds=2, data=SAMPLE, runs=tmp_path / runs)
        for trials in counts:
            optimize.main(**QUICK | {"trials": trials}, search_only=True, runs=tmp_path / runs)
    (broken,), (unbroken,) = (
        trials_by_study(f"sqlite:///{tmp_path}/{runs}/studies.db").values() for runs in ("broken", "unbroken")
    )
    assert len(broken) == 3
    assert [(trial.params, trial.value) for trial in broken] == [
        (trial.params, trial.value) for trial in unbroken
    ]


def test_the_papers_split_objective_and_window(tmp_path, capsys):
    splits.main(Scheme.paper, data=SAMPLE, runs=tmp_path)
    optimize.main(**QUICK, objective=Objective.recall, window=4, logits_only=True, runs=tmp_path)
    assert "held-out tenth" in capsys.readouterr().out
    columns = json.loads((tmp_path / "model/manifest.json").read_text())["judges"]["annotator"]["settings"][
        "marker"
    ]["columns"]
    assert "logits.mean.lead4" in columns
    assert all(name.startswith("logits.") for name in columns)


def test_a_shipped_model_or_a_users_folder_is_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output in (tmp_path, SAMPLE.parent.parent / "halluspan/models/fast"):
        with pytest.raises(HalluspanError, match="choose another"):
            optimize.main(output, **QUICK, runs=tmp_path / "runs")


def test_two_processes_share_a_study_on_postgresql(python, postgres_url, tmp_path, monkeypatch):
    # With a thread for every core in each, the two spin while they wait for each other.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    splits.main(folds=2, data=SAMPLE, runs=tmp_path)
    options = [
        "--family",
        "lightgbm",
        "--no-ensemble",
        "--trials",
        20,
        "--search-only",
        "--storage",
        postgres_url,
    ]
    with ThreadPoolExecutor() as pool:
        command = ["-m", "tabular.optimize", *options, "--data", SAMPLE, "--runs", tmp_path]
        workers = list(pool.map(lambda _: python(*command), range(2)))
    (trials,) = trials_by_study(postgres_url).values()
    shares = [worker.stderr.count(", trial ") for worker in workers]
    assert min(shares) > 0
    assert 20 <= sum(shares) == len(trials) <= 21

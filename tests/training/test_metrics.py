import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as reference

from halluspan.training.metrics import ItemScores, auroc, classification, cor, iou

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
PAIRS = st.lists(st.tuples(*[st.sampled_from([0, 0.2, 0.6, 1.0])] * 2), max_size=20)


def sides(pairs):
    """Two arrays, each with values on both sides of 0.5."""
    return np.array([(0, 1), (1, 0), *pairs], float).T


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ([], [], 1),
        ([0, 0], [0, 0], 1),
        ([1, 0], [0, 0], 0),
        ([0, 0], [0, 1], 0),
        ([1, 1, 0], [0, 1, 1], 1 / 3),
    ],
)
def test_iou(gold, predicted, expected):
    assert iou(np.array(gold, bool), np.array(predicted, bool)) == expected


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ([], [], 1),
        ([0, 0], [0.7, 0.7], 1),
        ([0, 1], [0.7, 0.7], 0),
        ([0, 0], [0, 1], 0),
        ([0, 1], [0.5, 0.5 + 1e-10], 0),
        ([0, 0.5, 1], [0.1, 0.11, 0.9], 1),
        ([0, 1], [1, 0], -1),
        ([0, 0, 1], [0, 1, 1], 0.5),
    ],
)
def test_cor(gold, predicted, expected):
    assert cor(np.array(gold, float), np.array(predicted, float)) == pytest.approx(expected)


@seeded
@given(PAIRS)
def test_cor_agrees_with_scipy(pairs):
    assert cor(*sides(pairs)) == pytest.approx(spearmanr(*sides(pairs)).statistic)


@seeded
@given(PAIRS)
def test_the_rest_agree_with_scikit_learn(pairs):
    gold, scores = sides(pairs)
    truth, marked = gold > 0.5, scores > 0.5
    precision, recall, f1, _ = reference.precision_recall_fscore_support(truth, marked, average="binary")
    assert iou(truth, marked) == pytest.approx(reference.jaccard_score(truth, marked))
    assert classification(truth, marked, scores) == pytest.approx(
        {
            "f1": f1,
            "precision": precision,
            "recall": recall,
            "accuracy": reference.accuracy_score(truth, marked),
            "auroc": reference.roc_auc_score(truth, scores),
        }
    )


def test_auroc_of_one_class_is_chance():
    assert auroc(np.ones(2, bool), np.array([0.1, 0.9])) == 0.5


def test_each_language_weighs_the_same_also_in_the_bootstrap():
    scores = ItemScores(np.array(["en", "en", "en", "zh"]), np.array([1.0, 1, 1, 0]))
    assert (scores.mean(), scores.of("en").mean(), scores.interval(50)) == (0.5, 1, (0.5, 0.5))


def test_the_interval_is_seeded_and_as_wide_as_theory_says():
    scores = ItemScores(np.full(400, "en"), np.tile([0.0, 1.0], 200))
    margin = 1.96 * 0.5 / np.sqrt(400)
    assert scores.interval() == scores.interval() == pytest.approx((0.5 - margin, 0.5 + margin), abs=0.008)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

from halluspan.summaries.scores import MEASURES, score


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    macro = precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)[:3]
    scores = score(truth, predicted)
    assert [scores[name] for name in MEASURES] == pytest.approx([*macro, accuracy_score(truth, predicted)])
    assert scores["confusion"] == confusion_matrix(truth, predicted, labels=range(4)).tolist()

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from halluspan.model.decoding import Decoding, within_neighbours
from halluspan.text.spans import runs

WORDS = np.array([[0, 2], [3, 5], [6, 8]])


def test_neighbouring_words_make_one_span():
    labels = Decoding().labels(WORDS, np.array([0.9, 0.7, 0.01]), 9).as_fields()
    assert labels["hard_labels"] == [[0, 5]]
    assert labels["soft_labels"] == [{"start": 0, "end": 2, "prob": 0.9}, {"start": 2, "end": 5, "prob": 0.7}]


def test_a_relative_cut_marks_the_likeliest_word_or_nothing():
    decoding = Decoding(0.5, relative=0.8, nothing_below=0.2)
    assert decoding.marked(np.array([0.1, 0.3, 0.2])).tolist() == [False, True, False]
    assert not decoding.marked(np.array([0.1, 0.15, 0.1])).any()


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=12), st.floats(0, 1))
def test_no_span_starts_or_ends_with_punctuation(words, threshold):
    probs, punctuation = map(np.array, zip(*words, strict=True))
    capped = within_neighbours(probs, punctuation)
    assert (capped[~punctuation] == probs[~punctuation]).all()
    assert not any(punctuation[start] or punctuation[end - 1] for start, end in runs(capped > threshold))

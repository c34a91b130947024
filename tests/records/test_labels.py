import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan.errors import HalluspanError
from halluspan.records.labels import Labels, labels_of, parse_labels


def soft(*spans):
    return [{"start": start, "end": end, "prob": prob} for start, end, prob in spans]


@pytest.mark.parametrize(
    ("fields", "hard", "probabilities"),
    [
        ({"hard_labels": []}, [0, 0, 0], [0, 0, 0]),
        ({"hard_labels": [[1, 3], [1, 2]]}, [0, 1, 1], [0, 1, 1]),
        ({"hard_labels": "[[0, 1]]", "soft_labels": ""}, [1, 0, 0], [1, 0, 0]),
        ({"soft_labels": soft((0, 1, 0.5), (1, 2, 0.51))}, [0, 1, 0], [0.5, 0.51, 0]),
        ({"soft_labels": soft((0, 3, 0.9), (1, 2, 0.1))}, [1, 1, 1], [0.9, 0.1, 0.9]),
        ({"hard_labels": [], "soft_labels": str(soft((0, 1, 0.9)))}, [0, 0, 0], [0.9, 0, 0]),
    ],
)
def test_a_missing_kind_is_derived_as_the_contest_does(fields, hard, probabilities):
    labels = parse_labels(fields, 3)
    assert (labels.hard.tolist(), labels.soft.tolist()) == (hard, probabilities)


@pytest.mark.parametrize("fields", [{}, {"hard_labels": None, "soft_labels": None}])
def test_unlabelled_is_not_clean(fields):
    assert parse_labels(fields, 3) is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"hard_labels": [[0, 4]]}, "out of range"),
        ({"hard_labels": [[-1, 2]]}, "out of range"),
        ({"soft_labels": soft((2, 1, 0.5))}, "out of range"),
        ({"hard_labels": [[0.5, 2]]}, "hard_labels"),
        ({"hard_labels": [0, 2]}, "hard_labels"),
        ({"soft_labels": soft((0, 1, 1.5))}, "prob"),
        ({"soft_labels": soft((0, 1, np.nan))}, "prob"),
    ],
)
def test_bad_labels_are_refused(fields, cause):
    with pytest.raises(HalluspanError, match=cause):
        parse_labels(fields, 3)


def test_the_error_names_file_line_and_id(read):
    [record] = read("in.jsonl", '\n{"id": "x", "answer": "🌉", "hard_labels": [[0, 2]]}')
    with pytest.raises(HalluspanError, match=r"in\.jsonl:2: x: .*has 1 characters"):
        labels_of(record)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 0.2, 0.5, 0.8, 1]), max_size=12))
def test_written_labels_read_back_the_same(probabilities):
    labels = Labels.from_soft(np.array(probabilities, float))
    again = parse_labels(labels.as_fields(), len(probabilities))
    assert (again.hard.tolist(), again.soft.tolist()) == (labels.hard.tolist(), probabilities)

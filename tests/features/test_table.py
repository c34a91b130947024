from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from halluspan.features.table import GROUPS, word_columns
from halluspan.features.windows import windowed
from halluspan.pipeline import annotator_pipeline
from halluspan.records.generation import Generation
from halluspan.records.record import Record

TOKENS = ["It", "▁opened", "▁in", "▁19", "58", "."]
RECORD = Record(1, "It opened in 1958.", "When was it opened?", ("The bridge opened in 1931.",))


def columns_of(record):
    return word_columns(annotator_pipeline().doc(record), {}, GROUPS, 2)


@given(st.lists(st.integers(-9, 9).map(float) | st.just(np.nan), min_size=1, max_size=12), st.integers(1, 4))
def test_windows_agree_with_pandas(values, window):
    series, ours = pd.Series(values), windowed({"x": np.array(values)}, window)
    rolling = series.rolling(2 * window + 1, center=True, min_periods=1)
    expected = {
        f"lag{window}": series.shift(window),
        "lead1": series.shift(-1),
        "window_mean": rolling.mean(),
        "window_max": rolling.max(),
        "window_std": rolling.std(ddof=0),
        "answer_median": series.dropna().median(),
        "answer_count": series.count(),
        "minmax": (series - series.min()) / (series.max() - series.min() + 1e-6),
        "zscore": (series - series.mean()) / (series.std(ddof=0) + 1e-4),
    }
    for name, column in expected.items():
        np.testing.assert_allclose(ours[f"x.{name}"], column, atol=1e-5, err_msg=name)


def test_overlap_with_question_and_evidence():
    columns = columns_of(RECORD)
    np.testing.assert_array_equal(columns["question.exact"], [1, 1, 0, 0, np.nan])
    np.testing.assert_array_equal(columns["evidence.exact"], [0, 1, 1, 0, np.nan])
    assert columns["evidence.fuzzy"][3] == 0


def test_logits_count_by_rank_whatever_their_scale():
    small, large = (
        columns_of(
            replace(RECORD, generation=Generation.from_tokens(TOKENS, np.array([5, 4, 3, 2, 0, 1]) * scale))
        )
        for scale in (1, 200)
    )
    np.testing.assert_array_equal(small["logits.mean"], large["logits.mean"])
    assert small["logits.lowest"].argmin() == 3
    assert small["logits.tokens"].tolist() == [1, 1, 1, 2, 1]


def test_a_missing_signal_keeps_its_columns():
    bare = columns_of(Record(1, "It opened in 1958."))
    assert bare.keys() == columns_of(RECORD).keys()
    assert np.isnan(bare["evidence.fuzzy.lag1"]).all()


def test_list_numbers_and_citation_marks_are_not_quantities():
    assert columns_of(Record(1, "1. It has 2 towers[3]."))["shape.number"].sum() == 1


@given(st.sets(st.sampled_from(sorted(columns_of(RECORD))), min_size=1, max_size=3))
@example({"shape.number", "shape.number.lag1", "evidence.fuzzy.lead1"})
def test_asking_for_a_few_columns_changes_none_of_them(needed):
    everything, few = (
        columns_of(RECORD),
        word_columns(annotator_pipeline().doc(RECORD), {}, GROUPS, 2, needed),
    )
    for name in needed:
        np.testing.assert_array_equal(few[name], everything[name], err_msg=name)

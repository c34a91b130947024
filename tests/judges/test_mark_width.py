from dataclasses import replace

import numpy as np
import pytest

from halluspan.judges.support.features import word_table
from halluspan.judges.support.reading import LOOKS
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.records.record import Record

ANSWER = "Guests may swim in the heated pool"
WRONG = np.array([-0.7, -0.7, -0.7, -0.7, -0.7, 4.0, -0.7])


@pytest.mark.parametrize(("contradicted", "marked"), [(6.0, "heated"), (-6.0, ANSWER)])
def test_a_contradiction_is_marked_narrowly_and_an_invention_widely(contradicted, marked):
    judge = Model.load(model_folder("full")).judges[Role.support]
    judge = replace(judge, trees=None, encoder_share=1.0)
    judge = replace(judge, scaling=judge.scaling.model_copy(update={"word_share": 0.25, "threshold": 0.6}))
    doc = judge.pipeline.doc(Record(0, ANSWER, "", ("The pool is cold.",)))
    signals = {"wrong": WRONG, "contradicted": np.full(7, contradicted), "aside": np.full(7, -6.0)}
    signals["again"] = np.zeros(7)
    judgement = judge.judgement(doc, word_table(doc, signals) | {LOOKS: np.zeros((0, 6))})
    assert " ".join(np.array(ANSWER.split())[judgement.decoding.marked(judgement.probs)]) == marked


@pytest.mark.parametrize(
    ("heeds_rivals", "marked"), [(True, "Riga"), (False, "The choir was founded in Riga")]
)
def test_trees_mark_a_swapped_name_alone_unless_an_older_model_says_otherwise(heeds_rivals, marked):
    judge, words = Model.load(model_folder("fast")).judges[Role.support], "The choir was founded in Riga"
    settings = {"word_share": 0.15, "threshold": 0.3, "heeds_rivals": heeds_rivals}
    judge = replace(judge, scaling=judge.scaling.model_copy(update=settings))
    doc = judge.pipeline.doc(Record(0, words, "", ("The choir was founded in Oslo.",)))
    judgement = judge.judgement(doc, word_table(doc, {}), np.array([0.12] * 5 + [0.45]))
    assert " ".join(np.array(words.split())[judgement.decoding.marked(judgement.probs)]) == marked


@pytest.mark.parametrize(("whole_values", "marked"), [(True, "€2,100"), (False, "€")])
def test_a_mark_covers_a_whole_value_unless_an_older_model_says_otherwise(whole_values, marked):
    judge = Model.load(model_folder("fast")).judges[Role.support]
    settings = {"word_share": 1.0, "threshold": 0.3, "whole_values": whole_values}
    judge = replace(judge, scaling=judge.scaling.model_copy(update=settings))
    doc = judge.pipeline.doc(Record(0, "It is €2,100", "", ("It is €1,200.",)))
    judgement = judge.judgement(doc, word_table(doc, {}), np.array([0.01, 0.01, 0.9, 0.01]))
    assert "".join(np.array(doc.spellings)[judgement.decoding.marked(judgement.probs)]) == marked

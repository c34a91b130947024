import numpy as np
import pytest

from halluspan.errors import HalluspanError
from halluspan.features.syntax import has_syntax, syntax_features
from halluspan.records.record import parse_record
from halluspan.text.words import split_words

ANSWER = "Ana vino del Perú ."


def token(start, end, *words):
    keys = ("form", "upos", "head", "deprel")
    words = [dict(zip(keys, word, strict=True)) for word in words]
    return {"start": start, "end": end, "text": ANSWER[start:end], "words": words}


def syntax(**changes):
    sentence = [
        token(0, 3, ("Ana", "PROPN", 2, "nsubj:pass")),
        token(4, 8, ("vino", "VERB", 0, "root")),
        token(9, 12, ("de", "ADP", 5, "case"), ("el", "DET", 5, "det")),
        token(13, 17, ("Perú", "PROPN", 2, "obl")),
    ]
    stamp = {"format": "halluspan-syntax", "version": 1}
    return {**stamp, "tokens_only": False, "question": [], "answer": [sentence], **changes}


def record(field, answer=ANSWER):
    return parse_record({"answer": answer, "syntax": field}, 1)


def features(field, answer=ANSWER):
    return syntax_features(record(field, answer), split_words(answer))


def test_tags_and_tree_reach_their_words():
    columns = features(syntax())
    assert has_syntax(record(syntax()))
    assert columns["pos_name"][:4].tolist() == [1, 0, 0, 1]
    assert columns["pos_function"][:4].tolist() == [0, 0, 1, 0]
    assert columns["dep_subject"][:4].tolist() == [1, 0, 0, 0]
    assert columns["dep_depth"][:4].tolist() == [1, 0, 2, 1]
    assert columns["dep_head_distance"][:4].tolist() == [1, 0, 2, -3]
    assert columns["dep_children"][:4].tolist() == [0, 2, 0, 2]


def test_a_word_that_the_parser_skipped_is_unknown():
    assert all(np.isnan(column[4]) for column in features(syntax()).values())


@pytest.mark.parametrize("field", [None, "python", {"mine": 1}, syntax(tokens_only=True)])
def test_without_a_parse_the_same_columns_are_nan(field):
    columns = features(field)
    assert not has_syntax(record(field))
    assert list(columns) == list(features(syntax()))
    assert all(column.shape == (5,) and np.isnan(column).all() for column in columns.values())


def test_an_empty_answer_has_no_rows():
    assert {column.shape for column in features(syntax(answer=[]), "").values()} == {(0,)}


def test_a_cycle_ends():
    cycle = [token(0, 3, ("Ana", "X", 2, "dep")), token(4, 8, ("vino", "X", 1, "dep"))]
    assert features(syntax(answer=[cycle]))["dep_depth"][:2].tolist() == [2, 2]


def test_a_parse_of_another_answer_is_refused():
    with pytest.raises(HalluspanError, match="another answer"):
        features(syntax(), "Eva vino del Perú .")


def test_a_later_version_is_refused():
    with pytest.raises(HalluspanError, match="upgrade"):
        features(syntax(version=2))

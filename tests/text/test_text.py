import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from halluspan.text.lexicon import Lexicon
from halluspan.text.matching import ascii_digits, search_terms, terms
from halluspan.text.sentences import split_long, split_sentences
from halluspan.text.spans import mask_of, pool_mean, runs
from halluspan.text.words import split_words

PIECES = [
    *"aZ19 .,\n!桥。क्षिم१",
    "\u0301",
    "\u200d",
    "\ufe0f",
    "\u20e3",
    "👩‍👩‍👧",
    "🇸🇪",
    "\r\n",
    " 000",
    "\u0600",
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=30)


def pieces(text, ranges):
    return [text[start:end] for start, end in ranges]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It cost 42,000.50.", ["It", "cost", "42,000.50", "."]),
        ("1 200 000 habitants", ["1 200 000", "habitants"]),
        ("桥于1958年", ["桥", "于", "1958", "年"]),
        ("पुल १९३१ में", ["पुल", "१९३१", "में"]),
        ("👩‍👩‍👧 Cafe\u0301", ["👩‍👩‍👧", "Cafe\u0301"]),
        (" \n", []),
    ],
)
def test_words(text, words):
    assert pieces(text, split_words(text)) == words


@given(texts)
def test_words_are_ordered_and_never_split_a_grapheme(text):
    edges = split_words(text).ravel().tolist()
    assert edges == sorted(edges)
    assert set(edges) <= {0, *(match.end() for match in regex.finditer(r"\X", text))}


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith came in 1931.[1]", "He left."],
        ["Am 3. Mai kam er.", "Er war 42.", "Dann ging er!"],
        ["桥开放了。", "是的！"],
        ["पुल खुला।", "هل فتح؟", "Yes"],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert pieces(text, split_sentences(text)) == sentences


def test_a_lost_space_between_paragraphs_still_ends_a_sentence():
    text = "He lost the final.The crowd left."
    assert pieces(text, split_sentences(text)) == ["He lost the final.", "The crowd left."]


@given(texts, st.integers(4, 20))
def test_cutting_into_sentences_loses_no_character(text, longest):
    ranges = split_long(text, split_sentences(text), longest)
    assert all(0 < end - start <= longest for start, end in ranges)
    assert "".join("".join(pieces(text, ranges)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("42,000", "42 000"),
        ("42.000", "42000"),
        ("3,50", "3.5"),
        ("१९३१", "1931"),
        ("CAFÉ", "cafe"),
        ("1,00,000", "100000"),
    ],
)
def test_spellings_of_the_same_thing_match(one, other):
    assert terms(one) == terms(other)


@pytest.mark.parametrize(("one", "other"), [("3.5", "35"), ("420", "42,000"), ("100", "1"), ("0.500", "500")])
def test_different_numbers_do_not_match(one, other):
    assert terms(one) != terms(other)


def test_search_uses_character_pairs_where_there_are_no_spaces():
    assert search_terms("北京故宫 opening") == ["北京", "京故", "故宫", "openin"]


@given(texts)
def test_ascii_digits_keeps_offsets(text):
    assert len(ascii_digits(text)) == len(text)


@given(st.lists(st.booleans(), max_size=30))
def test_a_mask_survives_a_round_trip_through_ranges(flags):
    assert mask_of(len(flags), runs(np.array(flags, bool))).tolist() == flags


def test_pooling_skips_what_is_unknown():
    pooled = pool_mean(np.array([1, np.nan, 3, np.nan]), np.array([[0, 3], [3, 4]]))
    np.testing.assert_array_equal(pooled, [2, np.nan])


@pytest.mark.parametrize(
    ("word", "size"),
    [("kilo", 1), ("kilos", 2), ("km", 3), ("kn", 4), ("k", 4), ("kw", 5), ("kz", 5), ("kilox", None)],
)
def test_a_lexicon_takes_the_first_pattern_that_matches_the_whole_word(word, size):
    patterns = ("kilo", "kilos?", "k(m|g)", "kn{0,1}", "kw|kz")
    meaning = Lexicon([("length", at, each) for at, each in enumerate(patterns, 1)], "").meaning(word)
    assert (meaning and meaning.size) == size

from itertools import product

from halluspan.text import words

FLAG = "\U0001f1e9"
# One of each kind that joins a cluster or a word: prepended, marks, joiners, emoji, Hangul, a conjunct.
NEIGHBOURS = [
    "",
    *"a1. \n桥\u0600\u0d4e\u0301\u093e\u200c\u200d👩\u1100क",
    "क्",
    "्क",
    "👩\u200d",
    "\u200d👩",
    "1 000",
]


def test_words_around_a_run_of_flags_are_those_of_the_plain_pattern():
    for before, length, after in product(NEIGHBOURS, range(1, 10), NEIGHBOURS):
        text = (before + FLAG * length + after) * 2
        plain = [list(match.span()) for match in words._WORD.finditer(text) if match.lastindex]
        assert words.split_words(text).tolist() == plain, ascii(text)


def test_a_million_halves_of_flags_can_be_split():
    """In quadratic time, this would not finish."""
    assert len(words.split_words(FLAG * 1_000_001)) == 500_001

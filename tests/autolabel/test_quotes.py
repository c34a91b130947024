import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autolabel.prompt import Quote
from autolabel.quotes import place_quotes


def place(answer, quote, before="", after=""):
    return place_quotes(answer, [Quote(before=before, quote=quote, after=after)])[0]


@pytest.mark.parametrize(
    ("answer", "quote", "before", "after", "expected"),
    [
        ("In 1984 he left; in 1984 she came.", "1984", "left; in", "she came", (20, 24)),
        ("In 1984 he left; in 1984 she came.", "1984", "he lefft, in", "she cam", (20, 24)),
        ("Born in 1984, aged 19.", "19", "", "", (19, 21)),
        ("Born in 1984, aged 19.", "19", "Born in", "84, aged", (8, 10)),
        ("😀 It is **New\n York**.", "new york", "It is", "", (10, 19)),
        ("He wrote “Cafe\u0301” then.", "Café", "", "", (10, 15)),
        ("It was O’Neil.", "O'Neil", "", "", (7, 13)),
        ("他生于北京，死于北京。", "北京", "死于", "。", (8, 10)),
        ("ولد عام ١٩٨٤ في مصر", "1984", "", "", (8, 12)),
        ("Born in 1984.", "1985", "Born in", ".", None),
        ("Organic eggs.", "an ice", "", "", None),
        ("Born in 1984.", "", "Born in", ".", None),
    ],
)
def test_placing(answer, quote, before, after, expected):
    assert place(answer, quote, before, after) == expected


def test_repeats_with_the_same_context_are_taken_in_order():
    quotes = [Quote(before="is", quote="red", after=".")] * 3
    assert place_quotes("It is red. " * 3, quotes) == [(6, 9), (17, 20), (28, 31)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.text(min_size=1), st.text())
def test_a_true_quote_is_always_found(before, quote, after):
    assert place(before + quote + after, quote, before, after) is not None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*[st.text("ab北 ", max_size=12)] * 3)
def test_whole_context_settles_the_place(before, middle, after):
    quote = f"a{middle}b"
    assert place(before + quote + after, quote, before, after) == (len(before), len(before + quote))

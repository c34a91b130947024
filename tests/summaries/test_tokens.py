import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan.summaries.examples import Example
from halluspan.summaries.recipes import RECIPES
from halluspan.summaries.tokens import build_vocabulary, clean, cut_warning, pieces, tokenise

WORDS = {
    "ta": "பள்ளிக்கூடம்",
    "te": "హైదరాబాద్\u200cలో",
    "ml": "അവന്\u200d",
    "kn": "ರಾಜ್\u200cಕುಮಾರ್",
}
DRAVIDIAN = st.characters(min_codepoint=0xB80, max_codepoint=0xD7F, categories=["L", "M"])


@pytest.mark.parametrize("arch", RECIPES)
@pytest.mark.parametrize(("lang", "word"), WORDS.items())
def test_cleaning_keeps_vowel_signs_and_joiners(arch, lang, word):
    example = Example(1, f"{word}।", f"“{word}”, https://example.org/a?b=1 desk@example.org!", lang)
    assert tokenise(example, RECIPES[arch]) == [f"<{lang}>", word, "<sep>", word]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(DRAVIDIAN | st.sampled_from("\u200c\u200d"), min_size=1, max_size=40))
def test_no_dravidian_letter_or_sign_is_lost_or_parted(word):
    cleaned = clean(f"({word}).")
    assert cleaned == unicodedata.normalize("NFC", word)
    parts = pieces(cleaned, 5)
    assert "".join(parts) == cleaned
    assert all(unicodedata.category(part[0])[0] == "L" for part in parts[1:])


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("bilstm", ["abcdefghij", "abcde", "fghij", "kl", *["xxxxx"] * 10]),
        ("hybrid", ["abcdefghij", "abcde", "defgh", "ghijk", "jkl"]),
        ("bigru", ["abcdefghij", "abcdefghijkl", "x" * 50]),
    ],
)
def test_each_model_has_its_own_tokeniser(arch, expected):
    example = Example(1, "", f"ABCDEFGHIJ  abcdefghijkl\n{'x' * 50}", "en")
    assert tokenise(example, RECIPES[arch])[1:-1] == expected


def test_the_vocabulary_holds_tokens_seen_twice():
    assert build_vocabulary([["a", "b"], ["a"]]) == ["<pad>", "<unk>", "a"]


def test_a_cut_says_what_was_read():
    tokens = tokenise(Example(1, "d e f g", "a b c", "en"), RECIPES["bigru"])
    assert cut_warning(tokens, 9) is None
    assert cut_warning(tokens, 7) == "read 2 of the article's 4 tokens"
    assert cut_warning(tokens, 4) == "read 0 of the article's 4 tokens"
    assert cut_warning(tokens, 3) == "read 2 of the summary's 3 tokens and none of the article"

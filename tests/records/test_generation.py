from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers.pre_tokenizers import ByteLevel

from halluspan.records.generation import Generation, Logprob

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def aligned(tokens, answer):
    return Generation.from_tokens(tokens, [0.0] * len(tokens)).align(answer)


def drawn(token_numbers):
    return "".join("." if number < 0 else str(number) for number in token_numbers)


@pytest.mark.parametrize(
    ("tokens", "answer", "expected"),
    [
        (["It", " is", " 7"], "It is 7", "0011122"),
        (["Ein", "ĠB", "Ã¤", "r", "Ċ"], "Ein Bär\n", "00011234"),
        (["B", "ä", "r"], "Bär", "012"),
        (["▁It", "▁is"], "It is", "00111"),
        (["It▁", "is▁so"], "It is so", "00011111"),
        (["a", "<0x0A>", "b"], "a\nb", "012"),
        (["<bos>", "so", "<|im_end|>"], "so", "11"),
        (["<s>", "▁s", "</s>"], "s", "1"),
        (["so", "</s>"], "so</s>", "001111"),
        (["▁उत्तर", ":", "▁पुल", "▁बना"], "पुल बना", "2223333"),
        (["पुल"], "पुल ABC", "000...."),
        ([""], "ab", ".."),
        (["Hi", "<eos>"], "", ""),
        ([], "", ""),
        ([], "ab", ".."),
    ],
)
def test_each_character_gets_its_token(tokens, answer, expected):
    assert drawn(aligned(tokens, answer).last) == expected


@pytest.mark.parametrize("tokens", [["æ¡", "¥", "!"], ["<0xE6>", "<0xA1>", "<0xA5>", "!"]])
def test_a_character_split_across_tokens_gets_them_all(tokens):
    alignment = aligned(tokens, "桥!")
    end = len(tokens) - 1
    assert (alignment.first.tolist(), alignment.last.tolist()) == ([0, end], [end - 1, end])


def test_a_spare_logit_is_the_first_one():
    assert Generation.from_tokens(["a", "b"], [9, 1, 2]).scores == (1, 2)


@pytest.mark.parametrize("logits", [(0, 0), (-57.5, -0.01), (12.5, 1450)])
def test_logits_of_any_scale_are_kept(logits):
    assert Generation.from_tokens(["a", "b"], logits).scores == logits


def test_a_null_logit_is_unknown_and_an_infinite_one_finite():
    scores = Generation.from_tokens(["a", "b", "c"], [None, -np.inf, np.inf]).scores
    assert np.isnan(scores[0]) and -np.inf < scores[1] < 0 < scores[2] < np.inf


@pytest.mark.parametrize("very_unlikely", [-9999.0, -3.4e38, -np.inf])
def test_every_way_to_say_very_unlikely_is_the_same(very_unlikely):
    entries = [Logprob(token="a", logprob=very_unlikely), Logprob(token="b", logprob=-0.5)]
    assert Generation.from_logprobs(entries).scores == (-30, -0.5)


@pytest.mark.parametrize("halves", [([240, 159], [140, 137]), ([239, 191, 189], [239, 191, 189])])
def test_logprobs_align_by_bytes_even_if_the_server_lost_some(halves):
    entries = [Logprob(token="?", bytes=half, logprob=-1) for half in halves]
    entries.append(Logprob(token=" up", bytes=None, logprob=-1))
    alignment = Generation.from_logprobs(entries).align("🌉 up")
    assert alignment.first[0] in (0, 1) and drawn(alignment.last[1:]) == "222"


@seeded
@given(st.text(min_size=1, max_size=20), st.sets(st.integers(1, 60)))
def test_byte_level_tokens_cut_anywhere_align_exactly(answer, cuts):
    [(spelled, _)] = ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str(answer)
    edges = [0, *sorted(cut for cut in cuts if cut < len(spelled)), len(spelled)]
    alignment = aligned([spelled[start:end] for start, end in pairwise(edges)], answer)
    byte_edges = np.cumsum([0, *(len(character.encode()) for character in answer)])
    assert alignment.first.tolist() == (np.searchsorted(edges, byte_edges[:-1], "right") - 1).tolist()
    assert alignment.last.tolist() == (np.searchsorted(edges, byte_edges[1:] - 1, "right") - 1).tolist()


@seeded
@given(st.lists(st.text(max_size=4), max_size=6), st.text(max_size=12))
def test_unrelated_tokens_still_give_an_ordered_alignment(tokens, answer):
    alignment = aligned(tokens, answer)
    assert len(alignment.first) == len(alignment.last) == len(answer)
    assert np.all(
        (alignment.first >= -1) & (alignment.first <= alignment.last) & (alignment.last < len(tokens))
    )
    assert np.all(np.diff(alignment.last[alignment.last >= 0]) >= 0)

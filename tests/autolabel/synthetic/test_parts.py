from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autolabel.synthetic.changes import Changer
from autolabel.synthetic.claims import Claim, ClaimFinder
from autolabel.synthetic.frames import SLOT, frames
from autolabel.synthetic.language import languages
from autolabel.synthetic.names import Names
from autolabel.synthetic.pair import mark_difference, marked_ranges, unmarked
from autolabel.synthetic.sources import Sentence, Source, read_sources
from autolabel.synthetic.values import other_number, write_both, write_number


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [("is", "is not", "not"), ("is not", "is", "is"), ("4 June 1931", "4 July 1931", "July")],
)
def test_the_label_is_the_new_word_or_the_verb_left(old, new, label):
    marked = mark_difference(old, new)
    assert [unmarked(marked)[start:end] for start, end in marked_ranges(marked)] == [label]


@pytest.mark.parametrize(
    ("value", "style", "code", "written"),
    [
        (1_234_567, "rounded", "en", "about 1.2 million"),
        (1_234_567, "rounded", "zh", "约120万"),
        (42_000, "grouped", "de", "42.000"),
        (35, "words", "zh", "三十五"),
        (7, "words", "fi", "seitsemän"),
    ],
)
def test_number_styles(value, style, code, written):
    assert write_number(value, style, languages()[code]) == written


@settings(derandomize=True, deadline=None)
@given(st.integers(2, 10**9), st.sampled_from(sorted(languages())), st.integers(0, 999))
def test_no_style_hides_a_changed_number(value, code, seed):
    rng = Random(seed)
    right, wrong = write_both(value, other_number(value, [], rng), languages()[code], rng)
    assert right != wrong


def test_parallel_lists_have_one_length():
    for name in ("months", "weekdays", "numbers", "durations", "people", "cities", "countries"):
        assert len({len(getattr(language, name)) for language in languages().values()}) == 1


def test_frames_have_four_languages_and_agree_on_their_slots():
    for name, wordings in frames().items():
        slots = set(SLOT.findall(" ".join(wordings["en"])))
        assert len(set(wordings) - {"json"}) >= 4, name
        for code, texts in wordings.items():
            assert any(set(SLOT.findall(text)) == slots for text in texts), (name, code)


def test_a_sentence_is_supported_only_if_its_numbers_are(bridge):
    sources = read_sources(bridge)
    claims = ClaimFinder(sources, Names(sources)).claims(sources[0])
    paraphrases = " ".join(claim.text for claim in claims if claim.support == "paraphrase")
    assert "opened by Peter Quill on March 4, 1931." in paraphrases
    assert "1958" not in paraphrases


def test_a_fact_given_in_the_question_or_absent_from_the_grounds_is_not_changed():
    text = "In 1931 the bridge had 40 lamps and 17 benches."
    ground = Sentence("The bridge had 40 lamps in 1931.")
    source = Source(languages()["en"], "What did it have in 1931?", [ground], [])
    claim = Claim(source, text, "paraphrase", [ground], [ground])
    edits = Changer(claim, ground.text, Names([source]), Random(0)).edits()
    assert [text[edit.start : edit.end] for edit in edits] == ["40"]

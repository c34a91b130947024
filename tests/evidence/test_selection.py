from halluspan.evidence.selection import SentenceChooser
from halluspan.records.record import Record

FACT = "The Harlow Bridge opened in 1931."
FILLER = " ".join(f"Stall {number} sells bread on weekdays." for number in range(500))


def chosen(passages, sentence, question=""):
    return SentenceChooser(Record(1, "", question, tuple(passages))).select(sentence).text


def test_support_is_found_at_the_end_of_long_evidence():
    text = chosen([f"{FILLER} {FACT}"], "The bridge opened in 1958.")
    assert FACT in text
    assert len(text) < 400


def test_passages_that_are_silent_on_the_fact_change_nothing():
    sentence = "The Harlow Bridge opened in 1958."
    assert chosen(["Owls hunt in the night.", FACT, "Rye is a grass."], sentence) == chosen([FACT], sentence)


def test_a_sentence_with_two_facts_gets_both_of_their_sources():
    text = chosen(
        [f"{FACT} {FILLER} Ines Marlowe drew the plans."], "Marlowe planned the bridge, which opened in 1931."
    )
    assert FACT in text
    assert "Ines Marlowe" in text


def test_the_question_finds_evidence_for_a_bare_answer():
    assert FACT in chosen([f"{FILLER} {FACT}"], "1958.", "When did the Harlow Bridge open?")


def test_evidence_in_another_script_is_still_read():
    assert chosen(["桥是去年开放的。 它很长。"], "It opened last year.") == "桥是去年开放的。 它很长。"


def test_citation_marks_support_no_number():
    assert "3" not in SentenceChooser(Record(1, "", evidence=("It has two towers[3].",)))

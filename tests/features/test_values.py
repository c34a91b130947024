from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import halluspan
from halluspan.pipeline import annotator_pipeline
from halluspan.records.record import Record
from halluspan.text.lexicon import Lexicon, current_lexicon
from halluspan.text.values import find_values

EDITIONS = {
    n: Lexicon.load(Path(halluspan.__file__).with_name("legacy") / f"lexicon-{n}.json") for n in (1, 2)
}


def disputed(answer, evidence, question="", lexicon=None):
    pipeline = replace(annotator_pipeline(), lexicon=EDITIONS.get(lexicon, current_lexicon()))
    doc = pipeline.doc(Record(1, answer, question, (evidence,)))
    return {
        name: "".join(answer[start:end] for start, end in doc.words[flags > 0])
        for name, flags in doc.values.items()
        if name.startswith("other") and flags.any()
    }


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("It is 2 km long.", "It is 2,000 metres long."),
        ("It has twenty-five rooms.", "It has 25 rooms."),
        ("About 1.2 million live there.", "Dort leben 1.234.567 Menschen."),
        ("有三百五十人。", "It holds 350 people."),
        ("It lasts a year, or twelve months.", "La garantie dure 1 an, soit 12 mois."),
        ("It shuts at 5 pm.", "It shuts at 17:00."),
        ("It opens on 3 March 2021.", "opens: 2021-03-03"),
        ("Sales fell 5%, to $4m.", "Sales: -5%, 4 million dollars."),
        ("It ran in 2018–19.", "It ran from 2018 to 2019."),
        ("It opened in 1931 [1, 2][^3] (source 2)【4:0†a.pdf】.", "It opened in 1931."),
        ("You may pay once it is due.", "Pay on 4 June."),
        ("It cost £6.1 million.", "The bill was £6.1m."),
        ("It raised £5m in 2020.", "In 2020 £5m was raised."),
        ("Kids under 12 years pay $5.", "Under 12 $5."),
        ("It cost £5m.", "It cost GBP 5m, or 5m pounds."),
        ("Il reçoit 450 M€.", "Il reçoit 450 millions d'euros."),
        ("It opened in September 2020.", "It ran from Sep 2020 to Dec 2020."),
        ("It pays $0.32 a share.", "It pays 32 cents a share."),
        ("It costs £40.", "It costs 40 pounds."),
        ("It blows at 65 km/h.", "Sopla a 65 kilómetros por hora."),
        ("It covers 42 km².", "Es ist 42 Quadratkilometer groß."),
        ("Add 200 ml.", "Lisää 2 dl."),
        ("पुल १९३१ में खुला।", "पुल 1931 में खुला।"),
    ],
)
def test_another_way_to_write_a_value_is_not_disputed(answer, evidence):
    assert disputed(answer, evidence) == {}


@pytest.mark.parametrize(
    ("answer", "evidence", "expected"),
    [
        ("It opened in 1930.", "It opened in 1931.", {"other_digits": "1930"}),
        ("Sales: +5%.", "Sales: -5%.", {"other_digits": "5"}),
        ("It costs $40.", "It costs 40 euros.", {"other_unit": "40"}),
        ("It has 8 rooms.", "It has 20 rooms.", {"other_digits": "8"}),
        ("It has 19 rooms.", "Since 2019 it has 40 rooms.", {"other_digits": "19"}),
        ("It is 4000123456.", "It is 4000123457.", {"other_digits": "4000123456"}),
        ("Take 5 g a day.", "Take 5 mg a day.", {"other_unit": "g"}),
        ("It cost 4 billion.", "It cost 4 million.", {"other_unit": "billion"}),
        ("Er hat neun Türme.", "It has 4 towers.", {"other_words": "neun"}),
        ("保留三周。", "保留3天。", {"other_unit": "周"}),
        ("It came on 9 April.", "Llegó el 9 de junio.", {"other_date": "April"}),
        ("It shuts on Friday.", "It shuts on Sundays.", {"other_date": "Friday"}),
    ],
)
def test_a_changed_value_is_disputed_where_it_changed(answer, evidence, expected):
    assert disputed(answer, evidence) == expected


@pytest.mark.parametrize(
    ("answer", "evidence", "word"),
    [
        ("It blows at 65 km/h.", "It blows at 65 mph.", "km"),
        ("It covers 40 acres.", "Es sind 40 Hektar.", "acres"),
        ("Add 2 tablespoons.", "Añade 2 cucharaditas.", "tablespoons"),
        ("It holds 8 pounds.", "It holds 8 kg.", "pounds"),
        ("It costs £40.", "It costs $40.", "40"),
        ("It cost $5bn.", "It cost $5m.", "5bn"),
        ("Apre il 4 settembre.", "Apre il 4 ottobre.", "settembre"),
    ],
)
def test_the_second_lexicon_sees_more_and_the_first_stays_as_it_was(answer, evidence, word):
    assert list(disputed(answer, evidence, lexicon=2).values()) == [word]
    assert disputed(answer, evidence, lexicon=1) == {}


def test_a_number_from_the_question_is_not_the_answers_claim():
    assert disputed("Order 77 has left.", "It has left.", "Where is order 77?") == {}


@given(
    st.lists(
        st.sampled_from([*"019.,٣ 十万两-%²", "two", " km", " may", "9" * 400, "\U00010d41"])
        | st.text(max_size=3)
    ).map("".join)
)
def test_any_text_gives_values_inside_it(text):
    assert all(
        0 <= value.place[0] < value.place[1] <= len(text) for value in find_values(text, current_lexicon())
    )
    assert disputed(text + "x", text + "x").keys() <= {"other_digits"}


@pytest.mark.parametrize(("unit", "grams"), [("غرام", 1), ("جرام", 1), ("كيلوغرام", 1e3), ("كيلوجرام", 1e3)])
def test_both_arabic_spellings_of_gram_are_units(unit, grams):
    (value,) = find_values(f"5 {unit}", current_lexicon())
    assert (value.dimension, value.size) == ("mass", grams)

from dataclasses import replace
from random import Random

import pytest

from halluspan.pipeline import support_pipeline
from halluspan.records.record import parse_record

SALES = "| Quarter | Revenue |\n|---|---|\n| Q1 | $120,000 |\n| Q2 | $150,000 |"
IN_THOUSANDS = "Spending (£ thousands)\n\n| Area | 2024 |\n|---|---|\n| Food | 410 |\n| Rent | 265 |"
HOURS = {"hours": {"Monday": "9:00-17:00", "Tuesday": "9:00-17:00", "Wednesday": "9:00-13:00"}}


def statuses(answer, evidence, question="", reader="values.v4"):
    record = parse_record({"answer": answer, "evidence": evidence, "question": question}, 1)
    doc = replace(support_pipeline(), value_reader=reader).doc(record)
    return {name for name, flags in doc.values.items() if flags.any()}


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("It seats 250.", "It seats two hundred and fifty."),
        ("Es hat 42 Zimmer.", "Es hat zweiundvierzig Zimmer."),
        ("Usa 2 naranjas.", "Usa dos naranjas."),
        ("The rate is 47.3%.", {"rate": 0.473, "unit": None}),
        ("It is 68 °F.", "It is 20 °C."),
        ("It is 3.1 miles long.", "It is 5 km long."),
        ("It costs £40.", "It costs 40 pounds."),
        ("It weighs 40 lb.", "It weighs 40 pounds."),
        ("It is due on 4 March 2027.", {"due": "2027-03-04", "paid": False}),
        ("It shuts at 5 pm.", "It shuts at 17:00."),
        ("Revenue was $270,000 in all.", SALES),
        ("Revenue grew by $30,000, or 25%.", SALES),
        ("Food took £410,000, and both £675,000.", IN_THOUSANDS),
        ("There are 3 orders.", {"orders": [{"id": "A"}, {"id": "B"}, {"id": "C"}]}),
        ("It is open Monday to Tuesday, 9 am to 5 pm.", HOURS),
        ("3 nights cost $134 with the booking.", "Stay 3 nights. A night costs $42, and each booking $8."),
        ("It is $1,140 dearer. One costs $12,300 in all.", "One is $205 for 60 months; the other, $11,160."),
        ("The trip takes 150 minutes.", "The bus leaves at 9:15 and arrives at 11:45."),
        ("Expect it at 7:35.", {"pickup": "7:20", "delay_min": 15}),
        ("Return it by 19 March.", "It came on 5 March. Returns are taken for 14 days."),
        ("It opens from 8:0 am to 2:0 pm.", {"Sunday": "8:0-14:0"}),
        ("You ran 5.2 km.", {"distance_m": 5200}),
        ("Sow from February.", "| Crop | Sow |\n|---|---|\n| Leek | Feb–Apr |"),
        ("It took 610万円.", "| 店舗 | 売上（万円） |\n|---|---|\n| 港町 | 610 |"),
        ("The rent is $900.", {"rent_month": 900}),
        ("You must be 18 years old.", {"age_min": 18, "seats": 4}),
        ("It is 38 hours.", {"hours_week": 38, "seats": 4}),
        ("It fell below zero overnight, to about 5 °C.", "It was -5 °C overnight."),
        ("最高は3℃、最低は氷点下11℃です。", {"最高_c": 3, "最低_c": -11}),
        ("最低は-11℃です。", {"low_c": -11, "day": "Monday"}),
        ("The low is –11 °C.", {"low_c": -11, "day": "Monday"}),
    ],
)
def test_a_right_value_is_borne_out(answer, evidence):
    assert (found := statuses(answer, evidence))
    assert not found & {"absent", "conflict"}


@pytest.mark.parametrize(
    ("answer", "evidence", "status"),
    [
        ("It opened in 2000.", "It opened in 1958.", "absent"),
        ("It needs Python 3.1.", "It needs Python 3.10.", "conflict"),
        ("It runs 16.2.1.", "It runs 16.1.2.", "conflict"),
        ("Store it at 12 °C.", "Store it at -12 °C.", "conflict"),
        ("It is due on 3 April.", "It is due on 2027-03-04.", "conflict"),
        ("It weighs 40 lb.", "It costs £40.", "conflict"),
        ("It is 7 miles long.", "It is 7 km long.", "conflict"),
        ("Revenue grew by 35%.", SALES, "absent"),
        ("Revenue was $290,000 in all.", SALES, "absent"),
        ("It is open Monday to Wednesday, 9 am to 5 pm.", HOURS, "conflict"),
        ("It has a 200 TiB disk.", {"disk_gib": 200, "cores": 8}, "conflict"),
        ("It cost 640 thousand euros.", "It cost 640 million euros.", "conflict"),
        ("It runs version 16.1.2.", {"version": "16.11.2"}, "conflict"),
        ("最高は3℃、最低は氷点下11℃です。", {"最高_c": -3, "最低_c": -11}, "conflict"),
        ("It opens at 8:0 pm.", {"Sunday": "8:0-14:0"}, "absent"),
        ("Logs are kept for 30 weeks.", {"retention_days": 30, "seats": 4}, "conflict"),
        ("It costs $0.", {"price": 20, "fee": 5}, "absent"),
        ("Expect it at 7:45.", {"pickup": "7:20", "delay_min": 15}, "absent"),
    ],
)
def test_a_wrong_value_is_not(answer, evidence, status):
    assert status in statuses(answer, evidence)


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("Es beginnt am 1.3.25.", "Es beginnt am 01.03.2025 und endet am 1.4.25."),
        ("It needs 3.11.0.", "It needs 3.11, and was built on 3.12.1."),
        ("It runs 2.4.1.", "It runs 2.4.1.300, and ran 2.3.9 before."),
        ("Use 10.0.1.x.", "Use 10.0.1.5, with release 10.2.3."),
        ("Sales were €45 million.", {"sales_m_eur": 45, "shops": 7}),
    ],
)
def test_another_way_to_write_a_value_is_no_conflict(answer, evidence):
    assert "conflict" not in statuses(answer, evidence)


def test_a_length_of_time_may_cross_a_leap_day():
    assert "derived" in statuses("It lasts 14 days.", "It runs from 20 February to 5 March 2028.")


def test_a_large_table_does_not_make_every_number_derivable():
    random = Random(0)
    table = "Shop,Sales\n" + "\n".join(f"S{row},{random.randrange(100, 999)}" for row in range(200))
    found = [statuses(f"Sales came to {random.randrange(1000, 1999)}.", table) for _ in range(40)]
    assert sum("derived" in each for each in found) <= 4


def test_a_number_that_the_user_gave_conflicts_with_nothing():
    assert statuses("After 6 years you qualify.", "Notice is 6 weeks.", "And after 6 years?") == {"asked"}


def test_a_number_in_the_place_of_the_evidences_own_is_not_taken_for_a_sum():
    assert "derived" not in statuses(
        "Plant them 30 cm apart, in rows of 75 cm.", "Plant 45 cm apart, in rows of 75 cm."
    )


def test_a_model_that_names_the_earlier_reader_keeps_its_statuses():
    assert statuses("It cost 640 thousand euros.", "It cost 640 million euros.", reader="values.v2") == {
        "derived"
    }
    assert "absent" in statuses("Expect it at 7:35.", {"pickup": "7:20", "delay_min": 15}, reader="values.v2")

"""Values as programs and other languages write them, and numbers that are no amounts."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.pipeline import support_pipeline
from halluspan.records.record import parse_record
from halluspan.text.lexicon import Lexicon, current_lexicon
from halluspan.values.statement import read_statement

IN_MILLIONS = "In millions of USD\n\n| Item | 2024 |\n|---|---|\n| Revenue | 4,820 |"
PIECES = [*"0123456789 .,:-_$½万만折MBGhms\u1680", "오후 ", "시", " million", "timeout=", "T12:00:00", "_ms:"]


def statuses(answer, evidence, **parts):
    doc = replace(support_pipeline(), **parts).doc(parse_record({"answer": answer, "evidence": evidence}, 1))
    return {name for name, flags in doc.values.items() if flags.any()}


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("It opens at **8** PM.", "It opens at 20:00."),
        ("Revenue was $1.9B.", "Revenue was $1.9 billion."),
        ("Revenue was $4.82 billion.", IN_MILLIONS),
        ("It costs between $3 million and $4 million.", "It costs $3-4 million."),
        ("The disk is 98 GB.", "The disk is 98G."),
        ("The timeout is 30 minutes.", {"timeout": "30m", "ok": True}),
        ("It was 768m.", "mem_limit: 768m"),
        ("The limit is 10 MB.", "The limit is 10_485_760 bytes."),
        ("It took 3 minutes 32 seconds.", {"duration_seconds": 212, "ok": True}),
        ("料金は1万2800円です。", "料金は12,800円です。"),
        ("Cuesta 25 mil euros.", "Cuesta 25.000 euros."),
        ("Den går 7 mil på en laddning.", "Den går 70 km på en laddning."),
        ("Arriva alle 19.55.", "Arriva alle 19:55."),
        ("Saat 14.30 gibi, yani 14.30 civarı.", {"from": "14:30", "ok": True}),
        ("오후 6시 45분에 출발합니다.", {"departure": "18:45", "ok": True}),
        ("It starts at 4:00 PM CET.", {"start": "2025-01-21T15:00:00Z", "ok": True}),
        ("It is due on 2025-04-30.", "It is due on April 30, 2025."),
        ("It comes on Tuesday, March 11.", {"eta": "2025-03-11", "ok": True}),
        ("Call (800) 555-0142.", {"phone": "+18005550142", "ok": True}),
        ("The fix is 4be81d0.", "The fix is commit 4be81d09c3a7."),
        ("It lost money in FY23.", "It lost money in FY2023, but not in FY2024."),
        ("It uses TypeScript 5.4.", {"typescript": "5.4.5", "ok": True}),
        ("A visit costs $0.", "A visit is free."),
        ("It opens at 8 am.", "It is open 8-8 pm."),
        ("Breakfast starts at 7 AM.", "Breakfast 7-10am. Dinner 7pm-10pm."),
        ("It shuts at 5:30 PM.", "Open 8:30 - 5:30"),
        ("The last train is at 18:40.", "The last train is at 18.40."),
        ("It ends on August 31, 2025.", "It ends on 8/31/25."),
        ("Es kommt am 7.3. an.", {"eta": "2025-03-07", "ok": True}),
        ("It has 1.2 million users.", "Revenue was $1.2 billion. It has 1,204,000 users."),
        ("Assets were $512.2 billion.", "(in millions)\nTotal assets $ 512,163"),
        ("The window is 128K.", {"window": 131072, "ok": True}),
        ("It is in us-east-1.", {"zone": "us-east-1a", "ok": True}),
        ("It took 14.5 seconds.", "Finished in 14.520s"),
    ],
)
def test_a_right_value_is_borne_out(answer, evidence):
    assert (found := statuses(answer, evidence))
    assert not found & {"absent", "conflict", "maybe_derived"}


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("Take 10 mg.", ["Take 10 micrograms.", "It upsets 1 in 10 people."]),
        ("You get 4 months.", "Section 4. You get four weeks."),
        ("Uploads may be 25 GB.", "MAX_UPLOAD_MB=25"),
        ("The limit is 512 GiB.", "memory: 512Mi"),
        ("The low is 4°F.", {"low": -4, "high": 8}),
        ("The refund was $42.50.", {"amount": 42.5, "currency": "EUR"}),
        ("Custa R$ 49,50.", "It costs $49.50."),
        ("Revenue was $4.82 million.", IN_MILLIONS),
        ("Es waren 2,4 Billionen.", "It was $2.4 billion."),
        ("체험 기간은 14개월입니다.", "The trial lasts 14 days."),
        ("Sale a las 6:45 a. m.", {"departure": "18:45", "ok": True}),
        ("It comes on Friday, March 11.", {"eta": "2025-03-11", "ok": True}),
        ("Sie ist am 30.05.2025 fällig.", {"due": "2025-04-30", "ok": True}),
        ("The host is db-prod-07.", "The host db-prod-02 failed 5 times."),
        ("It runs on t3.xlarge.", "It runs on t3.large."),
        ("The GPU is an H100.", "The GPU is an A100-SXM4."),
        ("The address is 192.168.10.1.", {"ip": "192.168.1.10", "ok": True}),
        ("It costs 890 euros.", {"price_usd": 890, "ok": True}),
        ("The limit is $12 million.", {"limit": 12000, "ok": True}),
        ("The dividend is $24.", "The dividend is 24 cents."),
        ("The error rate is 37%.", {"error_rate": 0.037, "ok": True}),
        ("Es kommt am 03.07.2025.", {"eta": "2025-03-07", "ok": True}),
        ("Sale a las 9:30 de la noche.", {"departure": "09:30", "ok": True}),
    ],
)
def test_a_wrong_value_is_in_conflict(answer, evidence):
    assert "conflict" in statuses(answer, evidence)


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("Set `timeout_ms: 500`", "The timeout is 500 ms."),
        ("Prices rose in mid-2023.", "Prices rose in June 2023, after falling in mid-2022."),
        ("The amount is ¥5,000.", {"object": "charge", "amount": 5000, "currency": "JPY"}),
        ("It costs $35.", "| Finish | Price |\n|---|---|\n| Sterling | 35 |"),
        ("Sales rose 15%.", {"sales_2023": 200, "sales_2024": 230, "churn": 0.015}),
        ("The night shift ends at 6:00 am.", "The night shift runs 10:00-6:00."),
        ("The memorial is 30 metres tall.", "The memorial is 30m tall."),
        ("Sie kommt am 15.03.2025.", "Heute ist der 14.03.2025. Sie kommt morgen."),
        ("It rose from $900 to $1.2 million.", "It cost $900 in 1950. It sold for $1.2 million."),
        ("In 2025 it is on Thursday, December 25.", "It was on 2024-12-25. Next it is on a Thursday."),
        ("Both cost $5 million.", "One cost $2 million and the other $3 million. It has 5 thousand staff."),
    ],
)
def test_what_only_looks_like_a_slip_is_no_conflict(answer, evidence):
    assert "conflict" not in statuses(answer, evidence)


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("The file is 2 MB.", {"downloads": 2000000, "size_mb": 5}),
        ("The fee is $0.", "The fee is $25. Feel free to ask."),
        ("Call (212) 555-0199.", "Call 555-0199, in area code 415."),
    ],
)
def test_what_only_looks_like_a_value_does_not_bear_it_out(answer, evidence):
    assert statuses(answer, evidence) - {"stated"}


def test_a_scale_in_a_word_that_we_lack_is_no_conflict():
    assert "conflict" not in statuses(
        "Costa 1,36 milioni.", "| Voce | Migliaia |\n|---|---|\n| Personale | 1.360 |"
    )


@pytest.mark.parametrize(
    ("answer", "evidence", "restated"),
    [
        ("It locks for **60 minutes**.", "It locks for 1 hour.", {"60 minutes": "1 hour"}),
        ("It weighs 980 g.", {"box": {"weight_kg": 2}, "lid": {"weight_kg": 0.98}}, {"980 g": "0.98"}),
        ("It cost $1.75 million.", "It cost $1,750,000.", {"1.75 million": "1,750,000"}),
        ("It cost 2 million dollars.", "It cost 2,000,000 dirhams.", {}),
        ("It locks for 50 minutes.", "It locks for 1 hour.", {}),
        ("It locks for 1 hour.", "It locks for 1 hour, or 60 minutes.", {}),
    ],
)
def test_only_a_right_conversion_is_read_as_the_evidence_has_it(answer, evidence, restated):
    doc = support_pipeline().doc(parse_record({"answer": answer, "evidence": evidence}, 1))
    assert {answer[start:end]: written for (start, end), written in doc.restated} == restated


def test_a_stored_model_keeps_its_reader_and_its_lexicon():
    assert statuses("The host is db-07.", "The host db-02 failed 5 times.", value_reader="values.v3") == {
        "maybe_derived"
    }
    lexicon = replace(current_lexicon(), respellings=())
    assert statuses("The disk is 98 GB.", "The disk is 98G.", lexicon=lexicon) == {"conflict"}


def test_summer_time_has_one_offset():
    assert statuses("It is at 3 pm PDT.", "It is at 22:00 UTC.") == {"derived"}
    assert statuses("It is at 3 pm PDT.", "It is at 23:00 UTC.") == {"absent"}


def test_an_offset_from_utc_is_no_time():
    stated = read_statement("2025-09-04T15:00:00-07:00, and 9:00-17:00", current_lexicon())
    assert [time.spelling for time in stated.times] == ["15:00", "9:00", "17:00"]


def test_a_lexicon_keeps_its_respellings(tmp_path):
    current_lexicon().save(tmp_path / "lexicon.json")
    assert Lexicon.load(tmp_path / "lexicon.json").digest == current_lexicon().digest


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_every_value_has_a_place_in_the_text_as_written(text):
    stated = read_statement(text, current_lexicon())
    for start, end in (each.place for each in (*stated.numbers, *stated.times, *stated.days)):
        assert 0 <= start < end <= len(text)

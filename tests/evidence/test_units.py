import pytest

from halluspan.evidence.context import ContextChooser
from halluspan.evidence.units import cut_into_units
from halluspan.records.record import parse_record


def record(evidence, question=""):
    return parse_record({"answer": "a", "question": question, "evidence": evidence}, 1)


def read(evidence, question=""):
    return [unit.text for unit in cut_into_units(record(evidence, question))]


@pytest.mark.parametrize(
    "table",
    [
        "| Plan | Audit log |\n|---|---|\n| Starter | ✗ |\n| Team | ✓ |",
        "Plan,Audit log\r\nStarter,no\r\nTeam,yes\r\n",
        "Plan\tAudit log\nStarter\tno\nTeam\tyes",
    ],
)
def test_a_value_stays_with_its_header_and_row(table):
    assert read(table) == ["• Plan: Starter; Audit log: no.", "• Plan: Team; Audit log: yes."]


def test_json_reads_as_words_and_each_record_stays_apart():
    units = cut_into_units(record({"hotels": [{"name": "Brisa", "petsAllowed": False}, {"wifi": None}]}))
    assert [(unit.text, unit.path) for unit in units] == [
        ("• hotels – name: Brisa; pets allowed: no.", ("hotels", 0)),
        ("• hotels – wifi: unknown.", ("hotels", 1)),
    ]


@pytest.mark.parametrize("key", ["amount_cents", "importo_centesimi", "цена_коп", "运费_分"])
def test_cents_are_read_as_money(key):
    assert read({key: 1250, "ok": True})[0].endswith(": 12.50; ok: yes.")


def test_minutes_are_not_cents():
    assert "1250" in read({"时长_分": 1250, "ok": True})[0]


def test_what_the_user_states_is_evidence_but_not_what_they_ask():
    assert read("It is blue.", "I live in Oslo. Did it open in 1958?") == ["It is blue.", "I live in Oslo."]


def test_short_evidence_is_read_whole_and_long_evidence_in_its_own_order():
    stalls = [f"Stall {number} sells bread." for number in range(300)]
    chooser = ContextChooser(record([" ".join(stalls), "The Harlow Bridge is old. It opened in 1931."]))
    wanted = [chooser.select("It opened in 1931.", ""), chooser.select("Stall 7 sells bread.", "")]
    chosen = chooser.context(wanted, 60)
    assert chosen == sorted(chosen)
    assert {7, 300, 301} <= set(chosen)
    assert len(chosen) < 15
    assert len(chooser.context(wanted, 10_000)) == 302

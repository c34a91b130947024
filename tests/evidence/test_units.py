import pytest

from halluspan.components import find
from halluspan.evidence.context import ContextChooser
from halluspan.evidence.units import Cutter
from halluspan.records.record import parse_record


def record(evidence, question=""):
    return parse_record({"answer": "a", "question": question, "evidence": evidence}, 1)


def read(evidence, question=""):
    return [unit.text for unit in Cutter().units(record(evidence, question))]


@pytest.mark.parametrize(
    "table",
    [
        "| Plan | Audit log |\n|---|---|\n| Starter | ✗ |\n| Team | ✓ |",
        "+---+---+\n| Plan | Audit log |\n+---+---+\n| Starter | no |\n| Team | yes |\n+---+---+",
        "\ufeffPlan,Audit log\r\nStarter,no\r\nTeam,yes\r\n",
        "Plan\tAudit log\nStarter\tno\nTeam\tyes",
        "<table><tr><th>Plan<th>Audit&nbsp;log<tr><td>Starter<td>no<tr><td><b>Team</b></td><td>✓</td></table>",
    ],
)
def test_a_value_stays_with_its_header_and_row(table):
    assert read(table) == ["• Plan: Starter; Audit log: no.", "• Plan: Team; Audit log: yes."]


def test_json_reads_as_words_and_each_record_stays_apart():
    units = Cutter().units(record({"hotels": [{"name": "Brisa", "petsAllowed": False}, {"wifi": None}]}))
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


@pytest.mark.parametrize(
    ("text", "units"),
    [
        (
            "NAME      STATUS     RESTARTS\nsearch-0  Running    0\nsearch-1  OOMKilled  6",
            [
                "• NAME: search-0; STATUS: Running; RESTARTS: 0.",
                "• NAME: search-1; STATUS: OOMKilled; RESTARTS: 6.",
            ],
        ),
        ("       total   used\nSwap:   4096   1536", ["• Swap:; total: 4096; used: 1536."]),
        (
            'name,stock\n"Cable, long",450\nLamp,12',
            ["• name: Cable, long; stock: 450.", "• name: Lamp; stock: 12."],
        ),
        ("Joining fee | £15\nMonthly fee | £30", ["• Joining fee; £15.", "• Monthly fee; £30."]),
        ("Size,10,20\nPrice,5,8", ["• Size: Price; 10: 5; 20: 8."]),
        ("Status    Shipped\nItems     3", ["Status Shipped", "Items 3"]),
        ("<table><tr><td>Name<td>Ana<tr><td>p<td><0.05, n> 3</table>", ["• Name; Ana.", "• p; <0.05, n> 3."]),
        ("Item | 2023\nRent | 4100", ["• Item: Rent; 2023: 4100."]),
        ("Deductible: $1,500\nMaximum: $6,500", ["Deductible: $1,500", "Maximum: $6,500"]),
        ("  -q  Say less\n  -v  Say more", ["-q Say less", "-v Say more"]),
        (
            "\tat Pool.get(Pool.java:181)\n\tat Main.run(Main.java:57)",
            ["at Pool.get(Pool.java:181)", "at Main.run(Main.java:57)"],
        ),
    ],
)
def test_tables_are_told_from_lines_that_only_look_like_them(text, units):
    assert read(text) == units


def test_a_title_and_blank_rows_do_not_part_a_spreadsheets_rows_from_their_header():
    clean, saved = (
        "name,stock,price\nLamp,12,5\nDesk,3,90",
        "Stock,,\nname,stock,price\nLamp,12,5\n,,\n\nDesk,3,90",
    )
    assert read(saved) == ["Stock,,", *read(clean)]
    assert read(f"{clean}\n\ncity,shops,staff\nOslo,2,9")[2] == "• city: Oslo; shops: 2; staff: 9."


def test_a_pages_line_break_parts_no_value_but_a_logs_does():
    opening = "In the third quarter of the year the revenue was"
    assert (
        read(f"{opening} $612 mil-\nlion.")
        == read(f"{opening}\n$612 million.")
        == [f"{opening} $612 million."]
    )
    assert len(read("10:01 the worker was stopped with the exit code 137\nworker: started again.")) == 2


@pytest.mark.parametrize(
    ("evidence", "spelled"),
    [
        ({"createdAt": 1751328000000, "ok": 1}, "created at: 2025-07-01 00:00 UTC"),
        ({"views": 1751328000, "ok": 1}, "views: 1751328000;"),
        ({"duration": "PT1H55M", "ok": 1}, "duration: 1 hour 55 minutes"),
        ({"object": "charge", "amount": 14999, "currency": "usd"}, "amount: 149.99 ("),
        ({"object": "charge", "amount": 14999, "currency": "jpy"}, "amount: 14999;"),
        ("{'in_stock': False, 'price': Decimal('9.50')}", "in stock: no; price: 9.50"),
        ("[(datetime.datetime(2025, 3, 7, 18, 42, 11), 'Ana')]", "2025-03-07 18:42, Ana"),
    ],
)
def test_what_programs_write_is_spelled_out(evidence, spelled):
    assert spelled in read(evidence)[0]


def test_deep_json_is_still_read():
    assert read('{"a":' * 400 + "7" + "}" * 400)[0].endswith("(a: 7).")


def test_a_model_that_names_the_earlier_chooser_keeps_its_units():
    given = record(["Joining fee | £15\nMonthly fee | £30", {"id": "a/b.md", "created": 1751328000}])
    chooser = find("chooser", "context.v1")(given)
    assert [unit.text for unit in chooser.units] == [
        "• Joining fee: Monthly fee; £15: £30.",
        "id: a/b.md; created: 1751328000.",
    ]
    assert not chooser.addresses

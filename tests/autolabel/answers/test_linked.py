import re
from itertools import islice

from autolabel.answers.formulas import with_formulas, worked
from autolabel.answers.linked import linked, tossed, versions_of
from autolabel.answers.misworked import misworked

ITEM = {
    "lang": "en",
    "evidence": {"open": "[[1:true|false]]", "fee": "[[2:5|12]]", "note": "Room [[2:A|B]]"},
    "turns": [["Is it open?", "[[1:Yes|No]], it is [[1:open|shut]]. It costs [[2:5|12]]{{.|u: in cash.}}"]],
}


def marked(row, name="hard_labels"):
    return [row["answer"][start:end] for start, end in row[name]]


def test_a_coin_picks_the_same_side_everywhere_and_literals_become_json():
    assert tossed(ITEM["evidence"], {"1": True, "2": False}) == {"open": False, "fee": 5, "note": "Room A"}


def test_a_link_is_labelled_wrong_exactly_where_it_disagrees_with_its_evidence():
    rows = list(versions_of(ITEM, "shop"))
    for row in rows:
        says_open, fee = row["answer"].startswith("Yes"), re.search(r"\d+", row["answer"])[0]
        expected = (
            [] if says_open == row["evidence"]["open"] else [["No", "shut"], ["Yes", "open"]][says_open]
        )
        assert marked(row, "contradicted") == expected + [fee] * (int(fee) != row["evidence"]["fee"])
        assert marked(row, "unsupported") == ["in cash."] * ("cash" in row["answer"])
    right, wrong = ({row["answer"] for row in rows if bool(row["hard_labels"]) == each} for each in (0, 1))
    assert right & wrong


def test_no_template_leaves_its_syntax_in_a_row():
    rows = list(linked())
    assert len(rows) > 10_000
    syntax = re.compile(r"\|[rcu]:|\[\[\d+:")
    assert [row["id"] for row in rows if syntax.search(str(list(row.values())))] == []


def test_a_slip_keeps_the_form_of_its_number_and_a_miscopy_takes_one_from_the_evidence():
    item = {"id": "a", "evidence": "Rent is 1,200 and was 1,150. The fee is 35."}
    slip, miscopy = misworked([item | with_formulas("At 1,200 a month, it is [[14,400=1200*12]] a year.")])
    [moved] = marked(slip)
    assert re.fullmatch(r"\d\d,\d00", moved) and moved != "14,400"
    assert miscopy["answer"] == "At 1,150 a month, it is 14,400 a year."
    assert marked(miscopy) == ["1,150"]


def test_a_misworked_answer_differs_from_its_right_one_only_on_its_label():
    right = {item["id"]: item for item in islice(worked(), 2000)}
    for row in misworked(right.values()):
        [(start, end)], before = row["hard_labels"], right[row["id"].rpartition("-")[0]]["answer"]
        assert row["answer"][start:end] != before[start:end]
        assert row["answer"][:start] + row["answer"][end:] == before[:start] + before[end:]

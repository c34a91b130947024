import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save

from halluspan import Detector, HalluspanError
from halluspan.model.folder import Model, model_folder
from halluspan.pipeline import Role
from halluspan.records.record import Record

TICKETS = "day,tickets,agents\nMonday,148,6\nTuesday,173,7\nWednesday,129,6\nThursday,196,8\nFriday,161,7"
ORDER = {"items": [{"name": "lamp", "qty": 2, "price": 34.5}, {"name": "tray", "qty": 3, "price": 13.2}]}
CASES = [
    ("How many tickets came in all?", TICKETS, "There were {} tickets in all.", "807", "827"),
    ("What do the items cost together?", ORDER, "The items come to ${} in total.", "108.60", "106.80"),
    (
        "Um wie viel stieg der Umsatz?",
        "Der Umsatz stieg von 640 auf 755 Euro.",
        "Er stieg um {} %.",
        "18,0",
        "19,4",
    ),
    ("还剩多少预算？", {"预算": 5400, "已用": 3175}, "还剩{}元预算。", "2225", "2325"),
]


@pytest.fixture(scope="module", params=["fast", "full"])
def detector(request):
    return Detector.load(request.param, device="cpu")


@pytest.mark.parametrize(("question", "evidence", "answer", "right", "wrong"), CASES)
def test_a_right_result_is_clean_and_a_slip_is_marked(detector, question, evidence, answer, right, wrong):
    assert not detector.detect(answer.format(right), question=question, evidence=evidence).spans
    [span] = detector.detect(answer.format(wrong), question=question, evidence=evidence).spans
    assert wrong in span.text
    assert span.type == "contradicted"


def test_a_wrong_sum_shows_the_values_that_it_should_come_from(detector):
    evidence = {"account": 88412, "budget": 5400, "spent": 3175, "members": 14}
    [span] = detector.detect(
        "You have 2,325 left.", question="How much budget is left?", evidence=evidence
    ).spans
    assert [source.path for source in span.sources] == [("budget",), ("spent",)]
    assert span.correction is None


@pytest.mark.parametrize(
    ("evidence", "total", "is_right"),
    [
        (TICKETS, "80,700", False),
        (TICKETS, "807,000", False),
        (f"I'm told that 2 million people live here.\n\n{TICKETS}", "80,700", False),
        (f"Tickets, in thousands\n\n{TICKETS}", "807,000", True),
    ],
    ids=["hundredfold", "thousandfold", "beside-a-million", "in-thousands"],
)
def test_a_sum_may_move_its_point_only_if_the_evidence_names_a_scale(evidence, total, is_right):
    _, after = statuses(f"There were {total} tickets in all.", evidence)
    assert any(after["derived"]) == is_right


def statuses(answer, evidence, model="fast"):
    judge = Model.load(model_folder(model)).judges[Role.support]
    doc = judge.pipeline.doc(Record(0, answer, "", (evidence,)))
    revised = judge.workings.revised(doc, judge.pipeline.lexicon).doc
    return [{name: flags.tolist() for name, flags in each.values.items()} for each in (doc, revised)]


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("The bridge opened in 1958.", "The bridge opened in 1931. It is 420 m long and has 27 piers."),
        ("Together the bags weigh 68.3 lb.", "One bag weighs 23 kg and the other 8 kg. Each may cost $45."),
        (
            "In all, 7,204 were sold.",
            "shop,sold\n"
            + "\n".join(f"{'Long Lane ' * 9}{chr(65 + at % 26)},{100 + at}" for at in range(60)),
        ),
        ("It took 46 days.", "It ran from 15 January 2024 to 1 March 2024."),
        ("The change is -115.", "It was 640 before and 755 after."),
        ("It has 14 rooms.", "It has rooms."),
        ("It is 0, or 1e400, or " + "9" * 29 + ".", "It is 0. It was 0."),
        ("In all it is 12345.", " ".join(f"{at}," for at in range(200, 400))),
    ],
    ids=[
        "miscopied",
        "other-units",
        "rows-left-out",
        "leap-year",
        "sign",
        "no-operands",
        "odd-numbers",
        "too-many-operands",
    ],
)
def test_a_number_that_is_not_worked_out_keeps_its_status(answer, evidence):
    before, after = statuses(answer, evidence)
    assert before == after


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(model_folder("fast"), tmp_path / "stored")


def test_a_model_of_version_4_has_no_workings(folder):
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    del manifest["judges"]["support"]["settings"]["workings"]
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": 4}), encoding="utf-8")
    (folder / "workings.safetensors").unlink()
    assert Model.load(folder).judges[Role.support].workings is None
    assert Detector.load(folder).detect("It opened in 1958.", evidence="It opened in 1931.").spans


def test_a_model_with_the_first_workings_keeps_them_when_saved_again(folder, tmp_path):
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text("utf-8").replace("workings.v2", "workings.v1"), "utf-8")
    Model.load(folder).save(tmp_path / "again")
    cases = [("There were 80,700 tickets in all.", TICKETS), ("It is 42,000 m long.", "It is 420 m long.")]
    cleared = [any(statuses(*case, tmp_path / "again")[1]["derived"]) for case in cases]
    assert cleared == [True, False]


@pytest.mark.parametrize("content", [b"cut off", save({"buckets": np.zeros((2, 2))})])
def test_damaged_weights_are_refused_by_name(folder, content):
    (folder / "workings.safetensors").write_bytes(content)
    with pytest.raises(HalluspanError, match=r"workings\.safetensors: cannot read"):
        Detector.load(folder)

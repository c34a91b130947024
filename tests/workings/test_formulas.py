from random import Random

import numpy as np
import pytest

from encoder.workings.steps import steps_for
from halluspan.pipeline import support_pipeline
from halluspan.records.record import parse_record
from halluspan.workings.formula import POWERS, Kind, stacks_along
from halluspan.workings.numbers import Zone
from halluspan.workings.page import pages
from halluspan.workings.problem import Problem

ORDERS = (
    "| Item | Status | Qty | Price |\n|---|---|---|---|\n"
    "| Lamp | paid | 2 | 34.5 |\n| Tray | open | 3 | 13 |\n| Arm | paid | 4 | 89 |"
)


def page_of(answer, evidence, question=""):
    pipeline = support_pipeline()
    doc = pipeline.doc(parse_record({"answer": answer, "evidence": evidence, "question": question}, 1))
    [(page, places)] = pages(doc, range(len(doc.claims)), pipeline.lexicon)
    return page, places


def steps_of(formula, answer, evidence):
    page, [at, *_] = page_of(answer, evidence)
    return steps_for(formula, page, at, problem := Problem.of(page, at)), problem


@pytest.mark.parametrize(
    ("answer", "amounts"),
    [
        ("It took 2 hours and 30 minutes.", [150]),
        ("It took 2h 30m.", [150]),
        ("実働は10時間15分です。", [615]),
        ("利益は6億1,500万円でした。", [615e6]),
        ("It costs $1.2 million, or 40 more.", [1.2e6, 40]),
        ("It takes 3 hours or 45 minutes.", [3, 45]),
        ("It leaves at 2:15 pm.", [855]),
        ("1. Pay 40.\n2. Wait 7 days [1].", [40, 7]),
    ],
)
def test_a_number_in_parts_is_one_and_numbering_is_none(answer, amounts):
    page, places = page_of(answer, "It is 5.")
    assert [page.numbers[at].amount for at in places] == amounts


def test_two_dates_differ_by_their_days():
    page, _ = page_of("It took 19 days.", {"from": "2025-03-14", "to": "2 April"})
    first, last = (each.amount for each in page.numbers if each.form == "day")
    assert last - first == 19


def test_a_table_gives_the_totals_of_its_columns_groups_and_products():
    page, _ = page_of("It is 5.", ORDERS)
    totals = {(each.form, each.amount) for each in page.numbers if each.parts}
    assert totals == {
        ("column total", 9),
        ("column total", 136.5),
        ("group total", 6),
        ("group total", 123.5),
        ("total of products", 464),
    }


def test_a_total_heeds_minus_signs_and_may_be_of_the_first_or_last_rows():
    page, _ = page_of("It is 5.", "day,amount\nMon,100\nTue,-30\nWed,45\nThu,7")
    assert [each.amount for each in page.numbers if each.parts] == [122, 115, 22]


def test_neither_years_nor_a_total_row_are_added_up():
    page, _ = page_of("It is 5.", "year,sales\n2021,100\n2022,250\n2023,40\nTotal,390")
    assert [each.amount for each in page.numbers if each.parts] == [390]


def test_a_number_cannot_come_from_itself_or_its_repeat():
    page, [at, _, other] = page_of("It is 77. So 77 it is, not 78.", ORDERS, "Is it 79?")
    problem = Problem.of(page, at)
    assert 77 not in problem.amounts and {78, 79} <= set(problem.amounts)
    assert page.numbers[other].zone is Zone.answer


def test_the_network_does_not_see_a_targets_digits():
    one, other = (
        Problem.of(page, places[0]) for page, places in (page_of(f"It is {n}.", ORDERS) for n in (464, 446))
    )
    for name, values in one.inputs(450).items():
        np.testing.assert_array_equal(values, other.inputs(450)[name])


@pytest.mark.parametrize(
    ("formula", "answer", "kinds"),
    [
        ("2*34.5+3*13+4*89", "It is 464.", "take end"),
        ("avg(34.5,13,89)", "It is 45.5.", "take mean end"),
        ("89-(34.5+13)", "It is 41.5.", "take minus minus end"),
        ("89*(1-4%)", "It is 85.44.", "take percent"),
        ("count", "There are 7.", "none"),
    ],
)
def test_a_written_formula_becomes_steps(formula, answer, kinds):
    steps, _ = steps_of(formula, answer, ORDERS)
    assert kinds in " ".join(Kind(step.kind).name for step in steps)


def test_the_order_of_terms_does_not_matter():
    assert steps_of("89+2*13", "It is 115.", ORDERS)[0] == steps_of("13*2+89", "It is 115.", ORDERS)[0]


@pytest.mark.parametrize("formula", ["89+13", "89+26.5"], ids=["other-result", "not-on-the-page"])
def test_a_formula_that_does_not_fit_is_left_out(formula):
    assert steps_of(formula, "It is 115.5.", ORDERS)[0] is None


@pytest.mark.parametrize("seed", range(40))
def test_the_steps_of_any_formula_give_its_result(seed):
    random = Random(seed)
    a, b, c, d = amounts = random.sample(range(13, 900), 4)
    one, two, three = random.choices("+-*/", k=3)
    formula = random.choice(
        [f"{a}{one}{b}{two}{c}", f"({a}{one}{b}){two}({c}{three}{d})", f"{a}{one}({b}{two}{c})"]
    )
    result = abs(eval(formula))
    steps, problem = steps_of(formula, f"It is {result:.7f}.", [f"One is {each}." for each in amounts])
    assert steps[-1].kind == Kind.end + POWERS.index(0)
    assert abs(stacks_along(steps, problem.amounts, problem.terms).results[-1, 0]) == pytest.approx(result)

import json
import re
from itertools import islice
from random import Random

import pytest

from autolabel.answers.lookalikes import Lookalikes, lookalikes
from autolabel.answers.templates import fallible_slots, filled


@pytest.fixture(scope="module")
def items():
    return list(islice(lookalikes(Random(0)), 600))


def test_a_seed_fixes_the_items(items):
    assert list(islice(lookalikes(Random(0)), 20)) == items[:20]
    assert next(lookalikes(Random(1))) != items[0]
    assert json.loads(json.dumps(items)) == items
    assert len({item["lang"] for item in items}) == 7


def test_each_slot_gives_one_labelled_change_and_leaves_no_syntax(items):
    for item in items:
        right = filled(item["answer"], [], Random(0))
        assert not right["hard_labels"] and not re.search(r"[{}~]|\(\(|\|c:", right["answer"])
        for at in fallible_slots(item["answer"]):
            wrong = filled(item["answer"], [at], Random(0))
            assert wrong["answer"] != right["answer"] and len(wrong["hard_labels"]) == 1


@pytest.mark.parametrize("lang", ["en", "de", "es", "fr", "ru", "zh", "ja"])
def test_a_wrong_value_is_in_the_evidence_but_belongs_to_another_thing(lang):
    for seed in range(40):
        things = Lookalikes(Random(seed), lang)
        evidence = json.dumps(things.evidence(), ensure_ascii=False)
        for (name, field), value in things.facts.items():
            rival = things.rival(name, field)
            assert rival != value and (isinstance(rival, bool) or rival in evidence)


def test_wording_does_not_give_the_label_away(items):
    answers = "\n".join(item["answer"] for item in items)
    assert "{{and|c:or}}" in answers and "{{or|c:and}}" in answers
    assert "((I couldn't find" in answers and "|c:I couldn't find" in answers

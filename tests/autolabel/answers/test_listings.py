import json
import re
from itertools import islice
from random import Random

import pytest

from autolabel.answers.listings import DAYS, Listing, listings

SLOT = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)


def right(template):
    return SLOT.sub(lambda match: match[1].split("|")[0], template)


@pytest.fixture(scope="module")
def items():
    return list(islice(listings(Random(0)), 300))


def test_a_seed_fixes_the_items(items):
    assert list(islice(listings(Random(0)), 20)) == items[:20]
    assert next(listings(Random(1))) != items[0]
    assert json.loads(json.dumps(items)) == items


def test_templates_are_well_formed(items):
    for item in items:
        slots, text = SLOT.findall(item["answer"]), right(item["answer"])
        assert 6 <= len(slots) <= 12
        assert 80 <= len(text.split()) <= 150
        assert not re.search(r"[{}|]|  | [.,\n]|\n |\s$", text)
        for slot in slots:
            first, *wrong = slot.split("|")
            assert wrong and "{" not in slot
            assert all(choice[:2] in ("c:", "u:") and choice[2:] not in ("", first) for choice in wrong)


@pytest.mark.parametrize("phrase", ["outdoor seating", "valet parking", "reservations", "is closed on"])
def test_wording_does_not_give_the_label_away(items, phrase):
    wrong = [slot.partition("|")[2] for item in items for slot in SLOT.findall(item["answer"])]
    assert any(phrase in choices for choices in wrong)
    assert any(phrase in right(item["answer"]) for item in items)


def test_days_called_closed_are_closed_in_the_record():
    checked = 0
    for seed in range(300):
        listing = Listing(Random(seed))
        said = right(" ".join(listing.hours()))
        table = next(iter(listing.record.values()), None) or {}
        opened = {day[:3].lower() for day, hours in table.items() if hours != "closed"}
        for closed in re.findall(r"(?:closed|not open) on ([^.]*)", said):
            assert not opened & {day[:3].lower() for day in DAYS if day in closed}
            checked += 1
        if re.search("daily|every day|days a week|all week", said):
            assert len(opened) == 7
    assert checked > 10

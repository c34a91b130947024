"""An answer's template to labelled answers.

`{{30 days|r:thirty days|c:14 days|u:30 days or more}}` is a slot: its first choice and any `r:` are right,
the evidence contradicts a `c:` and does not support a `u:`. `((Happy to help!))` claims nothing.
"""

import re
from collections.abc import Collection
from random import Random
from typing import Any

SLOT = re.compile(r"\{\{(.*?)\}\}(?!\})", re.DOTALL)
_CHOICE = re.compile(r"\|(?=[rcu]:)")
_ASIDE_MARK = re.compile(r"(\(\(|\)\)(?!\)))")
_TYPES = {"c": "contradicted", "u": "unsupported"}


def _choices(slot: str) -> tuple[list[str], list[str]]:
    """The right choices and the wrong ones, each after its letter."""
    first, *others = _CHOICE.split(slot)
    return [f"r:{first}", *(each for each in others if each[0] == "r")], [
        each for each in others if each[0] != "r"
    ]


def fallible_slots(template: str) -> list[int]:
    return [at for at, slot in enumerate(SLOT.findall(template)) if _choices(slot)[1]]


def filled(template: str, wrong: Collection[int], random: Random) -> dict[str, Any]:
    """The answer with a wrong choice in each of the `wrong` slots, and its labels."""
    answer, aside_from = "", None
    spans: dict[str, list[tuple[int, int]]] = {"contradicted": [], "unsupported": [], "asides": []}
    for at, piece in enumerate(SLOT.split(template)):
        choice = random.choice(_choices(piece)[at // 2 in wrong]) if at % 2 else f"r:{piece}"
        start = len(answer)
        for part in _ASIDE_MARK.split(choice[2:]):
            if part == "((":
                aside_from = len(answer)
            elif part == "))" and aside_from is not None:
                spans["asides"].append((aside_from, len(answer)))
                aside_from = None
            else:
                answer += part
        if choice[0] in _TYPES:
            added = answer[start:]
            # Where the error is a word left out, the blame goes to what stands before the gap.
            gap = re.search(r"\w{1,12}\W*$", answer)
            place = (len(answer) - len(added.lstrip()), len(answer)) if added.strip() else gap and gap.span()
            spans[_TYPES[choice[0]]] += [place] if place else []
    return {"answer": answer, "hard_labels": sorted(spans["contradicted"] + spans["unsupported"]), **spans}

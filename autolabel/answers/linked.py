"""Templates whose evidence varies too, so that the same answer is right on one version and wrong on another.

`[[2:and|or]]` is a link. A coin picks the first text or the second for all links with that number, in the
evidence and the question. In an answer, the text that the coin picks is right, and the other contradicted.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from autolabel.answers.folders import templates_in
from autolabel.answers.templates import SLOT, fallible_slots, filled

Coins = Mapping[str, bool]
_LINK = re.compile(r"\[\[(\d+):([^|]*?)\|([^|]*?)\]\]")
_LINK_OR_SLOT = re.compile(f"{_LINK.pattern}|{SLOT.pattern}", re.DOTALL)
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?")
_TOSSES = 12
_ERRORS = (0, 0, 0, 1, 1, 1, 1, 2)


def tossed(given: Any, coins: Coins) -> Any:
    """Evidence or a question. A JSON string that is only a link to a literal becomes that literal."""
    if isinstance(given, dict):
        return {_picked(key, coins): tossed(each, coins) for key, each in given.items()}
    if isinstance(given, list):
        return [tossed(each, coins) for each in given]
    if not isinstance(given, str):
        return given
    text = _picked(given, coins)
    return json.loads(text) if _LINK.fullmatch(given) and _LITERAL.fullmatch(text) else text


def _picked(text: str, coins: Coins) -> str:
    return _LINK.sub(lambda link: link[2 + coins[link[1]]], text)


def answered(template: str, coins: Coins, errors: int, random: Random) -> dict[str, Any]:
    """A link that is wrong is so at all its places, so that the answer agrees with itself."""
    slotted = _LINK.sub(
        lambda link: "{{" + f"{link[2 + coins[link[1]]]}|c:{link[3 - coins[link[1]]]}" + "}}", template
    )
    owners = [match[1] or match.start() for match in _LINK_OR_SLOT.finditer(template)]
    slots = fallible_slots(slotted)
    fallible = list(dict.fromkeys(owners[at] for at in slots))
    chosen = random.sample(fallible, min(errors, len(fallible)))
    return filled(slotted, [at for at in slots if owners[at] in chosen], random)


def linked() -> Iterator[dict[str, Any]]:
    for name, item in templates_in("linked"):
        yield from versions_of(item, f"linked-{name}")


def versions_of(item: dict[str, Any], source: str) -> Iterator[dict[str, Any]]:
    random = Random(json.dumps(item))
    for toss in range(_TOSSES):
        coins: Coins = defaultdict(lambda: random.random() < 0.5)
        shared = {"source": source, "task": "linked", "lang": item["lang"]}
        evidence = tossed(item["evidence"], coins)
        for turn, (question, template) in enumerate(item["turns"]):
            given = {
                "id": f"{source}-{toss}-{turn}",
                "question": _picked(question, coins),
                "evidence": evidence,
            }
            yield shared | given | answered(template, coins, random.choice(_ERRORS), random)

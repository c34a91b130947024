"""A worked answer with one number made wrong by a rule, in any language."""

import json
import re
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any

from autolabel.answers.altered import replaced

Item = dict[str, Any]
_NUMBER = re.compile(r"(?<![\d:/A-Za-z_-])(?<!\d[.,\s])\d+(?:[.,]\d+)*(?![\d:/-]|[.,\s]\d)", re.ASCII)
_DIGIT = re.compile("[0-9]")


def _slipped(number: str, random: Random) -> str | None:
    """Some way off, with as many digits and as round."""
    digits = "".join(_DIGIT.findall(number))
    if not (core := digits.rstrip("0")):
        return None
    slip = max(round(int(core) * random.uniform(0.04, 0.3)), 1) * random.choice((-1, 1))
    moved = str(int(core) + slip)
    if len(moved) != len(core.lstrip("0")) or moved == "0":
        return None
    new = iter(moved.zfill(len(core)).ljust(len(digits), "0"))
    return _DIGIT.sub(lambda _: next(new), number)


def _with_slip(item: Item, random: Random) -> Item | None:
    """Not in a duration, whose minutes could pass 59."""
    results = [(start, end) for start, end, formula in item["formulas"] if "hm(" not in formula]
    if not results:
        return None
    place = random.choice(results)
    new = _slipped(item["answer"][slice(*place)], random)
    return replaced(item["answer"], [(place, new)]) if new else None


def _with_miscopy(item: Item, random: Random) -> Item | None:
    """A copied number gives way to another of the evidence that is written alike."""
    given = sorted(
        set(_NUMBER.findall(json.dumps(item["evidence"], ensure_ascii=False).replace("\\n", " | ")))
    )
    changes = [
        (match.span(), rival)
        for match in _NUMBER.finditer(item["answer"])
        if match[0] in given
        and not any(start < match.end() and match.start() < end for start, end, _ in item["formulas"])
        for rival in given
        if rival != match[0] and _DIGIT.sub("0", rival) == _DIGIT.sub("0", match[0])
    ]
    return replaced(item["answer"], [random.choice(changes)]) if changes else None


def misworked(right: Iterable[Item]) -> Iterator[Item]:
    for item in right:
        random, shared = Random(item["answer"]), {name: item[name] for name in item if name != "formulas"}
        for name, change in (("slip", _with_slip), ("miscopy", _with_miscopy)):
            if changed := change(item, random):
                yield shared | changed | {"id": f"{item['id']}-{name}", "task": "misworked"}

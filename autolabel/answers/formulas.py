"""Right answers that work out numbers, each with its formula: `[[57=2*24+9]]` is written "57"."""

import re
from collections.abc import Iterator
from typing import Any

from autolabel.answers.folders import templates_in

_WORKED = re.compile(r"\[\[(.*?)=(.*?)\]\]")


def with_formulas(template: str) -> dict[str, Any]:
    """The answer, and the start, end and formula of each number that it works out."""
    first, *pieces = _WORKED.split(template)
    answer, formulas = first, []
    for number, formula, after in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        formulas.append((len(answer), len(answer + number), formula))
        answer += number + after
    return {"answer": answer, "formulas": formulas, "hard_labels": []}


def worked() -> Iterator[dict[str, Any]]:
    for name, item in templates_in("worked"):
        source = f"worked-{name}"
        shared = {"source": source, "task": "worked", "lang": item["lang"], "evidence": item["evidence"]}
        for turn, (question, template) in enumerate(item["turns"]):
            yield shared | {"id": f"{source}-{turn}", "question": question} | with_formulas(template)

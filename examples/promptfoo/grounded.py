"""A promptfoo assertion: the output must be supported by the test's `context`."""

import os
from typing import Any

from halluspan import assert_grounded


def get_assert(output: str, context: dict[str, Any]) -> dict[str, Any]:
    given, model = context["vars"], os.environ.get("HALLUSPAN_MODEL", "full")
    try:
        result = assert_grounded(output, given.get("question"), given.get("context"), model=model)
    except AssertionError as failure:
        return {"pass": False, "score": 0, "reason": str(failure)}
    return {"pass": True, "score": 1 - result.score, "reason": "nothing is marked"}

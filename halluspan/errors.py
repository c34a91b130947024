"""The one kind of failure that is shown to a user as a message, not as a traceback."""

from importlib.util import find_spec
from typing import Any


class HalluspanError(Exception):
    """Bad input, a missing file or model, or a limit passed. The message names the cause."""


def require_extra(extra: str, *modules: str) -> None:
    """Fail with the install command unless every one of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise HalluspanError(
                f"this needs {module}, from the '{extra}' extra. "
                f"In a clone of halluspan, run: pip install '.[{extra}]'"
            )


def first_problem(error: Any, *within: str) -> str:
    """A pydantic error as the field's dotted name and what is wrong with it."""
    first = error.errors()[0]
    return f"{'.'.join(map(str, (*within, *first['loc'])))}: {first['msg']}"

"""The one kind of failure that is shown to a user as a message, not as a traceback."""

from importlib.util import find_spec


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

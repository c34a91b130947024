"""The command line's side of `detect --ray`: its optional value, and keeping Ray off standard output."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from typer.core import TyperCommand

from halluspan.errors import HalluspanError

_ADDRESS = re.compile(r"local|auto|[^\s/\\]+:\d+")


class OptionalRayAddress(TyperCommand):
    """Typer has no options with an optional value, so a bare --ray is given one before parsing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [each for each in self.params if not getattr(each, "is_flag", True)]
        take_value = {name for option in options for name in option.opts}
        args, at = list(args), 0
        while at < len(args) and args[at] != "--":
            if args[at] == "--ray" and not _meant_as_address("".join(args[at + 1 : at + 2])):
                args[at] = "--ray=local"
            at += 2 if args[at] in take_value else 1
        return super().parse_args(ctx, args)


def _meant_as_address(word: str) -> bool:
    if word.startswith("-") or not (_ADDRESS.fullmatch(word) or "://" in word):
        return False
    if Path(word).exists():
        raise HalluspanError(f"'{word}' is a Ray address and a file; write --ray={word} or ./{word}")
    return True


def check_address(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        raise HalluspanError(
            f"'{address}' is no address that Ray Data can use; give the head node's HOST:PORT, "
            "auto for the cluster that this machine is in, or nothing for a local Ray"
        )


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Yield standard output. All else that is printed, by native code too, goes to standard error."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors) as reserved:
        os.dup2(2, 1)
        try:
            yield reserved
        finally:
            sys.stdout.flush()
            os.dup2(reserved.fileno(), 1)

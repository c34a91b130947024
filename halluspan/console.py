"""What every command shares at the terminal: notes and progress on stderr, errors without tracebacks."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any, TypeVar

import regex
import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table

from halluspan.errors import HalluspanError

Item = TypeVar("Item")
_SECONDS_BETWEEN_LOG_LINES = 15
# Overrides, embeddings and isolates reorder all that follows. Right-to-left letters and marks do not.
_CONTROL = regex.compile(r"(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape control characters, so that users' text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar on a terminal and an occasional line in a log."""
    total = len(items) if total is None and isinstance(items, Sized) else total
    if sys.stderr.isatty():
        columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total, description=description)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES:
            note(f"{description}: {done}" + (f"/{total}" if total else ""))
            last_line = time.monotonic()
        yield item


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    table = Table(*header, title=title, title_justify="left", box=None)
    for row in rows:
        table.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell)) for cell in row))
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)


def new_app(**options: Any) -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **options)


def run(command: typer.Typer | Callable[..., None]) -> None:
    """Run a typer app, or one function as an app. A user's mistake gives a message and exit code 1."""
    app = command
    if not isinstance(app, typer.Typer):
        app = new_app()
        app.command()(command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show an answer's script gets escapes, not a crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (HalluspanError, OSError) as error:
        note(f"error: {error}")
        sys.exit(1)

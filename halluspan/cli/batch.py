"""Files of records through a detector, to standard output or to files."""

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from halluspan.cli.inputs import Reader
from halluspan.cli.output import DetectMany, Journal, Outcomes, OutputRow, noting, sole_writer
from halluspan.cli.tally import Tally
from halluspan.cli.terminal import show
from halluspan.console import note, progress
from halluspan.errors import HalluspanError
from halluspan.records.files import is_among
from halluspan.records.record import BadRecord, Record
from halluspan.records.rows import DATA_SUFFIXES
from halluspan.records.unpacking import inner_name
from halluspan.result import Result
from halluspan.storage import is_stream, json_line, write_jsonl


def destinations(
    files: Sequence[Path], output: Path | None, output_dir: Path | None, also_read: Sequence[Path]
) -> dict[Path | None, list[Path]]:
    """The input files of each output file; None is standard output."""
    plan: dict[Path | None, list[Path]] = {None if str(output) == "-" else output: list(files)}
    if output_dir:
        plan = {
            output_dir / f"{'stdin' if str(file) == '-' else inner_name(file).stem}.jsonl": [file]
            for file in files
        }
        if len(plan) < len(files):
            raise HalluspanError("two inputs have the same name, so --output-dir would lose one; use -o")
    inputs = [*files, *also_read]
    if None in plan and is_among(Path("-"), inputs):
        raise HalluspanError("standard output goes to a file that is an input; write the output elsewhere")
    for destination in filter(None, plan):
        if is_among(destination, inputs):
            raise HalluspanError(f"{destination} is an input; write the output elsewhere")
        if destination.is_dir():
            raise HalluspanError(f"{destination} is a folder; use --output-dir")
        if destination.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".gz"):
            raise HalluspanError(f"{destination}: the output is JSON Lines; name it .jsonl")
    return plan


def check_html(html: Path, inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """`--html rows.jsonl`, meant as an input, must not cost the user that file."""
    if is_among(html, inputs) or html.resolve() in {output.resolve() for output in outputs if output}:
        raise HalluspanError(f"{html} is an input or another output; write the page elsewhere")
    if html.is_dir() or inner_name(html).suffix.lower() in DATA_SUFFIXES or str(html) == "-":
        raise HalluspanError(f"--html takes the name of the page to write, such as out.html, not {html}")


def also_passed_to(add: Callable[[Result | BadRecord], None], detect_many: DetectMany) -> DetectMany:
    def detect_and_add(records: Iterable[Record | BadRecord]) -> Outcomes:
        for outcome in detect_many(records):
            add(outcome)
            yield outcome

    return detect_and_add


@dataclass
class Batch:
    """`settings` holds all that results depend on besides the files; None rules out resuming."""

    read: Reader
    detect_many: DetectMany
    settings: str | None
    tally: Tally
    stdout: TextIO

    def write(self, files: Sequence[Path], destination: Path | None) -> None:
        records = self.read(files)
        if destination is None:
            for row in self._rows(records, shows_progress=not self.stdout.isatty()):
                self.stdout.buffer.write(json_line(row).encode())
                self.stdout.buffer.flush()
            return
        if is_stream(destination):
            write_jsonl(destination, self._rows(records, shows_progress=False))
            return
        before = self.tally.rows
        with sole_writer(destination):
            journal = Journal(destination, self._task(files))
            for row in journal.finished_rows():
                self.tally.count(row)
            if finished := self.tally.rows - before:
                note(f"Resuming {destination} after {finished} rows.")
            journal.finish(self._rows(islice(records, finished, None), shows_progress=True))
        note(f"Wrote {self.tally.rows - before} rows to {destination}")

    def show(self, files: Sequence[Path]) -> None:
        for outcome in self.detect_many(self.read(files)):
            self.tally.count(outcome.to_dict())
            if isinstance(outcome, Result):
                with redirect_stdout(self.stdout):
                    show(outcome, with_heading=bool(files))

    def count(self, files: Sequence[Path]) -> None:
        """For when the page is the only output."""
        for _ in self._rows(self.read(files), shows_progress=True):
            pass

    def _rows(self, records: Iterable[Record | BadRecord], shows_progress: bool) -> Iterator[OutputRow]:
        kept: deque[Mapping[str, Any]] = deque()
        outcomes = self.detect_many(noting(records, lambda record: record.kept, kept))
        for outcome in progress(outcomes, "Checking") if shows_progress else outcomes:
            self.tally.count(row := outcome.to_dict())
            yield {**row, **kept.popleft()}

    def _task(self, files: Sequence[Path]) -> str:
        if self.settings is None or not files or not all(file.is_file() for file in files):
            return uuid.uuid4().hex[:12]
        return sha256(f"{self.settings} {file_states(files)}".encode()).hexdigest()[:12]


def file_states(files: Iterable[Path]) -> list[tuple[Path, int, int]]:
    return [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]

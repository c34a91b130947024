"""Where `detect` gets its records: files with evidence joined on, or the command line."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.record import (
    BadRecord,
    Record,
    parse_record,
    read_evidence,
    read_records,
    with_evidence,
)
from halluspan.records.rows import data_files, named_fields

_REPEATED_ID = "an earlier row has this id too, and both were given the same evidence"

Reader = Callable[[Sequence[Path]], Iterator[Record | BadRecord]]


def input_files(paths: Sequence[Path]) -> list[Path]:
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise HalluspanError(f"{path}: no such file")
    files = [file for path in paths for file in data_files(path)]
    if len(files) == 1 and files[0].is_file():
        # An unreadable file stops the run here, before its one error row replaces an earlier output.
        next(read_records(files[0]), None)
    return files


def file_records(evidence_file: Path | None) -> Reader:
    evidence = read_evidence(evidence_file) if evidence_file else {}
    joined_ids: set[str] = set()

    def read(files: Sequence[Path]) -> Iterator[Record | BadRecord]:
        for file in files:
            rows = joined = 0
            try:
                for record in read_records(file):
                    rows += 1
                    if isinstance(record, Record) and str(record.id) in evidence:
                        joined += 1
                        if str(record.id) in joined_ids:
                            record = replace(record, warnings=(_REPEATED_ID,))
                        joined_ids.add(str(record.id))
                        record = with_evidence(record, evidence[str(record.id)])
                    yield record
                if not rows:
                    note(f"warning: {file} holds no rows")
            except HalluspanError as error:
                yield BadRecord(file.name, str(error))
            if evidence_file and joined < rows:
                note(f"warning: {evidence_file} has no row for {rows - joined} of the {rows} ids in {file}")

    return read


def typed_records(answer: str, question: str | None, context: list[str] | None) -> Reader:
    for passage in filter(os.path.isfile, context or ()):
        note(f"warning: --context takes text, so it is checked against the name {passage}, not that file")
    record = parse_record(
        named_fields({"answer": answer, "question": question, "context": context}), "answer"
    )
    return lambda _: iter([record])

"""Where `detect` gets its records: files with evidence joined on, or the command line."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.field_map import ABSENT, FieldMap, value_at
from halluspan.records.names import OUTPUT_FIELDS
from halluspan.records.record import (
    BadRecord,
    Record,
    parse_record,
    read_evidence,
    read_records,
    record_of,
    with_evidence,
)
from halluspan.records.rows import data_files, named_fields, read_rows

_REPEATED_ID = "an earlier row has this id too, and both were given the same evidence"

Reader = Callable[[Sequence[Path]], Iterator[Record | BadRecord]]


def input_files(paths: Sequence[Path], field_map: FieldMap | None = None) -> list[Path]:
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise HalluspanError(f"{path}: no such file")
    files = [file for path in paths for file in data_files(path)]
    if len(files) == 1 and files[0].is_file():
        # An unreadable file stops the run here, before its one error row replaces an earlier output.
        with redirect_stderr(StringIO()):  # The run itself gives the warnings.
            next(read_records(files[0], field_map), None)
    return files


def _mapped_records(file: Path, field_map: FieldMap, keep: Sequence[str]) -> Iterator[Record | BadRecord]:
    """One row may lack a field. A name that no row has is misspelled, and gets a warning."""
    unseen, any_read = dict.fromkeys([*(name for _, name in field_map.pairs), *keep]), False
    for row in read_rows(file, field_map.key_columns):
        any_read |= not row.error
        unseen = {name: None for name in unseen if value_at(row.fields, name) is ABSENT}
        record = record_of(field_map.applied(row))
        yield replace(record, kept={name: _as_json(value_at(row.fields, name)) for name in keep})
    if unseen and any_read:
        note(f"warning: no row of {file} has a field named {' or '.join(unseen)}")


def _as_json(value: Any) -> Any:
    if value is ABSENT:
        return None
    # Through text, since only that turns NaN into null at any depth.
    text = json.dumps(
        value, skipkeys=True, default=lambda each: to_jsonable_python(each, bytes_mode="base64", fallback=str)
    )
    return json.loads(text, parse_constant=lambda _: None)


def file_records(
    evidence_file: Path | None, field_map: FieldMap | None = None, keep: Sequence[str] = ()
) -> Reader:
    keep = [name for name in keep if name != "id"]
    if taken := [name for name in keep if name in OUTPUT_FIELDS]:
        raise HalluspanError(f"--keep {taken[0]}: the output has a field of that name; rename the column")
    evidence = read_evidence(evidence_file) if evidence_file else {}
    joined_ids: set[str] = set()

    def read(files: Sequence[Path]) -> Iterator[Record | BadRecord]:
        for file in files:
            rows = joined = 0
            try:
                for record in _mapped_records(file, field_map or FieldMap(), keep):
                    rows += 1
                    if isinstance(record, Record) and str(record.id) in evidence:
                        joined += 1
                        if str(record.id) in joined_ids:
                            record = replace(record, warnings=(*record.warnings, _REPEATED_ID))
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

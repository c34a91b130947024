"""One answer to check, from whichever of the accepted field names its row uses."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from halluspan.errors import HalluspanError
from halluspan.records.generation import Generation, Logprob
from halluspan.records.passages import is_blank, joined, passages_of
from halluspan.records.python_literal import python_literal
from halluspan.records.rows import Row, check_encodable, read_rows

ANSWER_FIELDS = ("model_output_text", "answer", "response")
QUESTION_FIELDS = ("model_input", "question", "user_input")
EVIDENCE_FIELDS = ("evidence", "context", "contexts", "retrieved_contexts")
_SPELLED_NULLS = ("none", "null", "nan", "n/a")

RecordId = str | int
Value = TypeVar("Value")
_TOKENS = TypeAdapter(list[str])
_LOGITS = TypeAdapter(list[float | None])
_LOGPROBS = TypeAdapter(list[Logprob])


@dataclass(frozen=True)
class Record:
    id: RecordId
    answer: str
    question: str = ""
    evidence: tuple[str, ...] = ()
    lang: str = ""
    generation: Generation | None = None
    warnings: tuple[str, ...] = ()
    where: str = field(default="", compare=False)
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class BadRecord:
    """A row that cannot be scored. `error` starts with its file and line."""

    id: RecordId
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "error": self.error}


def _spelled_value(text: str) -> Any:
    """The list or object that `text` spells in JSON or Python, else `text`."""
    if text.lstrip()[:1] in ("[", "{"):
        for parse in (json.loads, python_literal):
            try:
                value = parse(text.strip())
                check_encodable(value)
                return value
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, HalluspanError):
                continue
    return text


def typed_field(fields: Mapping[str, Any], name: str, kind: TypeAdapter[Value]) -> Value | None:
    """A structured field, which a cell holds as text; None if it is blank or spells a null."""
    value = fields.get(name)
    if is_blank(value) or (isinstance(value, str) and value.strip().lower() in _SPELLED_NULLS):
        return None
    value = _spelled_value(value) if isinstance(value, str) else value
    if name == "logprobs" and isinstance(value, dict) and "content" in value:
        value = value["content"] or []
    try:
        return kind.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise HalluspanError(
            f"{name}{''.join(f'[{step}]' for step in first['loc'])}: {first['msg']}"
        ) from None


def _text_field(fields: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    given = {
        name: fields[name]
        for name in names
        if isinstance(fields.get(name), str) or not is_blank(fields.get(name))
    }
    for name, value in given.items():
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise HalluspanError(f"'{name}' must be text, not {type(value).__name__}")
    texts = {str(value) for value in given.values()}
    if len(texts - {""}) > 1:
        raise HalluspanError(f"{' and '.join(map(repr, given))} name the same field but differ; keep one")
    return max(texts, default=None)


def _evidence(fields: Mapping[str, Any], from_cells: bool) -> tuple[str, ...]:
    values = [fields[name] for name in EVIDENCE_FIELDS if name in fields]
    if from_cells:
        # "[1]" is a citation mark, not a list of passages.
        spelled = map(_spelled_value, values)
        values = [
            new if '"' in old or "'" in old or new == [] else old
            for old, new in zip(values, spelled, strict=True)
        ]
    return joined(*map(passages_of, values))


def _generation(fields: Mapping[str, Any]) -> Generation | None:
    if logprobs := typed_field(fields, "logprobs", _LOGPROBS):
        return Generation.from_logprobs(logprobs)
    tokens = typed_field(fields, "model_output_tokens", _TOKENS)
    logits = typed_field(fields, "model_output_logits", _LOGITS)
    return Generation.from_tokens(tokens or [], logits) if logits else None


def record_id(fields: Mapping[str, Any], default: RecordId) -> RecordId:
    value = fields.get("id")
    if is_blank(value):
        return default
    return value if type(value) is int else str(value).strip()


def parse_record(fields: Mapping[str, Any], default_id: RecordId, from_cells: bool = False) -> Record:
    """Build a record from fields whose names are already folded."""
    answer = _text_field(fields, ANSWER_FIELDS)
    if answer is None:
        raise HalluspanError(f"missing the answer: no field named {' or '.join(ANSWER_FIELDS)}")
    return Record(
        id=record_id(fields, default_id),
        answer=answer,
        question=_text_field(fields, QUESTION_FIELDS) or "",
        evidence=_evidence(fields, from_cells),
        lang=(_text_field(fields, ("lang",)) or "").strip().lower(),
        generation=_generation(fields),
        fields=fields,
    )


def record_of(row: Row) -> Record | BadRecord:
    default_id = f"{Path(row.source).name}:{row.number}"
    try:
        if row.error:
            raise HalluspanError(row.error)
        return replace(parse_record(row.fields, default_id, row.from_cells), where=row.where)
    except HalluspanError as error:
        return BadRecord(record_id(row.fields, default_id), f"{row.where}: {error}")


def read_records(path: Path | str) -> Iterator[Record | BadRecord]:
    return map(record_of, read_rows(path, ANSWER_FIELDS))


def read_good_records(path: Path | str) -> Iterator[Record]:
    """For training and scoring, where a skipped row would change the result unseen."""
    for record in read_records(path):
        if isinstance(record, BadRecord):
            raise HalluspanError(record.error)
        yield record


def read_evidence(path: Path | str) -> dict[str, tuple[str, ...]]:
    """The passages of an `id`, `evidence` file, by id as text. Rows that share an id add up."""
    by_id: dict[str, tuple[str, ...]] = {}
    for row in read_rows(path, EVIDENCE_FIELDS):
        fields = row.checked_fields()
        key = str(record_id(fields, ""))
        if not key or not any(name in fields for name in EVIDENCE_FIELDS):
            raise HalluspanError(f"{row.where}: an evidence row needs the fields id and evidence")
        by_id[key] = joined(by_id.get(key, ()), _evidence(fields, row.from_cells))
    return by_id


def with_evidence(record: Record, passages: tuple[str, ...]) -> Record:
    return replace(record, evidence=joined(record.evidence, passages))


def row_of(record: Record) -> dict[str, Any]:
    """The record's fields, with its id and evidence, in a form that reads back as the same record."""
    row = {
        name: value
        for name, value in record.fields.items()
        if name not in EVIDENCE_FIELDS or set(passages_of(value)) <= set(record.evidence)
    }
    row |= {"id": record.id} | ({"evidence": record.evidence} if record.evidence else {})
    return to_jsonable_python(row, inf_nan_mode="null", fallback=str)

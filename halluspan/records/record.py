"""One answer to check, from whichever of the accepted field names its row uses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from halluspan.errors import HalluspanError
from halluspan.records.field_map import FieldMap
from halluspan.records.generation import Generation, Logprob
from halluspan.records.messages import Conversation, read_conversation, text_of, tool_passages
from halluspan.records.names import (
    ANSWER_FIELDS,
    EVIDENCE_FIELDS,
    LIBRARY_ANSWER_FIELDS,
    LIBRARY_EVIDENCE_FIELDS,
    LIBRARY_QUESTION_FIELDS,
    QUESTION_FIELDS,
)
from halluspan.records.passages import Passage, is_blank, joined, passages_of
from halluspan.records.python_literal import spelled_evidence, spelled_value
from halluspan.records.rows import Row, read_rows

NOTHING_RETRIEVED = "the tools and the retriever returned nothing; only the conversation is evidence"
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
    # The input's columns that go to the output.
    kept: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class BadRecord:
    """A row that cannot be scored. `error` starts with its file and line."""

    id: RecordId
    error: str
    kept: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "error": self.error}


def typed_field(fields: Mapping[str, Any], name: str, kind: TypeAdapter[Value]) -> Value | None:
    """A structured field, which a cell holds as text; None if it is blank or spells a null."""
    value = fields.get(name)
    if is_blank(value) or (isinstance(value, str) and value.strip().lower() in _SPELLED_NULLS):
        return None
    value = spelled_value(value) if isinstance(value, str) else value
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
        name: text_of(fields[name])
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


def _text_or_library_text(
    fields: Mapping[str, Any], names: tuple[str, ...], library_names: tuple[str, ...]
) -> str | None:
    if (text := _text_field(fields, names)) is not None:
        return text
    return next((each for name in library_names if isinstance(each := text_of(fields.get(name)), str)), None)


def _evidence(fields: Mapping[str, Any], from_cells: bool) -> tuple[Passage, ...]:
    def values(names: tuple[str, ...]) -> list[Any]:
        given = (fields[name] for name in names if not is_blank(fields.get(name)))
        return [spelled_evidence(each) if from_cells and isinstance(each, str) else each for each in given]

    own, library = values(EVIDENCE_FIELDS), values(LIBRARY_EVIDENCE_FIELDS)
    if "actual_output" not in fields or any(name in fields for name in ANSWER_FIELDS):
        return joined(*map(passages_of, own or library))
    # DeepEval's `context` is what should have been retrieved, which the answer may never have seen.
    read = library + values(tuple(name for name in EVIDENCE_FIELDS if not (library and name == "context")))
    calls = [call for each in values(("tools_called",)) if isinstance(each, list) for call in each]
    results = [
        passage
        for call in calls
        if isinstance(call, Mapping)
        for passage in tool_passages(call.get("output"), str(call.get("name")))
    ]
    return joined(*map(passages_of, [*read, results]))


def _conversation(fields: Mapping[str, Any], answer: str | None, has_evidence: bool) -> Conversation | None:
    messages, system = (
        spelled_value(each) if isinstance(each, str) else each
        for each in map(fields.get, ("messages", "system"))
    )
    is_chat = isinstance(messages, list) and any(isinstance(each, Mapping) for each in messages)
    # Beside an answer, a column of this name may be anything, such as a count.
    if is_blank(messages) or (answer is not None and not is_chat):
        return None
    system = system if isinstance(system, list) else fields.get("system")
    return read_conversation(messages, system, answer or None, has_evidence)


def _with_conversation(record: Record, conversation: Conversation) -> Record:
    looked = conversation.tool_results or any(
        record.fields.get(name) is not None for name in (*EVIDENCE_FIELDS, *LIBRARY_EVIDENCE_FIELDS)
    )
    # A system message would otherwise hide that retrieval failed.
    in_vain = looked and conversation.evidence and not (record.evidence or conversation.retrieved)
    return replace(
        record,
        answer=conversation.answer,
        question=record.question or conversation.question,
        evidence=joined(record.evidence, passages_of(conversation.evidence)),
        warnings=(*conversation.warnings, *([NOTHING_RETRIEVED] if in_vain else [])),
    )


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
    has_messages = not is_blank(fields.get("messages"))
    answer = _text_or_library_text(fields, ANSWER_FIELDS, () if has_messages else LIBRARY_ANSWER_FIELDS)
    evidence = _evidence(fields, from_cells)
    conversation = _conversation(fields, answer, bool(evidence))
    if answer is None and conversation is None:
        raise HalluspanError(f"missing the answer: no field named {' or '.join(ANSWER_FIELDS)} or messages")
    record = Record(
        id=record_id(fields, default_id),
        answer=answer or "",
        question=_text_or_library_text(fields, QUESTION_FIELDS, LIBRARY_QUESTION_FIELDS) or "",
        evidence=evidence,
        lang=(_text_field(fields, ("lang",)) or "").strip().lower(),
        generation=_generation(fields),
        fields=fields,
    )
    return _with_conversation(record, conversation) if conversation else record


def record_of(row: Row) -> Record | BadRecord:
    default_id = f"{Path(row.source).name}:{row.number}"
    try:
        if row.error:
            raise HalluspanError(row.error)
        return replace(parse_record(row.fields, default_id, row.from_cells), where=row.where)
    except HalluspanError as error:
        return BadRecord(record_id(row.fields, default_id), f"{row.where}: {error}")


def read_records(path: Path | str, field_map: FieldMap | None = None) -> Iterator[Record | BadRecord]:
    field_map = field_map or FieldMap()
    return (record_of(field_map.applied(row)) for row in read_rows(path, field_map.key_columns))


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
    warnings = tuple(each for each in record.warnings if not (passages and each == NOTHING_RETRIEVED))
    return replace(record, evidence=joined(record.evidence, passages), warnings=warnings)


def row_of(record: Record) -> dict[str, Any]:
    """The record's fields, with its id and evidence, in a form that reads back as the same record."""
    row = {
        name: value
        for name, value in record.fields.items()
        if name not in EVIDENCE_FIELDS or set(passages_of(value)) <= set(record.evidence)
    }
    row |= {"id": record.id} | ({"evidence": record.evidence} if record.evidence else {})
    return to_jsonable_python(row, inf_nan_mode="null", fallback=str)

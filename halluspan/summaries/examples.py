"""Articles with their wrong summaries, from FakeSumm's JSON Lines or the shared task's CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS
from halluspan.records.names import field_name
from halluspan.records.record import BadRecord, RecordId, is_blank, record_id
from halluspan.records.rows import Row, read_rows
from halluspan.summaries.languages import language_of

LABELS = ("fabrication", "false_attribution", "incorrect_quantities", "misrepresentation")

_ARTICLE = ("article",)
_SUMMARY = ("incorrect_summary", "summary")
_LABEL = ("incorrectness_type", "label")
_LANG = ("lang", "language")


@dataclass(frozen=True)
class Example:
    """All that a model may see, and the label. The correct summary and the explanation are never read."""

    id: RecordId
    article: str
    summary: str
    lang: str
    label: str | None = None


def _squeezed(name: str) -> str:
    return field_name(name).replace("_", "")


def _value(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    """The first of `names` that is a field, however it is spaced: `IncorrectSummary` will do."""
    values = {_squeezed(name): value for name, value in fields.items()}
    return next((values[key] for key in map(_squeezed, names) if key in values), None)


def _text(fields: Mapping[str, Any], names: tuple[str, ...], longest: int = MAX_ANSWER_CHARS) -> str:
    value = _value(fields, names)
    if value is None:
        raise HalluspanError(f"missing the column {' or '.join(names)}")
    if is_blank(value):
        raise HalluspanError(f"'{names[0]}' is empty")
    if not isinstance(value, str):
        raise HalluspanError(f"'{names[0]}' must be text, not {type(value).__name__}")
    if len(value) > longest:
        raise HalluspanError(f"'{names[0]}' has {len(value):,} characters; the limit is {longest:,}")
    return value


def _label(fields: Mapping[str, Any]) -> str:
    written = _text(fields, _LABEL)
    for label in LABELS:
        if _squeezed(label) == _squeezed(written):
            return label
    raise HalluspanError(f"unknown class {written[:60]!r}; the classes are {', '.join(LABELS)}")


def parse_example(fields: Mapping[str, Any], default_id: RecordId, lang: str | None) -> Example:
    article = _text(fields, _ARTICLE, MAX_EVIDENCE_CHARS)
    summary = _text(fields, _SUMMARY)
    given = lang if is_blank(_value(fields, _LANG)) else _text(fields, _LANG)
    return Example(record_id(fields, default_id), article, summary, language_of(summary, given))


def _rows(path: Path | str) -> Iterator[Row]:
    return read_rows(path, (*_ARTICLE, *_SUMMARY))


def _example_of(row: Row, lang: str | None, labelled: bool) -> Example | BadRecord:
    default_id = f"{Path(row.source).name}:{row.number}"
    try:
        if row.error:
            raise HalluspanError(row.error)
        example = parse_example(row.fields, default_id, lang)
        return replace(example, label=_label(row.fields)) if labelled else example
    except HalluspanError as error:
        return BadRecord(record_id(row.fields, default_id), f"{row.where}: {error}")


def read_examples(path: Path | str, lang: str | None = None) -> Iterator[Example | BadRecord]:
    return (_example_of(row, lang, labelled=False) for row in _rows(path))


def _has_only_a_correct_summary(fields: Mapping[str, Any]) -> bool:
    wrong, label, correct = (_value(fields, names) for names in (_SUMMARY, _LABEL, ("correct_summary",)))
    return wrong is not None and is_blank(wrong) and is_blank(label) and not is_blank(correct)


def read_labelled(path: Path | str, lang: str | None = None) -> list[Example]:
    """For training and scoring, where a skipped bad row would change the result unseen."""
    examples, only_correct = [], 0
    for row in _rows(path):
        if _has_only_a_correct_summary(row.fields):
            only_correct += 1
        elif isinstance(example := _example_of(row, lang, labelled=True), BadRecord):
            raise HalluspanError(example.error)
        else:
            examples.append(example)
    if only_correct:
        note(f"{path}: left out {only_correct} rows that have only a correct summary.")
    if not examples:
        raise HalluspanError(f"{path}: holds no labelled summary")
    return examples


def label_numbers(examples: list[Example]) -> list[int]:
    return [LABELS.index(str(example.label)) for example in examples]

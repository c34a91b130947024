"""Fields under the user's own names, also nested ones: `--field answer=reply.choices.0.text`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from halluspan.errors import HalluspanError
from halluspan.records import names
from halluspan.records.names import field_name
from halluspan.records.passages import is_blank
from halluspan.records.python_literal import spelled_evidence, spelled_value
from halluspan.records.rows import Row

ABSENT = object()
_DISPLACED = {
    "answer": (*names.ANSWER_FIELDS, *names.LIBRARY_ANSWER_FIELDS),
    "question": (*names.QUESTION_FIELDS, *names.LIBRARY_QUESTION_FIELDS),
    "evidence": (*names.EVIDENCE_FIELDS, *names.LIBRARY_EVIDENCE_FIELDS),
}
_ADDING_UP = ("evidence", "messages")
_TARGETS = (
    *_DISPLACED, "messages", "system", "id", "lang", "logprobs", "hallucinated", "hard_labels", "soft_labels",
)  # fmt: skip


def value_at(fields: Mapping[str, Any], name: str) -> Any:
    """The value at a dotted name, or ABSENT. A number picks from a list; a name, from each of its items."""
    if field_name(name) in fields:
        return fields[field_name(name)]
    return _descend(fields, re.sub(r"\[(-?\d+)\]", r".\1", name).split("."))


def _descend(value: Any, steps: Sequence[str]) -> Any:
    if not steps:
        return value
    value = spelled_value(value) if isinstance(value, str) else value
    if isinstance(value, Mapping):
        folded = {field_name(key): item for key, item in value.items()}
        # A flattened table has the dots in its columns' names.
        for taken in range(len(steps), 0, -1):
            if (key := field_name(".".join(steps[:taken]))) in folded:
                return _descend(folded[key], steps[taken:])
    elif isinstance(value, list | tuple):
        if re.fullmatch(r"-?\d{1,9}", steps[0]):
            at = int(steps[0])
            return _descend(value[at], steps[1:]) if -len(value) <= at < len(value) else ABSENT
        named = (_descend(item, steps) for item in value if isinstance(item, Mapping))
        found = [each for each in named if each is not ABSENT]
        return found if found or not value else ABSENT
    return ABSENT


@dataclass(frozen=True)
class FieldMap:
    """Pairs of one of our fields and the user's name for it."""

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, options: Iterable[str] | None) -> Self:
        """From the values of `--field`."""
        pairs: list[tuple[str, str]] = []
        for option in options or ():
            target, _, name = (part.strip() for part in option.partition("="))
            if (target := field_name(target)) not in _TARGETS or not name:
                raise HalluspanError(
                    f"--field takes FIELD=NAME, such as answer=reply, not {option!r}; "
                    f"FIELD is one of {', '.join(_TARGETS)}"
                )
            if target in dict(pairs) and target not in _ADDING_UP:
                raise HalluspanError(f"--field {target} is given twice")
            pairs.append((target, name))
        return cls(tuple(pairs))

    @property
    def key_columns(self) -> tuple[str, ...]:
        """A table's header names one of these."""
        own = [name for target, name in self.pairs if target in ("answer", "messages")]
        starts = (name[: step.start()] for name in own for step in re.finditer(r"[.\[]|$", name))
        return tuple(dict.fromkeys(map(field_name, starts))) or (*_DISPLACED["answer"], "messages")

    def applied(self, row: Row) -> Row:
        """The row with the mapped fields under our names, in place of any that had such a name."""
        if row.error or not self.pairs:
            return row
        displaced = {name for target, _ in self.pairs for name in _DISPLACED.get(target, (target,))}
        # `--field question=context` says that this column is no evidence.
        displaced |= {field_name(name) for target, name in self.pairs if target != "id"} - {"id"}
        if "messages" in dict(self.pairs):
            displaced |= {name for name, value in row.fields.items() if _is_reply_object(name, value)}
        fields = {name: value for name, value in row.fields.items() if name not in displaced}
        for target, name in self.pairs:
            value = value_at(row.fields, name)
            if value is ABSENT and target in ("answer", "messages"):
                return replace(row, error=f"no field named {name} (--field {target})")
            if value is not ABSENT:
                fields[target] = _added(fields.get(target, []), value, target, row.from_cells)
        return replace(row, fields=fields)


def _is_reply_object(name: str, value: Any) -> bool:
    """A log's `response` is often the API's whole reply, which a mapped name reaches into."""
    return name in names.ANSWER_FIELDS and isinstance(
        spelled_value(value) if isinstance(value, str) else value, Mapping
    )


def _added(before: list[Any], value: Any, target: str, from_cells: bool) -> Any:
    if target not in _ADDING_UP:
        return value
    if isinstance(value, str) and (from_cells or target == "messages"):
        value = spelled_evidence(value)
    return [*before, *(value if isinstance(value, list | tuple) else [] if is_blank(value) else [value])]

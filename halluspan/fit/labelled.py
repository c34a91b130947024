"""A user's labelled answers, in the form that AnswerStats reads."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.labels import parse_labels
from halluspan.records.record import BadRecord, Record, typed_field
from halluspan.text.spans import runs

_FLAG = TypeAdapter(bool)
_ERRORS_SHOWN = 10
_LARGEST_GROUP_SHARE = 1 / 3


def labelled_records(rows: Iterable[Record | BadRecord]) -> list[Record]:
    """Their fields are `hallucinated`, `source` and, where the spans are known, `hard_labels`.

    A bad row is an error, since leaving it out would change the figures unseen.
    """
    records, unlabelled, errors = [], [], []
    for row in rows:
        if isinstance(row, BadRecord):
            errors.append(row.error)
            continue
        try:
            if label := _label(row):
                records.append(replace(row, fields=label))
            else:
                unlabelled.append(row)
        except HalluspanError as error:
            errors.append(f"{row.where}: {error}")
    if errors:
        more = [f"and {len(errors) - _ERRORS_SHOWN} more"] * (len(errors) > _ERRORS_SHOWN)
        raise HalluspanError("\n".join(errors[:_ERRORS_SHOWN] + more))
    if not records:
        place = f"{unlabelled[0].where}: " if unlabelled else ""
        raise HalluspanError(f"{place}no row has a label: add hallucinated (true or false) or hard_labels")
    note_left_out(unlabelled, "no label")
    spans_of_right: dict[str, Any] = (
        {"hard_labels": []} if any(r.fields.get("hard_labels") for r in records) else {}
    )
    return [
        replace(
            r, fields={**({} if r.fields["hallucinated"] else spans_of_right), **r.fields, "source": group}
        )
        for r, group in zip(records, _groups(records), strict=True)
    ]


def note_left_out(records: Sequence[Record], lack: str) -> None:
    if records:
        note(f"warning: rows with {lack} are left out: {len(records)}, the first at {records[0].where}")


def _label(record: Record) -> dict[str, Any]:
    labels, flag = parse_labels(record.fields, len(record.answer)), _flag(record.fields.get("hallucinated"))
    spans = runs(labels.hard) if labels else []
    if spans and flag is False:
        raise HalluspanError("hallucinated is false, but the labels mark a span; correct one of them")
    if spans:
        return {"hallucinated": True, "hard_labels": spans}
    return {} if flag is None and labels is None else {"hallucinated": bool(flag)}


def _flag(given: Any) -> bool | None:
    # A column of numbers with gaps is saved as 1.0 and 0.0.
    plain = given.strip().removesuffix(".0") if isinstance(given, str) else given
    try:
        return typed_field({"hallucinated": plain}, "hallucinated", _FLAG)
    except HalluspanError:
        raise HalluspanError(
            f"hallucinated must be true or false, yes or no, 1 or 0, not {given!r}"
        ) from None


def _groups(records: Sequence[Record]) -> list[str]:
    """Answers that share their evidence or question, unless so many do that it is just the prompt."""
    evidence = [frozenset(record.evidence) for record in records]
    questions = [" ".join(record.question.casefold().split()) for record in records]
    candidates: list[list[Sequence[Hashable]]] = [[evidence, questions], [evidence], [questions]]
    for keys in candidates:
        groups = _linked(keys)
        if np.bincount(groups).max() <= _LARGEST_GROUP_SHARE * len(records):
            return list(map(str, groups))
    return list(map(str, _linked([[record.answer for record in records]])))


def _linked(keys: Sequence[Sequence[Hashable]]) -> np.ndarray:
    first: dict[Hashable, int] = {}
    links = np.array(
        [(at, first.setdefault(key, at) if key else at) for each in keys for at, key in enumerate(each)]
    )
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(keys[0]),) * 2)
    return connected_components(graph, directed=False)[1]

"""A tool's JSON as units that read like prose, each value beside its key and inside its own record."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import regex

from halluspan.doc import Cell, JsonPath, Unit
from halluspan.text.markup import NO, YES
from halluspan.text.prose import prose_sentences

UNKNOWN = "unknown"
_LONGEST_UNIT = 300
_LONGEST_VALUE = 140
_KEY_BREAK = regex.compile(r"[_\s]+|(?<=\p{Ll}{2}|\b\p{Ll})(?=\p{Lu}\p{Ll}{2})|(?<=\p{Ll}{3})(?=\p{Lu})")
# The last character also means minutes and points, so it counts only after a word for money.
_IN_CENTS = regex.compile(
    r"(?:^| )(?:[ie]n )?(?:cents?|pence|minor(?: units)?|centimes|c[eé]ntim(?:os|s)|centavos|centesimi|rappen"
    r"|[öø]re|sentti[aä]|sentteinä|grosz[ey]|paise|коп(?:еек|ейки|ейках)?)$"
    r"|(?<=[额額费价款]) ?[(（]?分[)）]?$"
)
_SPELLED = {"true": YES, "false": NO, "null": UNKNOWN, "none": "none", "": UNKNOWN}


class _Leaf(NamedTuple):
    """`record` is the path of the list item that holds the value; `label`, the keys from there to its own."""

    record: JsonPath
    label: str
    cell: Cell


def key_words(key: Any) -> str:
    return " ".join(word if word.isupper() else word.lower() for word in _KEY_BREAK.split(str(key)) if word)


def _spoken(value: Any) -> str:
    if isinstance(value, list | tuple | Mapping):
        return ", ".join(map(_spoken, value)) or "none"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = "null" if value is None else str(value).strip()
    return _SPELLED.get(text.lower(), text if " " in text or "/" in text else text.replace("_", " "))


def _cell(key: str, value: Any, path: JsonPath) -> Cell:
    if type(value) is int and _IN_CENTS.search(key):
        return Cell(
            _IN_CENTS.sub("", key) or "amount",
            f"{value // 100}.{value % 100:02}" if value >= 0 else f"-{-value // 100}.{-value % 100:02}",
            path,
        )
    return Cell(key, _spoken(value), path)


def _is_leaf(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(not isinstance(each, Mapping | list | tuple) and len(str(each)) < 60 for each in value)
    return not (isinstance(value, Mapping) and value)


def _leaves(value: Any, path: JsonPath, record: JsonPath, keys: tuple[str, ...]) -> Iterator[_Leaf]:
    if _is_leaf(value):
        yield _Leaf(record, " ".join(keys[-3:-1]), _cell(keys[-1] if keys else "", value, path))
    elif isinstance(value, Mapping):
        # A record's own fields come before the lists in it, whose items they would seem to belong to.
        for key, item in sorted(
            value.items(), key=lambda pair: isinstance(pair[1], list) and not _is_leaf(pair[1])
        ):
            yield from _leaves(item, (*path, key), record, (*keys, key_words(key)))
    else:
        for at, item in enumerate(value):
            yield from _leaves(item, (*path, at), (*path, at), ())


def read_cells(cells: Sequence[Cell]) -> str:
    """Neighbours with the same long value share it, as the days of a timetable do."""
    parts = []
    for text, run in groupby(cells, lambda cell: cell.text):
        keys = [cell.key for cell in run]
        shared = len(text) > len(UNKNOWN) and all(keys)
        parts += [f"{key}: {text}" if key else text for key in ([", ".join(keys)] if shared else keys)]
    return "; ".join(parts)


def _pieces(leaves: Sequence[_Leaf]) -> Iterator[tuple[str, tuple[Cell, ...]]]:
    """One record's text in pieces that may not be parted, and the cells in each."""
    for (label, is_long), run in groupby(
        leaves, lambda each: (each.label, len(each.cell.text) > _LONGEST_VALUE)
    ):
        cells = [leaf.cell for leaf in run]
        if is_long:
            for cell in cells:
                for at, (start, end) in enumerate(prose_sentences(cell.text)):
                    part = cell._replace(text=cell.text[start:end])
                    yield read_cells([part._replace(key="") if at else part]), (part,)
        else:
            for start in range(0, len(cells), 10):
                text = read_cells(some := cells[start : start + 10])
                yield f"{label} ({text})." if label else f"{text}.", tuple(some)


def json_units(data: Any, passage: int, passage_id: str | int | None, first: int) -> list[Unit]:
    """`first` is the number that the first of these units will have."""
    units: list[Unit] = []
    openings: dict[JsonPath, int] = {}
    for record, leaves in groupby(_leaves(data, (), (), ()), lambda leaf: leaf.record):
        names = [key_words(step) for step in record if isinstance(step, str)]
        packs: list[tuple[str, tuple[Cell, ...]]] = []
        for text, cells in _pieces(list(leaves)):
            if packs and len(packs[-1][0]) + len(text) <= _LONGEST_UNIT:
                packs[-1] = f"{packs[-1][0]} {text}", packs[-1][1] + cells
            else:
                packs.append((text if packs or not record else f"• {' '.join(names[-1:])} – {text}", cells))
        for text, cells in packs:
            lead = tuple(openings[record[:at]] for at in range(len(record) + 1) if record[:at] in openings)
            openings.setdefault(record, first + len(units))
            units.append(Unit(text, passage, passage_id, path=record, cells=cells, lead=lead))
    return units

"""The one document type: an answer in blocks, claims and words, and its passages in units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from halluspan.records.record import Record
from halluspan.text.spans import Range

BlockKind = Literal["paragraph", "heading", "item", "row", "code"]
JsonPath = tuple[str | int, ...]


class Block(NamedTuple):
    start: int
    end: int
    kind: BlockKind


class Claim(NamedTuple):
    """A sentence, list item or table row.

    `lead` is what it must be read with: its heading, its list's lead-in. A row's `cells` pair the range
    of each column's header with that of the cell.
    """

    start: int
    end: int
    kind: BlockKind = "paragraph"
    lead: tuple[Range, ...] = ()
    cells: tuple[tuple[Range, Range], ...] = ()


@dataclass(frozen=True)
class Segments:
    """`text` is the answer with its markup blanked in place. `numbering` is read, but claims nothing.

    `signs` are the cells that hold only a tick or a cross. `references` are the numbers of its own sources.
    """

    text: str
    blocks: list[Block]
    claims: list[Claim]
    numbering: Sequence[Range] = ()
    signs: Sequence[Range] = ()
    references: frozenset[int] = frozenset()


class Cell(NamedTuple):
    """A value of a table or of JSON under its header or key, at a range of its passage or at a path."""

    key: str
    text: str
    address: Range | JsonPath


@dataclass(frozen=True)
class Unit:
    """A sentence, table row or JSON record of the evidence. `text` is how it is read.

    It stands in `record.evidence[passage]`, or in the question if that is None, at `place` or at `path`.
    `lead` numbers the units that say what it is about.
    """

    text: str
    passage: int | None
    passage_id: str | int | None = None
    place: Range | None = None
    path: JsonPath | None = None
    cells: tuple[Cell, ...] = ()
    lead: tuple[int, ...] = ()


@dataclass(frozen=True)
class Selection:
    """The units chosen for a claim, best first, and their `text` in their own order.

    `coverage` is the share of the claim's rare terms that they hold; `best_coverage`, that the best one does.
    """

    units: Sequence[int]
    text: str
    coverage: float
    best_coverage: float


class Evidence(Protocol):
    """What a chooser makes of a record. An answer may name a passage by one of `addresses`, as a citation."""

    units: list[Unit]
    addresses: list[str]

    def __contains__(self, term: str) -> bool: ...

    def select(self, claim: str, lead: str) -> Selection: ...


@dataclass(frozen=True)
class Doc:
    """`claim_of` and each of `values` have an item per word; with evidence, `selections` one per claim.

    `restated` are the values that the evidence spells another way, in order, each with that spelling.
    """

    record: Record
    segments: Segments
    words: np.ndarray
    claim_of: np.ndarray
    evidence: Evidence | None
    selections: list[Selection]
    values: Mapping[str, np.ndarray] = field(default_factory=dict)
    restated: Sequence[tuple[Range, str]] = ()

    @property
    def claims(self) -> list[Claim]:
        return self.segments.claims

    @property
    def text(self) -> str:
        return self.segments.text

    @cached_property
    def spellings(self) -> list[str]:
        """Each word as the answer writes it."""
        return [self.record.answer[start:end] for start, end in self.words.tolist()]

    def without_evidence(self) -> Self:
        unknown = {name: np.full(len(self.words), np.nan) for name in self.values}
        return replace(self, evidence=None, selections=[], values=unknown)

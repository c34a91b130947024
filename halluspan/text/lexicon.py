"""The words for numbers, units and dates in many languages. A model's folder holds its own copy."""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import regex
from pydantic import TypeAdapter, ValidationError

from halluspan.errors import HalluspanError, first_problem
from halluspan.storage import json_line, read_stamped, stamp, write_text
from halluspan.text.matching import fold
from halluspan.text.rewritten import Edit
from halluspan.text.words import SPACED_THOUSANDS, UNSPACED

_KIND, _VERSION = "lexicon", 2
# With no alternative outside brackets: letters up to the first that is optional.
_PLAIN_START = regex.compile(r"(?=(?:[^(|]|\([^()]*\))*$)\w+(?![?*{])")
_NUMERAL = regex.compile(r"[\d½¼¾⅓⅔一]")
HAN_DIGITS = dict(zip("〇一二三四五六七八九零两兩", [*range(10), 0, 2, 2], strict=True))


class Meaning(NamedTuple):
    """`kind` is a table of the lexicon, or a unit's dimension."""

    kind: str
    size: float
    ambiguous: bool = False


def _plain_start(pattern: str) -> str:
    """The letters that every match of `pattern` begins with."""
    plain = _PLAIN_START.match(pattern)
    return plain[0] if plain else ""


@dataclass(frozen=True, eq=False)
class Lexicon:
    """An entry is a kind, a size and its words; the first that matches wins. `prices` reads "£5m".

    Each of `respellings` is a pattern, and what is read in its place.
    """

    entries: Sequence[tuple[str, float, str]]
    ambiguous: str
    prices: bool = True
    respellings: Sequence[tuple[str, str]] = ()

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        stored = read_stamped(path, _KIND, _VERSION)
        try:
            return TypeAdapter(cls).validate_python(stored)
        except ValidationError as error:
            raise HalluspanError(f"{path}: damaged, at {first_problem(error)}") from None

    def save(self, path: Path) -> None:
        write_text(path, json_line(stamp(_KIND, _VERSION) | asdict(self)))

    @property
    def digest(self) -> str:
        parts = list(self.entries), self.ambiguous, self.prices, *self.respellings
        return sha256(repr(parts).encode()).hexdigest()[:16]

    @cached_property
    def _respellings(self) -> list[tuple[regex.Pattern[str], str]]:
        return [(regex.compile(pattern), plain) for pattern, plain in self.respellings]

    def edits(self, text: str) -> list[Edit]:
        rules = self._respellings if _NUMERAL.search(text) else ()
        return [(m.span(), m.expand(plain)) for pattern, plain in rules for m in pattern.finditer(text)]

    @cached_property
    def tokens(self) -> regex.Pattern[str]:
        written = " ".join(words for *_, words in self.entries)
        return regex.compile(
            rf"(?P<digits>{SPACED_THOUSANDS}(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*)|(?=[{UNSPACED}ー])\L<unspaced>"
            rf"|(?P<han>(?:(?!千[米克瓦万]|百[万分])[{''.join(HAN_DIGITS)}十百千])+)"
            rf"|[[\p{{L}}\p{{M}}]--{UNSPACED}]+|° ?[CF]|[^\s\-*]",
            regex.V1,
            unspaced=set(regex.findall(rf"(?V1)[{UNSPACED}ー]+", written)),
        )

    @cached_property
    def meaning(self) -> Callable[[str], Meaning | None]:
        by_initial = defaultdict(list)
        for kind, size, words in self.entries:
            for word in fold(words).split():
                by_initial[word.lstrip("\\")[0]].append((_plain_start(word), word, kind, size))
        starts = {initial: tuple(start for start, *_ in own) for initial, own in by_initial.items()}
        # Compiling them all would slow a start.
        compiled, ambiguous = cache(regex.compile), frozenset(fold(self.ambiguous).split())

        @lru_cache(maxsize=50_000)
        def look_up(word: str) -> Meaning | None:
            folded = fold(word).replace(" ", "")
            if not folded.startswith(starts.get(folded[:1], ())):
                return None
            for start, pattern, kind, size in by_initial[folded[0]]:
                if folded.startswith(start) and (
                    folded == start if start == pattern else compiled(pattern).fullmatch(folded)
                ):
                    return Meaning(kind, size, folded in ambiguous)
            return None

        return look_up


@cache
def current_lexicon() -> Lexicon:
    """What a model trained now gets."""
    tables, respellings = (
        tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
        for name in ("lexicon", "respellings")
    )
    ambiguous, units = tables.pop("ambiguous"), tables.pop("units")
    entries = [
        (kind, float(size), words)
        for kind, table in (tables | units).items()
        for size, words in table.items()
    ]
    return Lexicon(entries, ambiguous, respellings=list(map(tuple, respellings["rules"])))

"""Facts that know what a table's header or a JSON key says of the values under it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from halluspan.text.lexicon import Lexicon, Meaning
from halluspan.text.values import Value
from halluspan.values.facts import BELOW_ZERO, Facts, in_name
from halluspan.values.statement import Statement, read_statement

_PER = regex.compile(r"(?i)/|\b(?:per|pro|par|por|je|al|an?)\b")
_NO_UNITS = ("numbers", "magnitudes", "months", "weekdays")
# Too short to be units in running text.
_KEY_UNITS = {
    "s": Meaning("time", 1),
    "ms": Meaning("time", 1e-3),
    "h": Meaning("time", 3600),
    "c": Meaning("celsius", 1),
    "f": Meaning("fahrenheit", 1),
    "bytes": Meaning("data", 1),
}
_SHORT_NAMES = {
    "months": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
    "weekdays": "Mon Tue Wed Thu Fri Sat Sun",
}
_SHORT_WORD = regex.compile(r"\b\p{L}{1,5}\b")
_NEAR = 14


class Figure(NamedTuple):
    """A number of the evidence, its unit's place among these, and its key if it is alone in a cell."""

    value: Value
    row: int
    key: str | None


@lru_cache(maxsize=4096)
def _unit_of(key: str, lexicon: Lexicon) -> Meaning | None:
    """The last word of "disk gib" or "Weight (kg)". A rate's is not its unit."""
    *before, last = ["", *(token[0] for token in lexicon.tokens.finditer(key.rstrip(" )]）")))]
    meaning = lexicon.meaning(last) or (_KEY_UNITS.get(last) if len(before) > 1 else None)
    is_scaled = any((each := lexicon.meaning(word)) and each.kind == "magnitudes" for word in before)
    return None if not meaning or meaning.kind in _NO_UNITS or is_scaled or _PER.search(key) else meaning


class KeyedFacts(Facts):
    @cached_property
    def figures(self) -> list[Figure]:
        figures = []
        for row, (unit, statement) in enumerate(zip(self.units, self.statements, strict=True)):
            parts = [(cell.key, read_statement(cell.text, self.lexicon)) for cell in unit.cells]
            for key, part in parts or [("", statement)]:
                numbers = [value for value in part.numbers if not in_name(part, value)]
                if key and len(numbers) == 1:
                    meaning = None if numbers[0].dimension else _unit_of(key, self.lexicon)
                    unit_of_key = {"dimension": meaning.kind, "size": meaning.size} if meaning else {}
                    figures.append(Figure(replace(numbers[0], **unit_of_key), row, key))  # type: ignore[arg-type]
                else:
                    figures += (Figure(value, row, None) for value in numbers)
        return figures

    @cached_property
    def columns(self) -> dict[str, list[Value]]:
        columns = defaultdict(list)
        for value, _, key in self.figures:
            if key:
                columns[key].append(value)
        return {key: values for key, values in columns.items() if len(values) > 1}

    @cached_property
    def counts(self) -> set[int]:
        """Of the rows, of those that agree in a column, and of the items in a cell."""
        cells = [cell for unit in self.units for cell in unit.cells]
        counted = Counter(cell.key for cell in cells) + Counter(cell[:2] for cell in cells)
        return {*counted.values(), *(cell.text.count(", ") + 1 for cell in cells)}

    @cached_property
    def _short_words(self) -> set[str]:
        return {word for unit in self.units for word in _SHORT_WORD.findall(unit.text)}

    def _says_minus(self, claim: Statement, value: Value) -> bool:
        start, end = value.place
        return bool(BELOW_ZERO.search(claim.text[max(start - _NEAR, 0) : end + 2 * _NEAR].split("、")[0]))

    def _rivals(self, value: Value) -> Iterable[Value]:
        """A key's unit counts only against its like, since "rent month: 900" is no time."""
        keyed = [
            v for v, _, key in self.figures if key and value.dimension and v.dimension == value.dimension
        ]
        taken = {each.written for each in keyed} - {
            v.written for v, *_ in self.figures if v.dimension != value.dimension
        }
        return [*keyed, *(fact for fact in self.numbers if fact.dimension or fact.written not in taken)]

    def of_name(self, claim: Statement, name: Value) -> str | None:
        """Tables shorten months and weekdays: Feb, Mi, 火."""
        word = claim.text[slice(*name.place)]
        starts = {word[:size].capitalize() for size in (2, 3, 4)} | ({word[0]} if "曜" in word else set())
        starts |= {word[:3].lower()} if not word.isascii() else set()
        is_short = (starts | {_SHORT_NAMES[name.kind].split()[int(name.amount) - 1]}) & self._short_words
        return super().of_name(claim, name) or ("rounded" if is_short else None)

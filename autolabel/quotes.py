"""From an LLM's quotes to character ranges of the answer. LLMs copy well and count badly."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Indel

from autolabel.prompt import Quote
from halluspan.text.matching import fold
from halluspan.text.spans import Range
from halluspan.text.words import split_words

_SAME_MARK = str.maketrans("‘’‚“”„«»–—−‐", '\'\'\'"""""----')
_SPACE_OR_EMPHASIS = regex.compile(r"[\s*]+")
_COMBINING = regex.compile(r"\p{M}*")


def _loose(text: str) -> str:
    """Without what a careless copy changes: case, accents, spacing, emphasis and the style of quotes."""
    return _SPACE_OR_EMPHASIS.sub("", fold(text).translate(_SAME_MARK))


def _occurrences(part: str, text: str) -> Iterator[Range]:
    start = text.find(part) if part else -1
    while start >= 0:
        yield start, start + len(part)
        start = text.find(part, start + 1)


class _Answer:
    def __init__(self, text: str) -> None:
        pieces = list(map(_loose, text))
        self._text = text
        self._loose = "".join(pieces)
        self._origins = [position for position, piece in enumerate(pieces) for _ in piece]
        self._word_edges = set(split_words(text).ravel().tolist())

    def _loose_occurrences(self, quote: str) -> Iterator[Range]:
        for first, last in _occurrences(_loose(quote), self._loose):
            end = _COMBINING.match(self._text, self._origins[last - 1] + 1).end()  # type: ignore[union-attr]
            # Without spaces, "an ice" would be found in "organic eggs".
            if {self._origins[first], end} <= self._word_edges:
                yield self._origins[first], end

    def find(self, quote: Quote, earlier: Sequence[Range]) -> Range | None:
        exact = {*_occurrences(quote.quote, self._text)} or {*_occurrences(quote.quote.strip(), self._text)}
        before, after = _loose(quote.before), _loose(quote.after)

        def fit(place: Range) -> tuple[float, ...]:
            first, last = (bisect_left(self._origins, edge) for edge in place)
            likeness = (
                Indel.normalized_similarity(before, self._loose[max(first - len(before), 0) : first]),
                Indel.normalized_similarity(after, self._loose[last : last + len(after)]),
            )
            whole_words = set(place) <= self._word_edges
            # An answer may repeat itself word for word; quotes come in order, so take the next one.
            follows = not earlier or place[0] >= earlier[-1][1]
            unused = place not in earlier
            return likeness.count(1), place in exact, whole_words, sum(likeness), unused, follows, -place[0]

        return max(exact.union(self._loose_occurrences(quote.quote)), key=fit, default=None)


def place_quotes(answer: str, quotes: Sequence[Quote]) -> list[Range | None]:
    """Each quote's range, or None if it is not there. A near miss is no match: 1984 is not 1985."""
    searched = _Answer(answer)
    places: list[Range | None] = []
    for quote in quotes:
        places.append(searched.find(quote, [place for place in places if place]))
    return places

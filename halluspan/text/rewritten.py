"""A copy of a text with some stretches replaced, and the way back to the text's own ranges."""

from collections.abc import Iterable

from halluspan.text.spans import Range

Edit = tuple[Range, str]


class Rewritten:
    """Of `edits` that overlap, the one that starts first is made."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self.text, done = "", 0
        self._behind: list[Range] = []
        for (start, end), words in (*sorted(edits, key=lambda edit: edit[0][0]), ((len(original),) * 2, "")):
            if start >= done:
                self.text += original[done:start] + words
                self._behind += [(at, at + 1) for at in range(done, start)] + [(start, end)] * len(words)
                done = end

    def back(self, place: Range) -> Range:
        """What was inserted has an empty range, which stays empty."""
        start, end = place
        last = self._behind[end - 1][1] if end else 0
        return self._behind[start][0] if start < end else last, last

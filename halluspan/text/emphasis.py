"""Emphasis splits no value: "**8** PM" is a time, though its marks were blanked in place."""

import regex

from halluspan.text.spans import Range

# Stands where a mark of emphasis stood. It is a blank to every pattern, but one that no text uses.
SEAM = "\u1680"
_EMPHASIS = regex.compile(r"[*_~`]++|</?(?:[biu]|em|strong|code|span)>")


def with_seams(written: str, blanked: str) -> str:
    """Between digits the blank stays, since 2**3 is not 23."""
    letters = list(blanked)
    for start, end in (match.span() for match in _EMPHASIS.finditer(written)):
        joins_digits = written[start - 1 : start].isdigit() and written[end : end + 1].isdigit()
        if blanked[start:end].isspace() and not joins_digits:
            letters[start:end] = SEAM * (end - start)
    return "".join(letters)


def seamless(seamed: str) -> str:
    return seamed.replace(SEAM, "")


class Seamless:
    """A `text` as it is shown, and the way back to its ranges with the seams."""

    def __init__(self, seamed: str) -> None:
        self.text = seamless(seamed)
        self._places = [at for at, letter in enumerate(seamed) if letter != SEAM]

    def back(self, place: Range) -> Range:
        return self._places[place[0]], self._places[place[1] - 1] + 1

"""Emphasis splits no value: "**8** PM" is a time, though its marks were blanked in place."""

import regex

from halluspan.text.rewritten import Rewritten

# Stands where a mark of emphasis stood. It is a blank to every pattern, but one that no text uses.
SEAM = "\u1680"
_SEAMS = regex.compile(f"{SEAM}+")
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


def without_seams(seamed: str) -> Rewritten:
    return Rewritten(seamed, ((match.span(), "") for match in _SEAMS.finditer(seamed)))

"""A passage's own URL, file name or title, where an answer gives it as a citation."""

from collections.abc import Iterable

import regex

from halluspan.text.markup import blanks

_SCHEME = regex.compile(r"^https?://(?:www\.)?")
_LABEL = r"\b(?i:sources?|quelle|fuente|fonte):\** "
_NAME = r"[`*]*\L<names>/?(?:\?utm_[\w=&.-]+)?(?:#[\w-]+)?[`*]*"
_URL = rf"[(<]?(?:{_LABEL})?(?<![\w./-]){_NAME}(?![\w/-]|\.\w)[)>]?"
# Elsewhere a name is part of a claim, as in "the bug is in main.py".
_CITED = (
    rf"(?m)[(\[](?:{_LABEL})?{_NAME}(?:[)\]]|,(?= p))"
    rf"|(?:{_LABEL}|(?<=^[-* ]{{0,4}}\[\^?\d{{1,3}}\]:? )){_NAME}(?=[,;)\]]|\.?\s*$)"
)


def without_addresses(written: str, blanked: str, addresses: Iterable[str]) -> str:
    """Blanks each with its brackets, or its label such as "Source:". A URL is a citation anywhere."""
    names = {each.rstrip("/") for each in addresses}
    urls = {form for name in names if _SCHEME.match(name) for form in (name, _SCHEME.sub("", name))}
    letters = list(blanked)
    for pattern, own in ((_URL, urls), (_CITED, names)):
        if cited := [name for name in own if len(name) > 2 and name in written]:
            for match in regex.finditer(pattern, written, names=cited):
                letters[slice(*match.span())] = blanks(match)
    return "".join(letters)

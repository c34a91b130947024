"""Two names in each other's places: "Dunmore beat Ashby" against "Ashby beat Dunmore".

Every word of such a claim is in the evidence, so the encoder and the trees tend to pass it.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

from halluspan.doc import Doc
from halluspan.text.spans import Range

_NAME = regex.compile(r"\b\p{Lu}[\p{L}\p{M}]+(?: \p{Lu}[\p{L}\p{M}]+){0,3}")
_MOST_WORDS_BETWEEN = 4
# Shorter words are mostly conjunctions and copulas.
_LEAST_LETTERS = 4
# What stands on the two sides of one of these may change places.
_MUTUAL = regex.compile(
    r"with|versus|against|alongside|marrie[ds]|meets?|play(s|ed)?|face[ds]|join(s|ed)|borders|near|from|well|"
    r"oder|sowie|gegen|heiratete|traf|avec|contre|épous\w+|contr[ao]|spos\w+|eller|samt|sekä|nebo|против|также"
)
# Words of languages where order gives the role. In Finnish or Russian the endings do, and the order is free.
_FIXED_ORDER = regex.compile(r"\b(?:the|in|of|for|and|was|has|el|la|le|les|de|del|il|di|em|en)\b", regex.I)


def _links(text: str) -> dict[tuple[str, str, str], tuple[Range, Range]]:
    """Each two names that a few words link, by the first's last word, those words and the second's last."""
    links = {}
    for one, other in pairwise(_NAME.finditer(text)):
        words = text[one.end() : other.start()].split()
        if (
            len(words) <= _MOST_WORDS_BETWEEN
            and all(word.isalpha() and not _MUTUAL.fullmatch(word) for word in words)
            and any(len(word) >= _LEAST_LETTERS for word in words)
        ):
            links[one[0].split()[-1], " ".join(words), other[0].split()[-1]] = one.span(), other.span()
    return links


def exchanged_names(doc: Doc) -> Iterator[Range]:
    """Only where the evidence has the very same words between them, and never in the claim's order."""
    for claim, selection in zip(doc.claims, doc.selections, strict=False):
        if (said := _links(doc.text[claim.start : claim.end])) and _FIXED_ORDER.search(selection.text):
            stated = _links(selection.text)
            for link, places in said.items():
                if link not in stated and link[::-1] in stated:
                    yield from ((claim.start + start, claim.start + end) for start, end in places)

"""Which claims of an unfinished answer the text to come will leave as they are."""

from collections.abc import Iterator

import regex

from halluspan.doc import Claim, Segments

# Just after a word that may open a claim, outside what may be a citation. It only looks back, so that
# where it matches cannot depend on the chunks.
_PAUSE = regex.compile(
    r"(?:(?<=\w)\W|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"
    r"(?<=[\p{Sentence_Terminal}…\n].{1,32})(?<![\[(【][^\])】\n]{0,40})|\n"
)
_ENDED = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"'\s]*")
_FIRST_STEP = regex.compile(r"(?:\p{L}{2,12} |第)?1(?:[:：]\D|[.)] |步| [-–—] |$)")
_CLAIMS_IN_A_STEP = 6


def pauses(text: str, start: int) -> Iterator[int]:
    """The places after `start` at which one more claim may have become complete."""
    return (match.end() for match in _PAUSE.finditer(text, start))


def settled_claims(text: str, segments: Segments) -> list[Claim]:
    """A claim is complete once the next has begun, unless Markdown may yet read it another way."""
    claims, count = segments.claims, len(segments.claims) - 1
    if count < 1:
        return []
    if (block := segments.blocks[-1]).kind not in ("row", "code"):
        while (
            count and claims[count - 1].start >= block.start and _is_open(text, segments, claims[count - 1])
        ):
            count -= 1
    for at in range(max(len(claims) - _CLAIMS_IN_A_STEP, 0), count):
        if _awaits_second_step(segments, claims[at]):
            return claims[:at]
    return claims[:count]


def settled_text(text: str, last: Claim, following: Claim) -> str:
    """Up to the following claim, so with the citations after the last one, and without the next bullet."""
    return text[: text.rfind("\n", last.end, following.start) + 1 or following.start]


def _is_open(text: str, segments: Segments, claim: Claim) -> bool:
    """It may be part of a wrapped or overlong sentence, of a table's header, or of a bold title."""
    line, ended, _ = text[text.rfind("\n", 0, claim.start) + 1 :].partition("\n")
    has_end = _ENDED.match(segments.text, claim.start, claim.end)
    return not has_end or "|" in line or (not ended and line.count("**") % 2 == 1)


def _awaits_second_step(segments: Segments, claim: Claim) -> bool:
    """Until "Step 2" comes, the 1 of "Step 1" reads as a number to check."""
    is_numbered = any(start == claim.start for start, _ in segments.numbering)
    place = claim.cells[0][1] if claim.cells else claim[:2]
    return not is_numbered and bool(_FIRST_STEP.match(segments.text, *place))

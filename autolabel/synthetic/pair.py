"""A pair in the making. Marks inside its texts enclose the changed words, so edits need no offsets."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from halluspan.text.words import split_words

OPEN, CLOSE = "\x02", "\x03"
MARKED = regex.compile(f"{OPEN}(.*?){CLOSE}", regex.DOTALL)


@dataclass(frozen=True)
class Pair:
    right: str
    wrong: str
    change: str
    support: str
    evidence: tuple[str, ...]
    question: str
    source_question: str


def mark(text: str) -> str:
    return OPEN + text + CLOSE


def unmarked(text: str) -> str:
    return MARKED.sub(r"\1", text)


def marked_ranges(text: str) -> list[list[int]]:
    """Where the marked parts lie in `unmarked(text)`."""
    return [
        [match.start() - 2 * index, match.end() - 2 * index - 2]
        for index, match in enumerate(MARKED.finditer(text))
    ]


def mark_difference(old: str, new: str) -> str:
    """`new` with the words that `old` lacks marked; all of it if words were only removed."""
    ranges = split_words(new).tolist()
    matcher = SequenceMatcher(None, [old[a:b] for a, b in split_words(old)], [new[a:b] for a, b in ranges])
    changed = [
        (first, last) for tag, _, _, first, last in matcher.get_opcodes() if tag != "equal" and first < last
    ]
    if not changed:
        return mark(new)
    start, end = ranges[changed[0][0]][0], ranges[changed[-1][1] - 1][1]
    return new[:start] + mark(new[start:end]) + new[end:]


def mark_sentence(sentence: str) -> str:
    body = sentence.rstrip(".。।!")
    return mark(body) + sentence[len(body) :]

"""An assistant's manners, put on both answers of a pair alike and never labelled."""

from dataclasses import replace
from random import Random

import regex

from autolabel.synthetic.language import Language
from autolabel.synthetic.pair import CLOSE, MARKED, OPEN, Pair, unmarked
from halluspan.text.sentences import split_sentences

_FIGURE = regex.compile(r"(?<![\w.,:/-])\d+(?:[.,:]\d+)*(?![\w/-]|[.,: ]\d)")


def with_own_digits(pair: Pair, language: Language, rng: Random) -> Pair:
    if not language.digits or rng.random() > 0.2 or not _FIGURE.search(pair.right):
        return pair
    table = str.maketrans("0123456789", language.digits)
    right, wrong = (
        regex.sub(r"(?<![A-Za-z]-?\d*)\d+", lambda match: match[0].translate(table), text)
        for text in (pair.right, pair.wrong)
    )
    support = pair.support if pair.support.startswith("frame") else "number-format"
    return replace(pair, right=right, wrong=wrong, support=support)


def _bold(pair: Pair, rng: Random) -> Pair:
    """Bold on the fact that changes, or on another, so that bold does not point at the change."""
    if rng.random() < 0.5:
        if pair.change not in ("number", "date", "name", "unit") or not (fact := MARKED.search(pair.right)):
            return pair
        head, tail = pair.right[: fact.start()], pair.right[fact.end() :]
        middle = pair.wrong[len(head) : len(pair.wrong) - len(tail)]
        return replace(pair, right=f"{head}**{fact[0]}**{tail}", wrong=f"{head}**{middle}**{tail}")
    for match in _FIGURE.finditer(pair.right):
        if all(
            text.count(match[0]) == 1 and match[0] in MARKED.sub("", text)
            for text in (pair.right, pair.wrong)
        ):
            right, wrong = (text.replace(match[0], f"**{match[0]}**") for text in (pair.right, pair.wrong))
            return replace(pair, right=right, wrong=wrong)
    return pair


def _bullets(text: str) -> str:
    plain = regex.sub(f"{OPEN}(.)", r"\1\1", text).replace(CLOSE, "x").replace("*", "x")
    lines = [text[start:end] for start, end in split_sentences(plain)]
    whole = all(line.count(OPEN) == line.count(CLOSE) for line in lines)
    return "\n".join(f"- {line}" for line in (lines if whole else [text]))


def with_chatter(pair: Pair, language: Language, rng: Random) -> Pair:
    if rng.random() < 0.5:
        pair = _bold(pair, rng)
    bullets, draw = rng.random() < 0.15, rng.random()
    gap = "\n\n" if bullets or rng.random() < 0.2 else language.space
    opener = rng.choice(language.openers) + gap if draw < 0.4 else ""
    closer = gap + rng.choice(language.closers) if draw > 0.8 or rng.random() < 0.35 else ""
    if 0.4 <= draw <= 0.8:
        opener = rng.choice(language.attributions) + (gap if bullets else language.space)
    if unmarked(pair.right).startswith((language.yes[1], language.no[1])):
        opener, bullets = "", False

    def dress(text: str) -> str:
        if bullets:
            text = _bullets(text)
        elif opener.endswith(", "):
            text = regex.sub(
                r"^(?:The|A|An|It|In|You|Your|This|There|We)\b", lambda word: word[0].lower(), text
            )
        return opener + text + closer

    return replace(pair, right=dress(pair.right), wrong=dress(pair.wrong))

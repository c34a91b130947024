"""Mix the ways to make a pair, and turn pairs into rows."""

from collections import defaultdict
from dataclasses import replace
from random import Random
from typing import Any

from autolabel.synthetic.frames import FramePair
from autolabel.synthetic.names import Names
from autolabel.synthetic.natural import NaturalPairs
from autolabel.synthetic.pair import Pair, marked_ranges, unmarked
from autolabel.synthetic.paraphrases import written_pairs
from autolabel.synthetic.sources import Source
from autolabel.synthetic.voice import with_chatter, with_own_digits
from halluspan.console import progress
from halluspan.records.record import Record
from halluspan.storage import stamp

FORMAT, VERSION = "synthetic-pairs", 1
_ENGLISH_SHARE = 0.25
_FRAME_SHARE = 0.42
_COPY_SHARE = 0.08
_CHATTER_SHARE = 0.3
_NO_QUESTION_SHARE = 0.2
_PAIRS_PER_REFUSAL = 25
# They are few, and most like real answers.
_WRITTEN_WEIGHT = 3


def _row(name: str, code: str, pair: Pair, wrong: bool) -> dict[str, Any]:
    return {
        **stamp(FORMAT, VERSION),
        "id": f"{name}-{'wrong' if wrong else 'right'}",
        "pair": name,
        "lang": code,
        "question": pair.question,
        "answer": unmarked(pair.wrong if wrong else pair.right),
        "evidence": list(pair.evidence),
        "hard_labels": marked_ranges(pair.wrong) if wrong else [],
        "source_question": pair.source_question,
        "support": pair.support,
        "change": pair.change if wrong else "none",
        "weight": _WRITTEN_WEIGHT if pair.support == "written" else 1,
    }


def written_rows(val: list[Record]) -> list[dict[str, Any]]:
    return [
        _row(f"written-{number}", code, pair, wrong)
        for number, (code, pair) in enumerate(written_pairs(val))
        for wrong in (False, True)
    ]


def _refusal(source: Source, unrelated: Pair, rng: Random) -> Pair:
    """An answer that only says that the evidence, which is on something else, does not tell."""
    language = source.language
    answer = rng.choice(language.refusals) + rng.choice(("", language.space + rng.choice(language.closers)))
    return Pair(answer, "", "none", "refusal", unrelated.evidence, source.question, source.question)


def generate(sources: list[Source], pairs: int, seed: int) -> list[dict[str, Any]]:
    rng, names = Random(seed), Names(sources)
    natural = NaturalPairs(sources, names, rng)
    by_language: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        by_language[source.language.code].append(source)
    codes = sorted(by_language)
    weights = [
        _ENGLISH_SHARE if code == "en" else (1 - _ENGLISH_SHARE) / max(len(codes) - 1, 1) for code in codes
    ]
    rows: list[dict[str, Any]] = []
    seen: set[str] = set()
    copies = 0
    for number in progress(range(pairs), "Making pairs"):
        [code] = rng.choices(codes, weights)
        source, framed = rng.choice(by_language[code]), rng.random() < _FRAME_SHARE
        pair = None
        while pair is None or pair.wrong in seen:
            pair = None if framed else natural.make(code, copies < _COPY_SHARE * number)
            pair = pair or FramePair(source, names, rng).make()
        seen.add(pair.wrong)
        copies += pair.support == "verbatim"
        language = source.language
        replies = pair.right.startswith((language.yes[1], language.no[1]))
        pair = with_own_digits(pair, language, rng)
        if rng.random() < _CHATTER_SHARE:
            pair = with_chatter(pair, language, rng)
        if rng.random() < _NO_QUESTION_SHARE and not replies:
            pair = replace(pair, question="")
        rows += [_row(f"syn-{number}", code, pair, wrong) for wrong in (False, True)]
        if number % _PAIRS_PER_REFUSAL == 0:
            asked = rng.choice(by_language[code])
            if asked.question != pair.source_question:
                rows.append(_row(f"syn-{number}-refusal", code, _refusal(asked, pair, rng), False))
    return rows

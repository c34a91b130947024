"""Right answers, altered: does an invention hide in a long one, and does Markdown change a verdict?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from eval.markdown import table
from eval.measure import results_of
from halluspan.detector import Detector
from halluspan.records.record import Record
from halluspan.result import Result
from halluspan.segment.markdown import segment
from halluspan.text.spans import Range
from halluspan.training.mix import is_wrong

_LONG, _SHORT = 300, 30
_TRIES = 60


def _sentences(record: Record) -> list[str]:
    found = segment(record.answer)
    return [" ".join(found.text[claim.start : claim.end].split()) for claim in found.claims]


def _inventions(record: Record) -> list[str]:
    """The whole sentences that the annotators marked as baseless."""
    baseless = [record.answer[start:end].strip(" .") for start, end in record.fields["unsupported"]]
    return [
        s for s in _sentences(record) if 6 <= len(s.split()) <= 30 and s[-1] == "." and s[:-1] in baseless
    ]


def _planted(
    record: Record, sentences: list[str], words: int, at: float, invention: str
) -> tuple[Record, Range]:
    kept = sentences[: np.cumsum([len(each.split()) for each in sentences]).searchsorted(words) + 1]
    place = 1 + int(at * len(kept))
    start = len(" ".join(kept[:place])) + 1
    answer = " ".join([*kept[:place], invention, *kept[place:]])
    return replace(record, answer=answer), (start, start + len(invention))


def inventions(detector: Detector, records: Sequence[Record]) -> str:
    """A long answer is the right answers on one source in a row; the invention is from a wrong one on it."""
    random, tries = Random(0), []
    for source in sorted({record.fields["source"] for record in records}):
        own = [record for record in records if record.fields["source"] == source]
        right = [s for record in own if not is_wrong(record) for s in _sentences(record) if s[-1] == "."]
        if len(" ".join(right).split()) >= _LONG:
            tries += [(own[0], right, random.random(), each) for r in own for each in _inventions(r)[:3]]
    lines = []
    for words in (_SHORT, _LONG):
        cases = [_planted(record, right, words, at, each) for record, right, at, each in tries[:_TRIES]]
        results = results_of(detector, [record for record, _ in cases], "Inventions")
        caught = [
            any(span.start < end and start < span.end for span in result.spans)
            for (_, (start, end)), result in zip(cases, results, strict=True)
        ]
        lines.append([words, len(cases), float(np.mean(caught))])
    return table("One invented sentence in a right answer", ["words", "tries", "marked"], lines)


def _as_markdown(sentences: Sequence[str], random: Random) -> str:
    def styled(sentence: str) -> str:
        words = sentence.split(" ")
        at = random.randrange(len(words))
        return " ".join(
            [*words[:at], f"**{words[at]}**" if words[at].isalnum() else words[at], *words[at + 1 :]]
        )

    numbered = random.random() < 0.5
    items = (
        f"{f'{number}.' if numbered else '-'} {styled(each)}" for number, each in enumerate(sentences[1:], 1)
    )
    return "\n".join([styled(sentences[0]), "", *items])


def _wrong_claims(result: Result) -> list[bool]:
    return [claim.verdict in ("contradicted", "unsupported") for claim in result.claims]


def markdown(detector: Detector, records: Sequence[Record]) -> str:
    """Answers of one plain paragraph, beside the same sentences as a list with words in bold."""
    random = Random(0)
    plain = [r for r in records if len(s := _sentences(r)) > 2 and " ".join(s) == r.answer.strip()]
    plain = random.sample(plain, min(len(plain), _TRIES))
    styled = [replace(record, answer=_as_markdown(_sentences(record), random)) for record in plain]
    both = list(zip(*(results_of(detector, each, "Markdown") for each in (plain, styled)), strict=True))
    claims = [
        one.verdict == other.verdict for a, b in both for one, other in zip(a.claims, b.claims, strict=False)
    ]
    whole = float(np.mean([bool(a.spans) == bool(b.spans) for a, b in both]))
    every = float(np.mean([_wrong_claims(a) == _wrong_claims(b) for a, b in both]))
    header = [
        "answers",
        "claims",
        "same verdict, by claim",
        "same claims marked",
        "both clean or both marked",
    ]
    return table(
        "Plain text and Markdown", header, [[len(both), len(claims), float(np.mean(claims)), every, whole]]
    )


def tables(detector: Detector, records: Sequence[Record]) -> Iterator[str]:
    yield inventions(detector, records)
    yield markdown(detector, records)

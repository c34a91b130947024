"""Whether a claim's first source is the sentence that decides it, and whether corrections are right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from random import Random

from eval.markdown import table
from eval.measure import results_of
from halluspan.detector import Detector
from halluspan.records.record import Record
from halluspan.result import Result
from halluspan.text.lexicon import current_lexicon
from halluspan.text.matching import terms
from halluspan.text.prose import prose_sentences
from halluspan.text.spans import Range
from halluspan.values.statement import read_statement

_VALUES_AND_NAMES = ("number", "date", "unit", "name")
_OTHER_PASSAGES = 4


def _changed_values(records: Sequence[Record]) -> list[Record]:
    return [r for r in records if r.fields["change"] in _VALUES_AND_NAMES and r.fields["hard_labels"]]


def _true_terms(record: Record) -> set[str]:
    return set(terms(record.fields["right"])) - set(terms(record.answer))


def _deciding_sentence(record: Record) -> Range | None:
    """The only one that holds the fact that the wrong answer changed."""
    evidence, fact = record.fields["evidence"], _true_terms(record)
    if not (isinstance(evidence, str) and fact):
        return None
    holders = [(a, b) for a, b in prose_sentences(evidence) if fact <= set(terms(evidence[a:b]))]
    return holders[0] if len(holders) == 1 else None


def sources(detector: Detector, pairs: Sequence[Record]) -> str:
    random, cases = Random(0), []
    for record in _changed_values(pairs):
        others = {
            r.evidence[0] for r in pairs if r.lang == record.lang and isinstance(r.fields["evidence"], str)
        }
        others.discard(record.evidence[0])
        if (place := _deciding_sentence(record)) and len(others) >= _OTHER_PASSAGES:
            passages = list(map(str, random.sample(sorted(others), _OTHER_PASSAGES)))
            passages.insert(at := random.randrange(len(passages) + 1), record.fields["evidence"])
            cases.append((replace(record, evidence=tuple(passages)), at, place))
    lines = []
    for side in ("right", "wrong"):
        records = [replace(record, answer=record.fields[side]) for record, *_ in cases]
        deciding = []
        for (record, at, place), result in zip(cases, results_of(detector, records, "Sources"), strict=True):
            change = record.fields["changed"][0][0]
            claim = next((each for each in result.claims if each.end > change), result.claims[-1])
            deciding.append([(each.passage, each.start, each.end) == (at, *place) for each in claim.sources])
        shares = [sum(any(each[:count]) for each in deciding) / len(cases) for count in (1, None)]
        lines.append([side, len(cases), *shares])
    header = ["answer", "pairs", "the deciding sentence is the first source", "is a source"]
    return table("Sources, among five passages", header, lines)


def is_right_again(record: Record, result: Result) -> bool:
    """The right answer but for spelling: the same values, or a name in a longer or shorter form."""
    right, corrected = record.fields["right"], result.corrected
    if record.fields["change"] != "name":
        return _values(corrected) == _values(right)
    stems, new_stems = ([term[:4] for term in terms(text)] for text in (right, corrected))
    edits = SequenceMatcher(None, stems, new_stems, autojunk=False)
    differs = [
        size for kind, a, b, c, d in edits.get_opcodes() if kind != "equal" for size in [(b - a, d - c)]
    ]
    has_name = {t[:4] for t in _true_terms(record)} & set(new_stems)
    return bool(has_name) and len(differs) <= 1 and all(min(size) == 0 for size in differs)


def _values(text: str) -> list[object]:
    stated = read_statement(text, current_lexicon())
    amounts = [(v.amount * v.size, v.dimension, v.sign < 0) for v in (*stated.numbers, *stated.names)]
    return [*amounts, *(time.minutes % 720 for time in stated.times)]


def corrections(detector: Detector, pairs: Sequence[Record]) -> str:
    records = _changed_values(pairs)
    outcomes = [
        (record.fields["change"], result.corrected != result.answer, is_right_again(record, result))
        for record, result in zip(records, results_of(detector, records, "Corrections"), strict=True)
    ]
    lines = []
    for kind in (*_VALUES_AND_NAMES, "all"):
        own = [each for each in outcomes if kind in ("all", each[0])]
        made = [is_right for _, is_made, is_right in own if is_made]
        lines.append([kind, len(own), len(made) / len(own), sum(made) / len(made) if made else ""])
    return table("Corrections", ["change", "wrong answers", "get a correction", "of those, right"], lines)


def tables(detector: Detector, pairs: Sequence[Record]) -> Iterator[str]:
    yield sources(detector, pairs)
    yield corrections(detector, pairs)

"""Right answers on the public sets' sources, each made wrong in one place by a rule."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import regex

from halluspan.records.record import Record
from halluspan.segment.markdown import segment
from halluspan.text.spans import Range
from halluspan.training.mix import is_wrong

Item = dict[str, Any]
_KINDS = {
    "name": regex.compile(
        r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}{2,}(?: \p{Lu}\p{Ll}{2,}){0,2}\b(?![-'’]?\p{Lu}| \p{Lu})"
    ),
    "year": regex.compile(r"(?<![\w.,:/$£€-])(?:19|20)\d\d(?![\w:/-]|[.,]\d)"),
    "number": regex.compile(r"(?<=\p{Ll} [$£€]?)(?!(?:19|20)\d\d\b)\d+(?:[.,]\d+)*(?![\w:/-]|[.,]\d)"),
}
_DAY = regex.compile(r"\w+day|January|February|March|April|May|June|July|August|\w+ember|October")
# Things that are listed together can change places and stay true.
_LISTED = regex.compile(
    r"^(?:,|,? and|,? or|,? to)\b|^,\s+[\p{Lu}\d]|(?:\band|\bor|\bpassages?|\bstep) $", regex.I
)


def _values(text: str) -> dict[str, list[regex.Match[str]]]:
    found = defaultdict(list)
    for kind, pattern in _KINDS.items():
        for match in pattern.finditer(text):
            around = text[max(match.start() - 12, 0) : match.start()], text[match.end() : match.end() + 6]
            if not any(map(_LISTED.search, around)):
                found["day" if _DAY.fullmatch(match[0]) else kind].append(match)
    return found


def _are_apart(one: str, other: str) -> bool:
    """Not two ways to give one name, nor a number and its rounding."""
    if one[0].isdigit():
        first, second = (float(regex.sub(r"\D", "", each).rstrip("0") or 0) for each in (one, other))
        return abs(first - second) > (0 if len(one) == len(other) == 4 else 0.15 * max(first, second))
    return not {word[:4] for word in one.split()} & {word[:4] for word in other.split()}


def replaced(answer: str, changes: Sequence[tuple[Range, str]]) -> Item:
    text, spans, done = "", [], 0
    for (start, end), new in sorted(changes):
        text += answer[done:start] + new
        spans.append((len(text) - len(new), len(text)))
        done = end
    return {"answer": text + answer[done:], "hard_labels": spans, "contradicted": spans}


def _exchanged(record: Record, random: Random) -> Item | None:
    """Two of the answer's names or numbers change places, or one gives way to another of the evidence."""
    evidence = " ".join(record.evidence)
    said, stated = _values(record.answer), _values(evidence)
    own = [(kind, match) for kind, matches in said.items() for match in matches if match[0] in evidence]
    if not own:
        return None
    kind, one = random.choice(own)
    within = [each for its, each in own if its == kind and _are_apart(one[0], each[0])]
    if within and random.random() < 0.5:
        other = random.choice(within)
        return replaced(record.answer, [(one.span(), other[0]), (other.span(), one[0])])
    rivals = [each[0] for each in stated[kind] if _are_apart(one[0], each[0])]
    return replaced(record.answer, [(one.span(), random.choice(rivals))]) if rivals else None


def _people(text: str) -> list[str]:
    """Names of two words, whose second also stands alone, as a surname does."""
    names = {match[0] for match in _values(text)["name"] if match[0].count(" ") == 1}
    return sorted(
        name
        for name in names
        if f"the {name}" not in text
        and regex.search(rf"(?<!\p{{Lu}}\w+ ){name.split()[-1]}\b(?! \p{{Lu}})", text)
    )


def _renamed(record: Record, outsiders: Sequence[str], random: Random) -> Item | None:
    """Every mention of a name gives way to another, so that the answer agrees with itself."""
    evidence = " ".join(record.evidence)
    names = _people(evidence)
    if not (own := [name for name in names if name in record.answer]):
        return None
    old = random.choices(own, [evidence.count(name.split()[-1]) for name in own])[0]
    strangers = [name for name in outsiders if name.split()[-1] not in evidence]
    others = [name for name in random.choice((names, strangers)) if name not in own and _are_apart(old, name)]
    if not others:
        return None
    new = random.choice(others)
    mentions = regex.finditer(rf"\b(?:{old}|(?<!\p{{Lu}}\w+ ){old.split()[-1]})\b", record.answer)
    changes = [(match.span(), new if match[0] == old else new.split()[-1]) for match in mentions]
    return replaced(record.answer, changes) if changes else None


def _inventions(record: Record) -> list[str]:
    """The whole sentences that the annotators marked as baseless."""
    baseless = [record.answer[start:end].strip(" .") for start, end in record.fields.get("unsupported", ())]
    sentences = (record.answer[claim.start : claim.end].strip() for claim in segment(record.answer).claims)
    whole = (each for each in sentences if each.endswith(".") and len(each.split()) > 4)
    return [each for each in whole if any(each[:-1] in span for span in baseless)]


def _planted(record: Record, inventions: Sequence[str], random: Random) -> Item | None:
    """Real inventions come in runs, from weak models. This one stands alone, in a good answer."""
    ends = [match.end() for match in regex.finditer(r"(?<=\p{Ll}{3})\.(?=\s+\p{Lu}|\s*\n|$)", record.answer)]
    if not (ends and inventions):
        return None
    at, invention = random.choice(ends), random.choice(inventions)
    spans = [(at + 1, at + 1 + len(invention))]
    answer = f"{record.answer[:at]} {invention}{record.answer[at:]}"
    return {"answer": answer, "hard_labels": spans, "unsupported": spans}


def _given(record: Record) -> Item:
    return {"question": record.question} | {n: record.fields[n] for n in ("source", "lang", "evidence")}


def misplaced(summaries: Sequence[Record], random: Random) -> Iterator[Item]:
    right = [record for record in summaries if not is_wrong(record)]
    outsiders = sorted({name for texts in {r.evidence for r in right} for name in _people(" ".join(texts))})
    for record in right:
        for number, change in enumerate((_renamed(record, outsiders, random), _exchanged(record, random))):
            if change:
                yield _given(record) | change | {"id": f"{record.id}-misplaced-{number}", "task": "misplaced"}


def altered(records: Sequence[Record], random: Random) -> Iterator[Item]:
    inventions: dict[str, list[str]] = defaultdict(list)
    for record in records:
        inventions[record.fields["source"]] += _inventions(record)
    for record in (record for record in records if not is_wrong(record)):
        changes = [
            ("exchanged", _exchanged(record, random)),
            ("exchanged", _exchanged(record, random)),
            ("planted", _planted(record, inventions[record.fields["source"]], random)),
        ]
        for number, (task, change) in enumerate(changes):
            if change:
                yield _given(record) | change | {"id": f"{record.id}-{task}-{number}", "task": task}

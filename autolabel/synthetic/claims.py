"""Sentences of one text that another text supports: natural paraphrases, found by what they share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import regex

from autolabel.synthetic.names import Names
from autolabel.synthetic.pair import mark
from autolabel.synthetic.sources import Sentence, Source
from halluspan.text.matching import search_terms

EVIDENCE_CHARACTERS = 1150
_PARENTHESIS = regex.compile(r" ?[(（][^()（）]+[)）]")
_LAST_CLAUSE = regex.compile(r"(?:, |[，،] ?)[^,，،()]+(?=[.。।]$)")
_ENGLISH_SUBJECT = regex.compile(r"The(?: \p{Lu}[\w-]*)+(?= (?:is|was|has) )")
_NOT_PROSE = regex.compile(r"[:：|\[\]↑=?？؟]|http|ISBN|^[\W\p{Ll}\d]|\b\p{Lu}\.$")


@dataclass(frozen=True)
class Claim:
    """`grounds`, from `document`, support `text`. `addition` is `text` with a marked, unsupported detail."""

    source: Source
    text: str
    support: str
    document: list[Sentence]
    grounds: list[Sentence]
    addition: str = ""


def _numbers(terms: frozenset[str]) -> set[str]:
    return {term for term in terms if term[0].isdigit()}


def _terms_of(sentences: list[Sentence]) -> frozenset[str]:
    return frozenset().union(*(sentence.terms for sentence in sentences))


def _length(sentences: list[Sentence]) -> int:
    return sum(len(sentence.raw) + 1 for sentence in sentences)


def passages(claim: Claim, rng: Random) -> tuple[str, ...]:
    """The grounds among their neighbours, in the document's order."""
    places = [claim.document.index(sentence) for sentence in claim.grounds]
    chosen, room = set(places), rng.randint(200, EVIDENCE_CHARACTERS) - _length(claim.grounds)
    for place in sorted(range(len(claim.document)), key=lambda at: min(abs(at - near) for near in places))[
        :14
    ]:
        if place not in chosen and (size := len(claim.document[place].raw) + 1) <= room:
            chosen.add(place)
            room -= size
    found: list[str] = []
    for place in sorted(chosen):
        raw = claim.document[place].raw
        if place - 1 in chosen:
            found[-1] += (" " if found[-1][-1] in ".。।" and raw[0].isalpha() else "\n") + raw
        else:
            found.append(raw)
    return tuple(found)


class ClaimFinder:
    def __init__(self, sources: list[Source], names: Names) -> None:
        self._names = names
        self._sources = sources
        self._reply_terms = {source: _terms_of(source.reply) for source in sources}
        spread: dict[str, Counter[str]] = defaultdict(Counter)
        for source in sources:
            spread[source.language.code].update(self._reply_terms[source])
        sizes = Counter(source.language.code for source in sources)
        self._common = {
            code: {term for term, count in counts.items() if count > max(2, sizes[code] * 0.22)}
            for code, counts in spread.items()
        }
        self._spread = sum(spread.values(), Counter())

    def claims(self, source: Source) -> list[Claim]:
        found: list[Claim] = []
        twins = self._twins(source)
        for sentence in source.reply:
            if self.is_prose(sentence, source):
                rest = [other for other in source.reply if other != sentence]
                found += self._paraphrases(sentence, source, source.page, "paraphrase")
                found += self._paraphrases(sentence, source, rest, "restated")
                found += self._translations(sentence, source, twins)
                found += self._copies(sentence, source)
        for sentence in source.page[:60]:
            if self.is_prose(sentence, source):
                found += self._paraphrases(sentence, source, source.reply, "paraphrase")
        return found

    def is_prose(self, sentence: Sentence, source: Source) -> bool:
        """A whole sentence that states a fact, and does not talk of the search or of its own doubts."""
        text, language = sentence.text, source.language
        shortest, longest = (35, 260) if language.space else (12, 90)
        return (
            shortest <= len(text) <= longest
            and text[-1] in ".。।"
            and text.count("(") == text.count(")")
            and not _NOT_PROSE.search(text)
            and not any(doubt in text.lower() for doubt in language.doubts)
        )

    def content(self, text: str, source: Source) -> frozenset[str]:
        return frozenset(search_terms(text)) - self._common[source.language.code]

    def anchors(self, text: str, source: Source) -> frozenset[str]:
        """The terms of the numbers, months and names in `text`."""
        language = source.language
        words = [name.text for name in self._names.find(text, language)]
        words += [match[0] for match in language.find(language.months, text)]
        return self.content(" ".join(words), source) | _numbers(frozenset(search_terms(text)))

    def is_absent(self, text: str, source: Source, evidence: str) -> bool:
        """Whether `text` holds a number or a name, and next to nothing of it is in `evidence`."""
        known = set(search_terms(evidence))
        anchors, content = self.anchors(text, source), self.content(text, source)
        return bool(anchors) and not anchors & known and len(content & known) <= len(content) * 0.2

    def _grounds(self, text: str, source: Source, document: list[Sentence]) -> list[Sentence]:
        content = self.content(text, source)
        anchors = self.anchors(text, source)
        missing, grounds = content | anchors, list[Sentence]()
        usable = [sentence for sentence in document if len(sentence.raw) < 450]
        while usable and missing and len(grounds) < 3:
            best = max(usable, key=lambda sentence: len(missing & sentence.terms))
            # One stray word in a far sentence is chance, not support.
            if len(missing & best.terms) < 2 and not missing & best.terms & anchors:
                break
            near = not grounds or abs(document.index(best) - document.index(grounds[0])) <= 3
            if not near and len(content & best.terms) < max(3, len(content) / 3):
                break
            grounds.append(best)
            missing -= best.terms
        allowed = 0.27 if source.language.space else 0.42
        enough = len(content) >= 4 and len(missing) <= len(content) * allowed and not missing & anchors
        return grounds if enough and _length(grounds) <= EVIDENCE_CHARACTERS else []

    def _shortenings(self, text: str, source: Source) -> Iterator[tuple[str, regex.Match[str]]]:
        cuts = list(_PARENTHESIS.finditer(text))
        clause = _LAST_CLAUSE.search(text)
        if clause and clause.start() > len(text) * 0.4:
            words = clause[0].lstrip(",，، ")
            if any(words.startswith(aside + source.language.space) for aside in source.language.asides):
                cuts.append(clause)
        for cut in cuts:
            yield text[: cut.start()] + text[cut.end() :], cut

    def _paraphrases(
        self, sentence: Sentence, source: Source, document: list[Sentence], support: str
    ) -> Iterator[Claim]:
        if grounds := self._grounds(sentence.text, source, document):
            copied = any(sentence.text[:-1] in ground.text for ground in grounds)
            yield Claim(source, sentence.text, "verbatim" if copied else support, document, grounds)
            return
        for text, cut in self._shortenings(sentence.text, source):
            if grounds := self._grounds(text, source, document):
                claim = Claim(source, text, support, document, grounds)
                if self.is_absent(cut[0], source, " ".join([source.question, *(s.text for s in document)])):
                    detail = regex.sub(r"^(\W*)(.*\w)", r"\1" + mark(r"\2"), cut[0])
                    claim = replace(claim, addition=text[: cut.start()] + detail + text[cut.start() :])
                yield claim
                return

    def _copies(self, sentence: Sentence, source: Source) -> Iterator[Claim]:
        if len(sentence.raw) > EVIDENCE_CHARACTERS / 2:
            return
        shortened = [text for text, _ in self._shortenings(sentence.text, source)]
        subject = _ENGLISH_SUBJECT.match(sentence.text)
        if subject and self.content(subject[0], source) <= set(search_terms(source.question)):
            shortened = ["It" + text[subject.end() :] for text in shortened or [sentence.text]]
        for text in shortened[-1:] or [sentence.text]:
            yield Claim(source, text, "compressed" if shortened else "verbatim", source.reply, [sentence])

    def _twins(self, source: Source) -> list[Source]:
        """Replies in other languages on the same subject: they share rare numbers and names."""
        anchors = {term for term in self.anchors(source.reply_text, source) if self._spread[term] <= 15}
        return [
            other
            for other in self._sources
            if other.language != source.language and len(anchors & self._reply_terms[other]) >= 3
        ]

    def _translations(self, sentence: Sentence, source: Source, twins: list[Source]) -> Iterator[Claim]:
        """Words cannot be compared across languages, so names and numbers must be most of the sentence."""
        months = {term for month in source.language.months for term in search_terms(month)}
        anchors = self.anchors(sentence.text, source) - months
        if len(anchors) < 3 or len(self.content(sentence.text, source) - anchors - months) > len(anchors) + 1:
            return
        for twin in twins:
            for ground in twin.reply + twin.page[:40]:
                if anchors <= ground.terms and len(ground.raw) < 450 and self.is_prose(ground, twin):
                    document = twin.reply if ground in twin.reply else twin.page
                    yield Claim(source, sentence.text, "translated", document, [ground])
                    break

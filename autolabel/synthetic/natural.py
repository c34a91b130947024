"""Pairs whose right answer is a sentence that somebody else wrote."""

from collections import defaultdict
from dataclasses import replace
from random import Random

from autolabel.synthetic.changes import Changer
from autolabel.synthetic.claims import EVIDENCE_CHARACTERS, Claim, ClaimFinder, passages
from autolabel.synthetic.names import Names
from autolabel.synthetic.pair import Pair, mark, mark_sentence
from autolabel.synthetic.sources import Source
from halluspan.console import progress

_SUPPORT_WEIGHTS = {"paraphrase": 8, "restated": 4, "translated": 3, "compressed": 1.5, "verbatim": 1}
_CHANGE_WEIGHTS = {"number": 4, "date": 2.5, "name": 3, "unit": 5, "negation": 0.6, "role": 8, "antonym": 4}
_USES_OF_A_CLAIM = 3


class NaturalPairs:
    def __init__(self, sources: list[Source], names: Names, rng: Random) -> None:
        self._names, self._rng = names, rng
        self._finder = ClaimFinder(sources, names)
        self._claims = {
            source: self._finder.claims(source) for source in progress(sources, "Matching sentences")
        }
        self._unused: dict[str, dict[str, list[Claim]]] = defaultdict(lambda: defaultdict(list))
        for claims in self._claims.values():
            for claim in claims:
                self._unused[claim.source.language.code][claim.support].append(claim)
        for by_support in self._unused.values():
            for support, claims in by_support.items():
                by_support[support] = [
                    c for _ in range(_USES_OF_A_CLAIM) for c in rng.sample(claims, len(claims))
                ]

    def make(self, code: str, copies: bool) -> Pair | None:
        """None once the language's sentences are used up. `copies` allows verbatim answers."""
        unused = self._unused[code]
        while supports := [name for name in unused if unused[name] and (copies or name != "verbatim")]:
            [support] = self._rng.choices(supports, [_SUPPORT_WEIGHTS[name] for name in supports])
            if pair := self._pair(unused[support].pop()):
                return pair
        return None

    def _companion(self, claim: Claim) -> Claim | None:
        """Another sentence that the same document supports, on another fact."""
        content = self._finder.content(claim.text, claim.source)
        others = [
            other
            for other in self._claims[claim.source]
            if other.document is claim.document
            and len(content & self._finder.content(other.text, claim.source)) <= len(content) / 4
            and sum(len(s.raw) + 1 for s in claim.grounds + other.grounds) <= EVIDENCE_CHARACTERS
        ]
        return self._rng.choice(others) if others else None

    def _pair(self, claim: Claim) -> Pair | None:
        rng, source = self._rng, claim.source
        adding = rng.random() < 0.15 and claim.support != "translated"
        companion = self._companion(claim) if adding or rng.random() < 0.3 else None
        grounds = list(dict.fromkeys(claim.grounds + (companion.grounds if companion else [])))
        evidence = passages(replace(claim, grounds=grounds), rng)
        known, space = "\n".join(evidence), source.language.space
        more = space + companion.text if companion else ""
        pair = Pair(claim.text + more, "", "added", claim.support, evidence, source.question, source.question)
        if claim.addition and rng.random() < 0.7:
            return replace(pair, wrong=claim.addition + more)
        # The right answer has a second sentence too, so that length does not give the addition away.
        if adding and companion and (held_back := self._held_back(source, f"{known}\n{source.question}")):
            added = mark_sentence(rng.choice(held_back))
            if rng.random() < 0.3:
                return replace(
                    pair, right=companion.text + space + claim.text, wrong=added + space + claim.text
                )
            return replace(pair, wrong=claim.text + space + added)
        edits = Changer(claim, known, self._names, rng).edits()
        changes = list(dict.fromkeys(edit.change for edit in edits))
        # Nearly any sentence can be negated, which would crowd out the other changes.
        if not changes or (changes == ["negation"] and rng.random() < 0.6):
            return None
        [change] = rng.choices(changes, [_CHANGE_WEIGHTS[name] for name in changes])
        edit = rng.choice([edit for edit in edits if edit.change == change])
        before, after = claim.text[: edit.start], claim.text[edit.end :]
        if companion and rng.random() < 0.5:
            before = companion.text + space + before
        else:
            after += more
        restyled = edit.right != claim.text[edit.start : edit.end]
        return replace(
            pair,
            right=before + mark(edit.right) + after,
            wrong=before + edit.wrong + after,
            change=change,
            support="number-format" if restyled else claim.support,
        )

    def _held_back(self, source: Source, known: str) -> list[str]:
        return [
            sentence.text
            for sentence in source.reply + source.page[:60]
            if self._finder.is_prose(sentence, source)
            and self._finder.is_absent(sentence.text, source, known)
        ]

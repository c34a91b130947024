"""Passes over the whole answer, and one for each sentence beside the evidence chosen for it."""

import re
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.text.matching import ascii_digits, hide_citations, without_citations
from halluspan.text.questions import is_open_question

QUESTION_TOKENS = 64
_LONGEST_WINDOW = 224
_MARKDOWN = re.compile(r"\*\*|__|`|(?:^|(?<= ))#+ ")
# Blanked in place, so that offsets still point into the answer.
_NOISE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd]|\*\*")


@dataclass(frozen=True)
class Pass:
    """`[CLS] context [SEP] part of the answer [SEP]`.

    The context is the question, and then the evidence if this pass checks the sentence numbered `sentence`.
    `ranges` holds the characters of each answer token, which start at `ids[first]`. Where windows
    overlap, a token belongs to the one that shows more of its surroundings: `own` marks those.
    """

    ids: tuple[int, ...]
    type_ids: tuple[int, ...]
    first: int
    ranges: np.ndarray
    own: slice
    sentence: int | None

    @property
    def is_check(self) -> bool:
        return self.sentence is not None

    @property
    def answer_tokens(self) -> slice:
        return slice(self.first, self.first + len(self.ranges))


@component("pass_maker", "sentences.v1")
class PassMaker:
    def __init__(self, tokenizer: Tokenizer, longest: int) -> None:
        self._tokenizer = tokenizer
        self._template = self._tokenizer.encode("a", "a")
        self._room = longest - sum(self._template.special_tokens_mask)
        self._window = min(_LONGEST_WINDOW, self._room // 2)

    def _ids(self, text: str) -> list[int]:
        plain = _NOISE.sub(" ", _MARKDOWN.sub("", without_citations(ascii_digits(text))))
        return self._tokenizer.encode(" ".join(plain.split()), add_special_tokens=False).ids

    def passes(self, doc: Doc) -> list[Pass]:
        """Overlapping windows over the whole answer, then one check of each sentence against its evidence."""
        answer = hide_citations(ascii_digits(doc.record.answer), " ")
        answer = _NOISE.sub(lambda match: " " * len(match[0]), answer)
        question = self._ids(doc.record.question)[-min(QUESTION_TOKENS, self._room // 4) :]
        passes = self._windows(question, answer, 0, None)
        # In a premise, the NLI model takes a yes-or-no question for a statement of fact.
        question = question if is_open_question(doc.record.question) else []
        for number, selection in enumerate(doc.selections):
            start, end = doc.claims[number][:2]
            passes += self._windows(question + self._ids(selection.text), answer[start:end], start, number)
        return passes

    def _windows(self, context: list[int], text: str, offset: int, sentence: int | None) -> list[Pass]:
        encoding = self._tokenizer.encode(text.rstrip(), add_special_tokens=False)
        ids, ranges = encoding.ids, np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2) + offset
        margin = self._window // 8
        overlap = 2 * margin
        passes = []
        for start in range(0, max(len(ids) - overlap, 1) if ids else 0, self._window - overlap):
            part = slice(start, start + self._window)
            # The context gives way, never the answer.
            sequences = (context[: self._room - len(ids[part])], ids[part])
            own = slice(margin if start else 0, self._window - margin if part.stop < len(ids) else None)
            passes.append(Pass(*self._joined(sequences), ranges[part], own, sentence))
        return passes

    def _joined(self, sequences: tuple[list[int], list[int]]) -> tuple[tuple[int, ...], tuple[int, ...], int]:
        """Put the two sequences between this tokenizer's own special tokens."""
        ids: list[int] = []
        type_ids: list[int] = []
        starts: dict[int, int] = {}
        template = self._template
        for token, type_id, which in zip(template.ids, template.type_ids, template.sequence_ids, strict=True):
            if which not in starts:
                if which is not None:
                    starts[which] = len(ids)
                ids += [token] if which is None else sequences[which]
                type_ids += [type_id] * (len(ids) - len(type_ids))
        return tuple(ids), tuple(type_ids), starts[1]

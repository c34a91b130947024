"""A BM25 index of passages, stored as a folder."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import bm25s
import numpy as np

from halluspan.errors import HalluspanError
from halluspan.records.passages import Passage
from halluspan.retrieval.documents import Document, split_passages
from halluspan.storage import atomic_folder, read_manifest, write_jsonl, write_manifest
from halluspan.text.matching import search_terms
from halluspan.text.sentences import split_sentences

KIND = "index"
_VERSION = 1
_DOCUMENTS = "documents.jsonl"
_WEIGHTS = "bm25"
# Its terms are stored: a release that would cut text into other terms sees so, and weighs the passages anew.
_PROBE = "Internationalisation of Café O'Neil's: 42,000.50 km², १९३१ में, العَرَبِيّة 東京都 ภาษาไทย 한국어"
_PASSAGES_FOR_QUESTION = 8
_SHARE_OF_BEST_SCORE = 0.5
_WEIGHT_OF_QUESTION = 2
# Three passages a part stay under the detector's limit on evidence.
_MOST_ANSWER_PARTS = 600


@dataclass(frozen=True)
class _Entry:
    source: str
    title: str
    passages: list[str]


class Index:
    def __init__(self, entries: list[_Entry], weights: bm25s.BM25 | None = None) -> None:
        self._entries = entries
        self._texts = [text for entry in entries for text in entry.passages]
        sizes = [len(entry.passages) for entry in entries]
        self._entry_of = np.repeat(np.arange(len(entries)), sizes)
        self._first_passage = np.cumsum([0, *sizes[:-1]])
        self._weights = weights or _weigh(entries)

    @classmethod
    def build(cls, documents: Iterable[Document]) -> Self:
        entries = (_Entry(each.source, each.title, split_passages(each.text)) for each in documents)
        return cls([entry for entry in entries if any(map(search_terms, entry.passages))])

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        if not folder.is_dir():
            raise HalluspanError(f"{folder}: no such folder; make it with `halluspan index DOCS -o {folder}`")
        manifest = read_manifest(folder, KIND, _VERSION)
        try:
            with (folder / _DOCUMENTS).open(encoding="utf-8") as file:
                entries = [_Entry(**json.loads(line)) for line in file]
            if sum(len(entry.passages) for entry in entries) != manifest["passages"]:
                raise ValueError(f"{_DOCUMENTS} does not match the manifest")
            if manifest["probe_terms"] != search_terms(_PROBE):
                return cls(entries)
            return cls(entries, bm25s.BM25.load(folder / _WEIGHTS, allow_pickle=False))
        except (OSError, EOFError, ValueError, TypeError, KeyError) as error:
            raise HalluspanError(f"{folder}: the index is damaged ({error}); build it again") from error

    @property
    def counts(self) -> dict[str, Any]:
        return {"documents": len(self._entries), "passages": len(self._texts)}

    def save(self, folder: Path) -> None:
        with atomic_folder(folder, KIND) as scratch:
            write_jsonl(scratch / _DOCUMENTS, map(vars, self._entries))
            self._weights.save(scratch / _WEIGHTS, allow_pickle=False)
            write_manifest(scratch, KIND, _VERSION, {**self.counts, "probe_terms": search_terms(_PROBE)})

    def sources(self, question: str, count: int) -> list[str]:
        """Where the `count` documents that best match `question` came from, best first."""
        best = _best(self._by_document(self._scores(question)), count)
        return [self._entries[at].source for at in best]

    def passages(self, question: str, answer: str, lang: str = "") -> list[str]:
        """The best passages for the question and for each sentence of the answer, in any language.

        Each has its document's source as its id.
        """
        asked = self._scores(question)
        on_topic = self._by_document(asked)[self._entry_of]
        for_question = _best(asked, _PASSAGES_FOR_QUESTION, _SHARE_OF_BEST_SCORE)
        rankings = [for_question]
        for part in _parts(answer):
            stated = self._scores(part)
            # A sentence is looked up in the question's documents first, then wherever it matches best.
            in_context = np.where(stated > 0, stated + _WEIGHT_OF_QUESTION * on_topic, 0)
            rankings.append(_best(in_context, 2, _SHARE_OF_BEST_SCORE) + _best(stated, 1))
        order = [at for same_rank in zip_longest(*rankings) for at in same_rank if at is not None]
        # A document's opening says what it is about, and holds its main facts.
        order += self._first_passage[self._entry_of[order[:1]]].tolist()
        best_of_same_text = {self._texts[at]: at for at in reversed(order)}
        return [
            Passage.of(text, (place,), self._entries[self._entry_of[best_of_same_text[text]]].source)
            for place, text in enumerate(dict.fromkeys(self._texts[at] for at in order))
        ]

    def _scores(self, text: str) -> np.ndarray:
        distinct_terms = list(dict.fromkeys(search_terms(text)))
        return self._weights.get_scores_from_ids(self._weights.get_tokens_ids(distinct_terms))

    def _by_document(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(scores, self._first_passage)


def _weigh(entries: list[_Entry]) -> bm25s.BM25:
    vocabulary: dict[str, int] = {}
    term_ids = [
        [vocabulary.setdefault(term, len(vocabulary)) for term in search_terms(f"{entry.title}\n{text}")]
        for entry in entries
        for text in entry.passages
    ]
    if not vocabulary:
        raise HalluspanError("found no text to index")
    weights = bm25s.BM25()
    weights.index((term_ids, vocabulary), create_empty_token=False, show_progress=False)
    return weights


def _best(scores: np.ndarray, count: int, share_of_best: float = 0.0) -> list[int]:
    matches = np.flatnonzero(scores > scores.max() * share_of_best)
    if len(matches) > count:
        matches = matches[scores[matches] >= np.partition(scores[matches], -count)[-count]]
    return matches[np.argsort(-scores[matches], kind="stable")[:count]].tolist()


def _parts(answer: str) -> list[str]:
    """The answer's sentences; several to a part if there are very many."""
    sentences = [answer[start:end] for start, end in split_sentences(answer)]
    size = len(sentences) // _MOST_ANSWER_PARTS + 1
    return [" ".join(sentences[at : at + size]) for at in range(0, len(sentences), size)]

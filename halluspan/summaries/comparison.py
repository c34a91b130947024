"""A summary's words, each set against the article."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse

from halluspan.summaries.cues import FUNCTION_WORDS, NUMBER_WORDS, SCALE_WORDS
from halluspan.text.matching import terms
from halluspan.text.sentences import split_sentences
from halluspan.text.words import split_words

_STEM_LENGTH = 5
# Scraped articles lose the space between paragraphs: "in 2017.The Swiss".
_GLUED = regex.compile(r"(?<=[\p{Ll}\d][.!?]['\"’”]?)(?=['\"‘“]?\p{Lu})")


def among(values: Iterable[Hashable], others: Iterable[Hashable]) -> np.ndarray:
    known = set(others)
    return np.array([value in known for value in values], bool)


@dataclass(frozen=True)
class Words:
    """A text's words and numbers, without punctuation. Every array has one entry per word."""

    ranges: np.ndarray
    terms: np.ndarray
    stems: np.ndarray
    sentence: np.ndarray
    is_number: np.ndarray
    is_name: np.ndarray
    is_content: np.ndarray

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def is_plain(self) -> np.ndarray:
        return self.is_content & ~self.is_name & ~self.is_number

    @property
    def sentence_count(self) -> int:
        return int(self.sentence.max(initial=0)) + 1

    def sentence_means(self, values: np.ndarray, over: np.ndarray) -> np.ndarray:
        """Each sentence's mean of `values` over the words that `over` picks; 0 if it picks none."""
        sums, counts = (
            np.bincount(self.sentence, each, self.sentence_count) for each in (values * over, over)
        )
        return sums / np.maximum(counts, 1)


def words_of(text: str) -> Words:
    found = [
        (start, end, term) for start, end in split_words(text).tolist() for term in terms(text[start:end])
    ]
    ranges = np.array([each[:2] for each in found], int).reshape(-1, 2)
    folded = np.array([NUMBER_WORDS.get(term, term) for _, _, term in found], object)
    starts = [start for start, _ in split_sentences(text)]
    sentence = np.unique(np.searchsorted(starts, ranges[:, 0], "right"), return_inverse=True)[1]
    is_number = np.array([term[0].isdigit() or term in SCALE_WORDS for term in folded], bool)
    stems = np.where(is_number, folded, np.array([term[:_STEM_LENGTH] for term in folded], object))
    capital = np.array([text[start].isupper() for start in ranges[:, 0]], bool) & ~is_number
    # A capital that opens a sentence shows a name only if the word has one elsewhere too.
    is_name = capital & among(folded, folded[capital & (np.diff(sentence, prepend=-1) == 0)])
    return Words(ranges, folded, stems, sentence, is_number, is_name, ~among(folded, FUNCTION_WORDS))


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape).sign()


def _align(summary: Words, article: Words) -> tuple[np.ndarray, np.ndarray]:
    """Find each summary sentence's source: the two neighbouring sentences with most of its rare words.

    Returns how much of each sentence its source holds, and whether it holds each word.
    """
    stems, numbers = np.unique(np.concatenate([summary.stems, article.stems]), return_inverse=True)
    ours, theirs = numbers[: len(summary)], numbers[len(summary) :]
    count = article.sentence_count
    sentences = _incidence(article.sentence, theirs, (count + 1, len(stems)))
    sources = (sentences[:-1] + sentences[1:]).sign()
    rarity = np.log((count + 1) / (sentences.sum(axis=0) + 0.5))
    support, in_source = np.zeros(summary.sentence_count), np.zeros(len(summary), bool)
    for number in np.unique(summary.sentence[summary.is_content]):
        inside = summary.sentence == number
        wanted = np.zeros(len(stems))
        wanted[ours[inside & summary.is_content]] = rarity[ours[inside & summary.is_content]]
        held = sources @ wanted
        support[number] = held.max() / wanted.sum()
        in_source[inside] = np.isin(ours[inside], sources[[held.argmax()]].indices)
    return support, in_source


class Comparison:
    """`support` has an entry per sentence of the summary; the other arrays, per word."""

    def __init__(self, article: str, summary: str) -> None:
        self.article, self.summary = words_of(_GLUED.sub(" ", article)), words_of(summary)
        self.is_new_term = ~among(self.summary.terms, self.article.terms)
        is_new_stem = ~among(self.summary.stems, self.article.stems)
        self.is_new = np.where(self.summary.is_name, self.is_new_term, is_new_stem)
        self.support, self.in_source = _align(self.summary, self.article)

    def copied(self, size: int) -> np.ndarray:
        """Whether the article has each run of `size` stems."""
        ours, theirs = (
            zip(*(words.stems[at:] for at in range(size)), strict=False)
            for words in (self.summary, self.article)
        )
        return among(ours, theirs)

"""Cleaning and tokenising for the paper's models. Stored vocabularies depend on every rule here."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex

from halluspan.summaries.examples import Example
from halluspan.summaries.recipes import Recipe

PADDING, UNKNOWN, SEPARATOR = "<pad>", "<unk>", "<sep>"
_LONGEST_WHOLE_WORD = 10
_PIECE = 5
_MIN_COUNT = 2

_ADDRESS = regex.compile(r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]+")
# Named outright: "all but \w" would also take the vowel signs and joiners that Indian scripts spell with.
_PUNCTUATION = regex.compile(r"[\p{P}$+<=>^`|~\u200b\ufeff]")
_LETTER_WITH_SIGNS = regex.compile(r".[\p{M}\u200c\u200d]*")


def clean(text: str, longest_word: int | None = None) -> str:
    text = unicodedata.normalize("NFC", text).lower()
    words = _PUNCTUATION.sub(" ", _ADDRESS.sub(" ", text)).split()
    if longest_word:
        words = [word for word in words if len(_LETTER_WITH_SIGNS.findall(word)) <= longest_word]
    return " ".join(words)


def pieces(word: str, stride: int | None) -> list[str]:
    letters = _LETTER_WITH_SIGNS.findall(word)
    if stride is None or len(letters) <= _LONGEST_WHOLE_WORD:
        return [word]
    return ["".join(letters[at : at + _PIECE]) for at in range(0, len(letters) - _PIECE + stride, stride)]


def tokenise(example: Example, recipe: Recipe) -> list[str]:
    """The summary comes first, so that a cap on length takes from the article."""
    summary, article = (
        [
            piece
            for word in clean(text, recipe.longest_word).split()
            for piece in pieces(word, recipe.piece_stride)
        ]
        for text in (example.summary, example.article)
    )
    return [f"<{example.lang}>", *summary, SEPARATOR, *article]


def cut_warning(tokens: list[str], max_tokens: int) -> str | None:
    if len(tokens) <= max_tokens:
        return None
    summary = tokens.index(SEPARATOR) - 1
    if summary >= max_tokens:
        return f"read {max_tokens - 1} of the summary's {summary} tokens and none of the article"
    read = max(max_tokens - summary - 2, 0)
    return f"read {read} of the article's {len(tokens) - summary - 2} tokens"


def build_vocabulary(sequences: Iterable[list[str]]) -> list[str]:
    counts = Counter(token for tokens in sequences for token in tokens)
    return [PADDING, UNKNOWN, *sorted(token for token, count in counts.items() if count >= _MIN_COUNT)]

"""Part of speech and dependency per word, from the `syntax` field that preprocessing adds to a row."""

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter

from halluspan.errors import HalluspanError
from halluspan.records.record import Record, typed_field
from halluspan.storage import check_stamp, stamp
from halluspan.text.spans import paint, pool

SYNTAX_KIND = "syntax"
SYNTAX_VERSION = 1

# Universal Dependencies tags, grouped so that a few hundred answers give each column enough examples.
_PARTS_OF_SPEECH = {
    "pos_name": {"PROPN"},
    "pos_number": {"NUM"},
    "pos_noun": {"NOUN"},
    "pos_verb": {"VERB"},
    "pos_modifier": {"ADJ", "ADV"},
    "pos_function": {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"},
}
_RELATIONS = {
    "dep_root": {"root"},
    "dep_subject": {"nsubj", "csubj"},
    "dep_object": {"obj", "iobj", "ccomp", "xcomp"},
    "dep_oblique": {"obl", "advcl", "advmod"},
    "dep_modifier": {"amod", "nmod", "nummod", "acl", "appos"},
    "dep_conjunct": {"conj", "parataxis", "list"},
    "dep_compound": {"compound", "flat", "fixed"},
}
_COLUMNS = (*_PARTS_OF_SPEECH, *_RELATIONS, "dep_depth", "dep_head_distance", "dep_children")


class Word(BaseModel):
    """A line of CoNLL-U. `head` counts the sentence's words from 1; 0 is the root."""

    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = Field(default=None, ge=0)
    deprel: str | None = None


class Token(BaseModel):
    """A slice of the untouched text. A contraction holds several words, which share its range."""

    start: int = Field(ge=0)
    end: int
    text: str = Field(min_length=1)
    words: list[Word] = Field(min_length=1)


Sentence = list[Token]


class Syntax(BaseModel):
    tokens_only: bool
    question: list[Sentence]
    answer: list[Sentence]

    def as_field(self) -> dict[str, object]:
        return {**stamp(SYNTAX_KIND, SYNTAX_VERSION), **self.model_dump(exclude_none=True)}


_SYNTAX = TypeAdapter(Syntax)


def syntax_of(record: Record) -> Syntax | None:
    """None also when the row's `syntax` is the user's own field, and not one that we wrote."""
    field = record.fields.get("syntax")
    if not isinstance(field, dict) or field.get("format") != stamp(SYNTAX_KIND, SYNTAX_VERSION)["format"]:
        return None
    check_stamp(field, SYNTAX_KIND, SYNTAX_VERSION, record.id)
    syntax = typed_field(record.fields, "syntax", _SYNTAX)
    tokens = (token for sentence in (syntax.answer if syntax else []) for token in sentence)
    if any(record.answer[token.start : token.end] != token.text for token in tokens):
        raise HalluspanError(f"{record.id}: 'syntax' was made for another answer; preprocess the row again")
    return syntax


def has_syntax(record: Record) -> bool:
    syntax = syntax_of(record)
    return syntax is not None and not syntax.tokens_only


def _depth(heads: list[int], number: int) -> int:
    depth = 0
    # Bounded, because a file may hold a cycle or a head that does not exist.
    while depth < len(heads) and 0 < (number := heads[number - 1]) <= len(heads):
        depth += 1
    return depth


def _token_rows(sentence: Sentence) -> list[np.ndarray]:
    words = [word for token in sentence for word in token.words]
    heads = [word.head or 0 for word in words]
    rows = [
        [
            *(word.upos in tags for tags in _PARTS_OF_SPEECH.values()),
            *((word.deprel or "").partition(":")[0] in tags for tags in _RELATIONS.values()),
            _depth(heads, number),
            word.head - number if word.head else 0,
            heads.count(number),
        ]
        for number, word in enumerate(words, 1)
    ]
    ends = np.cumsum([len(token.words) for token in sentence])
    return [part.max(axis=0) for part in np.split(np.array(rows, float), ends)[:-1]]


def syntax_features(record: Record, words: np.ndarray) -> dict[str, np.ndarray]:
    """A fixed set of columns for `words` (n × 2), each the maximum over the parsed words that it touches.

    All NaN for a record that was not parsed.
    """
    syntax = syntax_of(record)
    if syntax is None or syntax.tokens_only or not len(words):
        return {name: np.full(len(words), np.nan) for name in _COLUMNS}
    ranges = [(token.start, token.end) for sentence in syntax.answer for token in sentence]
    rows = [row for sentence in syntax.answer for row in _token_rows(sentence)]
    table = np.array(rows).reshape(-1, len(_COLUMNS))
    return {
        name: pool(np.fmax, paint(len(record.answer), ranges, column, fill=np.nan), words)
        for name, column in zip(_COLUMNS, table.T, strict=True)
    }

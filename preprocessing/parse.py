"""Records to tokens and trees whose ranges point into the untouched text."""

from collections.abc import Sequence
from typing import Any

import regex

from halluspan.features.syntax import Sentence, Syntax, Token, Word
from halluspan.records.record import Record
from halluspan.text.sentences import split_sentences
from halluspan.text.words import split_words

# Stanza drops some control characters. A space in the place of each keeps the offsets.
_CONTROL = regex.compile(r"(?!\n)\p{Cc}")


def _plain_sentences(text: str) -> list[Sentence]:
    sentence_ends = iter(end for _, end in split_sentences(text))
    sentences: list[Sentence] = []
    sentence_end = 0
    for start, end in split_words(text).tolist():
        if start >= sentence_end:
            sentences.append([])
            sentence_end = next(sentence_ends, len(text))
        sentences[-1].append(
            Token(start=start, end=end, text=text[start:end], words=[Word(form=text[start:end])])
        )
    return sentences


def tokens_only(record: Record) -> Syntax:
    return Syntax(
        tokens_only=True, question=_plain_sentences(record.question), answer=_plain_sentences(record.answer)
    )


def _token(token: Any, text: str) -> Token:
    # Stanza's own text may differ from the slice: an overlong token becomes <UNK>.
    written = text[token.start_char : token.end_char]
    words = [
        Word(
            form=word.text if len(token.words) > 1 else written,
            **{name: getattr(word, name) for name in Word.model_fields if name != "form"},
        )
        for word in token.words
    ]
    return Token(start=token.start_char, end=token.end_char, text=written, words=words)


def parse_records(pipeline: Any, records: Sequence[Record]) -> list[Syntax]:
    """Parse the questions and answers in one batch, each distinct text once."""
    cleaned = {text: _CONTROL.sub(" ", text) for each in records for text in (each.question, each.answer)}
    texts = [text for text in cleaned if cleaned[text].strip()]
    documents = pipeline.bulk_process([cleaned[text] for text in texts])
    sentences = {
        text: [[_token(token, text) for token in sentence.tokens] for sentence in document.sentences]
        for text, document in zip(texts, documents, strict=True)
    }
    return [
        Syntax(
            tokens_only=False,
            question=sentences.get(each.question, []),
            answer=sentences.get(each.answer, []),
        )
        for each in records
    ]

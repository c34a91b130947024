"""A record's syntax as CoNLL-U."""

from collections.abc import Iterator

from halluspan.features.syntax import SYNTAX_VERSION, Sentence, Syntax
from halluspan.records.record import Record


def _one_line(value: object) -> str:
    """The format allows no tab, line break or run of spaces, and writes an empty cell as `_`."""
    return " ".join(str("" if value is None else value).split()) or "_"


def _token_lines(sentence: Sentence) -> Iterator[str]:
    number = 1
    for token, following in zip(sentence, [*sentence[1:], None], strict=True):
        misc = f"start_char={token.start}|end_char={token.end}"
        if following and following.start == token.end:
            misc = f"SpaceAfter=No|{misc}"
        if len(token.words) > 1:
            numbers = f"{number}-{number + len(token.words) - 1}"
            yield "\t".join([numbers, _one_line(token.text), *"_" * 7, misc])
            misc = "_"
        for word in token.words:
            cells = (word.form, word.lemma, word.upos, word.xpos, word.feats, word.head, word.deprel)
            yield "\t".join([str(number), *map(_one_line, cells), "_", misc])
            number += 1


def to_conllu(record: Record, syntax: Syntax) -> str:
    lines = []
    for part, text, sentences in (
        ("question", record.question, syntax.question),
        ("answer", record.answer, syntax.answer),
    ):
        for number, sentence in enumerate(sentences, 1):
            comments = {
                "sent_id": f"{_one_line(record.id).replace(' ', '_')}-{part}-{number}",
                "record_id": record.id,
                "part": part,
                "lang": record.lang,
                "syntax_version": SYNTAX_VERSION,
                "annotation": "tokens-only" if syntax.tokens_only else "stanza",
                "text": text[sentence[0].start : sentence[-1].end],
            }
            lines += [f"# {name} = {_one_line(value)}" for name, value in comments.items()]
            lines += [*_token_lines(sentence), ""]
    return "".join(f"{line}\n" for line in lines)

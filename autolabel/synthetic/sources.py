"""The texts that pairs are made from: val's evidence, and the Wikipedia pages of val's questions."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import regex

from autolabel.synthetic.language import Language, languages
from halluspan.errors import HalluspanError
from halluspan.records.rows import read_rows
from halluspan.text.matching import search_terms, without_citations
from halluspan.text.sentences import split_sentences
from halluspan.training.workspace import Workspace

_PAGE_CHARACTERS = 12_000  # Replies draw on the top of a page.
_BULLET = regex.compile(r"^\s*(?:[-*•]|#+|\d{1,2}\.)\s+|\*\*|[\p{Cc}\ufeff\u200b]")
_ENGLISH = regex.compile(r"\b(?:the|and|of|is|with|that)\b")


@dataclass(frozen=True)
class Sentence:
    """`raw` keeps the citation marks and Markdown that real evidence has."""

    raw: str

    @cached_property
    def text(self) -> str:
        return regex.sub(r" +(?=[.,。।])", "", _BULLET.sub("", without_citations(self.raw))).strip()

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(search_terms(self.text))


@dataclass(frozen=True, eq=False)
class Source:
    language: Language
    question: str
    reply: list[Sentence]
    page: list[Sentence]

    @cached_property
    def reply_text(self) -> str:
        return "\n".join(sentence.text for sentence in self.reply)


def sentences_of(text: str) -> list[Sentence]:
    return list(dict.fromkeys(Sentence(text[start:end]) for start, end in split_sentences(text)))


def _pages(workspace: Workspace, urls: set[str]) -> dict[str, str]:
    pages = {}
    for path in sorted((workspace.data / "wikipedia").glob("*.jsonl")):
        for row in read_rows(path, ("text",)):
            fields = row.checked_fields()
            if (url := unquote(str(fields.get("url")))) in urls:
                pages[url] = str(fields.get("text") or "")[:_PAGE_CHARACTERS]
    return pages


def read_sources(workspace: Workspace) -> list[Source]:
    records = [record for record in workspace.records("val") if record.lang in languages()]
    urls = [unquote(str(record.fields.get("wikipedia_url") or "")) for record in records]
    pages = _pages(workspace, set(urls))
    sources = []
    for record, url in zip(records, urls, strict=True):
        reply = "\n".join(record.evidence)
        # Some replies are in English whatever the question's language.
        if record.lang != "en" and len(_ENGLISH.findall(reply)) > len(reply) / 100:
            reply = ""
        page = sentences_of(pages.get(url, ""))
        sources.append(Source(languages()[record.lang], record.question, sentences_of(reply), page))
    if not sources:
        raise HalluspanError(f"{workspace.data}: val has no record in any of {', '.join(languages())}")
    return sources

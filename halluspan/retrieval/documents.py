"""Files to documents, and documents to passages."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from halluspan.console import note
from halluspan.errors import HalluspanError, require_extra
from halluspan.records.files import note_skipped
from halluspan.records.names import EVIDENCE_FIELDS
from halluspan.records.passages import is_blank, passages_of
from halluspan.records.rows import Row, read_rows
from halluspan.records.unpacking import inner_name, is_gzip
from halluspan.storage import MANIFEST, is_stamped
from halluspan.text.sentences import split_long, split_sentences

PASSAGE_LENGTH = 800
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
_ROW_SUFFIXES = (".jsonl", ".ndjson")
# Read only when named: in a folder, these are mostly settings and tables.
_OTHER_ROW_SUFFIXES = (".json", ".csv", ".tsv", ".parquet", ".xlsx")
_FORMATTED_SUFFIXES = (".pdf", ".docx", ".html", ".htm")
_FORMATTED_MODULES = ("bs4", "lxml", "mammoth", "pypdf")
_TEXT_FIELDS = ("text", "content", "contents", "page_content", "body", "passage", *EVIDENCE_FIELDS)
_FIRST_HEADING = re.compile(r"\A\s*(?:---\n.*?\n---\s*)?#+ +([^\n]+)", re.DOTALL)


@dataclass(frozen=True)
class Document:
    """`title` is searched along with each passage, since later passages seldom name their subject."""

    source: str
    title: str
    text: str


def split_passages(text: str) -> list[str]:
    """Runs of whole sentences, each of at most PASSAGE_LENGTH characters."""
    ranges: list[tuple[int, int]] = []
    for start, end in split_long(text, split_sentences(text), PASSAGE_LENGTH):
        if ranges and end - ranges[-1][0] <= PASSAGE_LENGTH:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return [text[start:end] for start, end in ranges]


def titled(title: str, text: str) -> str:
    return text if text.startswith(title) else f"{title}\n{text}"


def read_documents(paths: Iterable[Path]) -> Iterator[Document | HalluspanError]:
    """Every document in `paths`. A file or row that cannot be read gives its error, and the rest go on."""
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    for file in files.values():
        try:
            if is_gzip(file) or file.suffix.lower() in _ROW_SUFFIXES + _OTHER_ROW_SUFFIXES:
                yield from map(_row_document, read_rows(file, _TEXT_FIELDS))
            elif file.suffix.lower() in _FORMATTED_SUFFIXES:
                yield from _formatted_documents(file)
            else:
                yield _text_document(file)
        except HalluspanError as error:
            yield error


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise HalluspanError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    linked: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=_raise):
        if is_stamped(Path(folder, MANIFEST), "index"):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if name[0] != "."]
        linked += [Path(folder, name) for name in subfolders if Path(folder, name).is_symlink()]
        found += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    # A folder of text that also holds a PDF can be indexed without the extra.
    has_extra = all(map(find_spec, _FORMATTED_MODULES))
    suffixes = _TEXT_SUFFIXES + _FORMATTED_SUFFIXES * has_extra
    files = sorted(
        file
        for file in found
        if file.suffix.lower() in suffixes or inner_name(file).suffix.lower() in _ROW_SUFFIXES
    )
    wanted = "text, Markdown, JSON Lines and" + (" " if has_extra else ", with the 'documents' extra, ")
    note_skipped(path, sorted({*found, *linked} - set(files)), f"{wanted}PDF, DOCX and HTML")
    return files


def _raise(error: OSError) -> None:
    raise HalluspanError(f"{error.filename}: {error.strerror}") from error


def _text_document(file: Path) -> Document:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise HalluspanError(f"{file}: {error.strerror}") from error
    if bad := re.search("[\0\ud800-\udfff]", text):
        line = text.count("\n", 0, bad.start()) + 1
        raise HalluspanError(f"{file}:{line}: not UTF-8 text; save it as UTF-8 text or Markdown")
    heading = _FIRST_HEADING.match(text)
    return Document(str(file), heading[1].strip() if heading else file.stem, text)


def _formatted_documents(file: Path) -> list[Document]:
    """Each page of a PDF is a document, so that a source can name it."""
    try:
        require_extra("documents", *_FORMATTED_MODULES)
    except HalluspanError as error:
        raise HalluspanError(f"{file}: {error}") from None
    from halluspan.retrieval.formatted import html_title_and_text, pdf_pages, word_title_and_text

    suffix = file.suffix.lower()
    try:
        if suffix == ".pdf":
            return [
                Document(f"{file}#page={number}", file.stem, text) for number, text in pdf_pages(file).items()
            ]
        title, text = (
            word_title_and_text(file) if suffix == ".docx" else html_title_and_text(file.read_bytes())
        )
    except HalluspanError:
        raise
    except Exception as error:  # A damaged file raises whatever its parser runs into.
        raise HalluspanError(f"{file}: not a readable {suffix} file: {error}") from error
    if not text:
        note(f"warning: {file} has no text")
    return [Document(str(file), title or file.stem, text)]


def _row_document(row: Row) -> Document | HalluspanError:
    if row.error:
        return HalluspanError(f"{row.where}: {row.error}")
    if not any(name in row.fields for name in _TEXT_FIELDS):
        return HalluspanError(f"{row.where}: missing the text: no field named {' or '.join(_TEXT_FIELDS)}")
    given = {name: value for name, value in row.fields.items() if not is_blank(value)}
    text = "\n".join(passage for name in _TEXT_FIELDS for passage in passages_of(given.get(name)))
    title = str(given.get("title", "")).strip()
    source = next((str(given[name]) for name in ("url", "source", "id") if name in given), row.where)
    return Document(source, title, titled(title, text))

"""The text of PDF, Word and HTML files, read by the libraries of the `documents` extra."""

import logging
import warnings
from pathlib import Path

import mammoth
from bs4 import BeautifulSoup, UnusualUsageWarning
from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.unpacking import check_office_file
from halluspan.retrieval.page_text import page_text

_NOT_CONTENT = "title, nav, template, noscript, svg, [hidden], [role=navigation]"
_BLOCKS = (
    "address, article, aside, details, dl, fieldset, figure, footer, header, main, ol, section, summary, ul"
)
_LEAST_COLUMNS_UNDER_HEADER = 3

# It logs each flaw that it gets past, without the file's name.
logging.getLogger("pypdf").setLevel(logging.ERROR)


def pdf_pages(file: Path) -> dict[int, str]:
    """The pages that have text, by their number from 1."""
    try:
        pages = dict(enumerate(PdfReader(file).pages, 1))
    except FileNotDecryptedError:
        raise HalluspanError(f"{file}: has a password; save a copy without one") from None
    # A font's table may map a glyph to half of a surrogate pair.
    texts = {number: page.extract_text().encode(errors="replace").decode() for number, page in pages.items()}
    empty = [number for number, text in texts.items() if not text.strip()]
    if len(empty) == len(pages):
        raise HalluspanError(f"{file}: has no text; if it is a scan, run OCR on it first, such as ocrmypdf")
    if empty:
        note(f"warning: {file}: no text on page {', '.join(map(str, empty))}; a scanned page needs OCR first")
    return {number: text for number, text in texts.items() if number not in empty}


def word_title_and_text(file: Path) -> tuple[str, str]:
    check_office_file(file)
    with file.open("rb") as opened:
        converted = mammoth.convert_to_html(
            opened,
            style_map="p.Title => h1:fresh",
            convert_image=lambda _: [],
            include_embedded_style_map=False,
        )
    return html_title_and_text(converted.value)


def html_title_and_text(html: bytes | str) -> tuple[str, str]:
    """Mends the markup into the closed elements that `page_text` expects."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(html, "lxml")
    heading = soup.select_one("head title") or soup.h1
    title = " ".join(heading.get_text().split()) if heading else ""
    for element in soup.select(_NOT_CONTENT):
        element.extract()
    for element in soup.select(_BLOCKS):
        element.name = "div"
    # The classes that mark a wiki's footnotes and notices mean other things elsewhere.
    for element in soup.select("[class]"):
        del element["class"]
    # Word seldom marks a header row. Two columns are as often names beside their values.
    for table in soup.find_all("table"):
        rows = table.find_all("tr")
        if len(rows) > 1 and not table.select_one("th, table"):
            first = rows[0].find_all("td")
            for cell in first if len(first) >= _LEAST_COLUMNS_UNDER_HEADER else ():
                cell.name = "th"
    return title, page_text(str(soup))

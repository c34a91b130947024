import docx
import pytest
from fpdf import FPDF
from PIL import Image

from halluspan import Detector, HalluspanError, errors
from halluspan.cli.index import index
from halluspan.retrieval import documents
from halluspan.retrieval.documents import read_documents

FACT = "The Harlow Bridge opened in 1931."
TABLE = [["Item", "Price", "Hours"], ["Café", "2 euros", "4"]]
TEXT = f"Manual\n{FACT}\nItem: Café; Price: 2 euros; Hours: 4"


def save_pdf(path, *pages, **encryption):
    """A page of None is a picture."""
    pdf = FPDF()
    if encryption:
        pdf.set_encryption(**encryption)
    pdf.set_font("Helvetica")
    for text in pages:
        pdf.add_page()
        pdf.image(Image.new("L", (8, 8))) if text is None else pdf.multi_cell(0, text=text)
    pdf.output(path)
    return path


def test_a_source_names_its_file_and_page(tmp_path, capsys):
    (tmp_path / "docs").mkdir()
    file = save_pdf(tmp_path / "docs/manual.pdf", "Otters sleep in water.", None, FACT, owner_password="x")
    index([file.parent], tmp_path / "index")
    assert "no text on page 2" in capsys.readouterr().err
    (span,) = Detector.load("fast", index=tmp_path / "index").detect(FACT.replace("31", "58")).spans
    assert (span.sources[0].id, span.sources[0].text) == (f"{file}#page=3", FACT)


def test_a_word_file_gives_its_paragraphs_and_tables(tmp_path):
    document = docx.Document()
    document.add_heading("Manual", 0)
    paragraph = document.add_paragraph(FACT[:-3])
    paragraph.add_run(FACT[-3:]).bold = True
    Image.new("L", (8, 8)).save(tmp_path / "logo.png")
    document.add_picture(str(tmp_path / "logo.png"))
    for row, texts in zip(document.add_table(2, 3).rows, TABLE, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(tmp_path / "a.docx")
    assert [(each.title, each.text) for each in read_documents([tmp_path / "a.docx"])] == [("Manual", TEXT)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_a_web_page_gives_its_content(tmp_path, encoding):
    html = (
        f"<meta charset={encoding}><title>Bridge</title><script>var year = 1958</script><nav>Home</nav>"
        f"<header>Manual</header><section><a class=reference>{FACT}</a></section><p hidden>Draft</p>"
        "<table><tr><th>Item<th>Price<th>Hours<tr><td>Café<td>2 euros<td>4</table>"
    )
    (tmp_path / "a.html").write_bytes(html.encode(encoding))
    assert [(each.title, each.text) for each in read_documents([tmp_path])] == [("Bridge", TEXT)]


def test_what_cannot_be_read_is_named_with_its_cause(tmp_path):
    save_pdf(tmp_path / "a.pdf", None)
    save_pdf(tmp_path / "b.pdf", FACT, owner_password="x", user_password="y")
    for name in ("c.pdf", "d.docx"):
        (tmp_path / name).write_text(FACT)
    causes = ["a.pdf: has no text; if it is a scan", "b.pdf: has a password", "c.pdf: not a", "d.docx: not a"]
    for error, cause in zip(read_documents([tmp_path]), causes, strict=True):
        assert isinstance(error, HalluspanError) and cause in str(error)


def test_without_the_extra_a_folder_is_still_indexed(tmp_path, monkeypatch, capsys):
    for module in (documents, errors):
        monkeypatch.setattr(module, "find_spec", lambda _: None)
    file = save_pdf(tmp_path / "a.pdf", FACT)
    (tmp_path / "b.md").write_text(FACT)
    assert [each.text for each in read_documents([tmp_path])] == [FACT]
    assert "skipped a.pdf" in capsys.readouterr().err
    assert "pip install '.[documents]'" in str(next(read_documents([file])))

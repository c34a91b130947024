import gzip
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest

from halluspan.errors import HalluspanError
from halluspan.records import unpacking
from halluspan.records.record import Record
from halluspan.records.rows import data_files

ROWS = [["id", "answer", "contexts"], [1, "One,\ntwo", '["a", "b"]'], [2, 1931, None]]
RECORDS = [Record("1", "One,\ntwo", evidence=("a", "b")), Record("2", "1931")]
LINE = b'{"id": 1, "answer": "Hi"}\n'


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
    assert out.getvalue() != content
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        workbook(Log=ROWS),
        workbook(Log=[["Answer"], [], *([None, *row] for row in ROWS), [], [" "]]),
        workbook(Log=[ROWS[0], [*ROWS[1], "a note beside the table"], ROWS[2]]),
        workbook(Notes=[["Exported on Monday"]], Empty=[], May=ROWS[:2], June=ROWS[::2]),
        edited(workbook(Log=ROWS), b'ref="A1:C3"', b'ref="A1:A1"'),
    ],
    ids=["clean", "title and margins", "side note", "several sheets", "wrong size"],
)
def test_a_workbook_gives_its_rows(read, content):
    assert read("in.xlsx", content) == RECORDS


def test_skipped_sheets_are_named(read, capsys):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    records = read("in.xlsx", workbook(hide, Log=ROWS, Notes=[["Hello"]], Old=ROWS))
    assert [record.where for record in records] == ["in.xlsx[Log]:2", "in.xlsx[Log]:3"]
    said = capsys.readouterr().err
    assert "skipped the sheet Notes" in said and "hidden sheet Old" in said


def test_cells_that_a_spreadsheet_converted_are_text_again(read):
    def as_percent(book):
        book["Log"]["A2"].number_format = "0%"

    rows = [["answer"], [0.07], [2.0], [datetime(2024, 3, 1)], ["a_x000D_\nb"]]
    answers = [record.answer for record in read("in.xlsx", workbook(as_percent, Log=rows))]
    assert answers == ["7%", "2", "2024-03-01", "a\r\nb"]


def test_a_formula_gives_its_saved_result_or_an_error(read):
    content = workbook(Log=[["id", "answer"], [1, "=1+1"]])
    assert read("in.xlsx", content)[0].error.startswith("in.xlsx[Log]:2: 'answer' is a formula")
    assert read("in.xlsx", edited(content, b"<v></v>", b"<v>2</v>")) == [Record("1", "2")]


@pytest.mark.parametrize(
    ("name", "content"),
    [("in.jsonl.gz", LINE), ("in.GZ", LINE), ("in.tsv.gz", b"\xef\xbb\xbfid\tanswer\r\n1\tHi\r\n")],
)
def test_a_gzip_file_is_read_as_what_it_holds(read, name, content):
    assert [(str(each.id), each.answer) for each in read(name, gzip.compress(content))] == [("1", "Hi")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.jsonl.gz", gzip.compress(LINE)[:-9], "in.jsonl.gz: not a whole gzip file"),
        ("in.jsonl.gz", LINE, "in.jsonl.gz: not a whole gzip file"),
        ("in.jsonl.gz", gzip.compress(b"\n" * 1_000_000) * 4000, "unpacks to over 1,000,000 bytes"),
        ("in.xlsx", edited(workbook(Log=ROWS), b"<sheetData>", b"<sheetData>" + b" " * 2_000_000), "unpacks"),
        ("in.xlsx", edited(workbook(Log=ROWS), b"</sheetData>", b""), "in.xlsx: not a readable .xlsx"),
        ("in.xlsx", LINE, "in.xlsx: not a readable .xlsx"),
        ("in.xlsx", workbook(Log=[["reply"], ["Hi"]]), r"in.xlsx\[Log\]:1: no header"),
    ],
    ids=range(7),
)
def test_a_damaged_or_overgrown_file_is_refused(read, monkeypatch, name, content, message):
    monkeypatch.setattr(unpacking, "_MOST_BYTES", 1_000_000)
    with pytest.raises(HalluspanError, match=message):
        read(name, content)


def test_a_folder_gives_them_without_archives_and_lock_files(tmp_path):
    for name in ("a.jsonl.gz", "b.xlsx", "~$b.xlsx", "c.tar.gz"):
        (tmp_path / name).touch()
    assert [file.name for file in data_files(tmp_path)] == ["a.jsonl.gz", "b.xlsx"]

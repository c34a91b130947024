import json
import subprocess
import sys

import pytest

from halluspan.cli.output import Journal, sole_writer
from halluspan.console import printable

LINE = json.dumps({"answer": "It opened in 1958.", "evidence": "It opened in 1931."}) + "\n"
DETECT = ("-m", "halluspan", "detect", "--model", "fast")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.jsonl").write_text(LINE)
    return tmp_path / "in.jsonl"


@pytest.mark.parametrize(
    "command",
    [
        (*DETECT, "-", "-o"),
        (*DETECT, "-", "--html"),
        (*DETECT, "data/sample/demo.jsonl", "--evidence", "-", "-o"),
        ("-m", "halluspan", "summaries", "predict", "model", "-", "-o"),
        ("-m", "autolabel", "-", "--teacher", "fast", "-o"),
    ],
    ids=["-o", "--html", "--evidence", "summaries", "autolabel"],
)
def test_a_redirected_input_is_not_replaced(python, source, command):
    with source.open() as redirected:
        said = python(*command, source, stdin=redirected, code=1).stderr
    assert ("an input" in said or "the input" in said) and source.read_text() == LINE


def test_output_is_not_appended_to_its_own_input(source):
    with source.open("a") as appended:
        done = subprocess.run(
            [sys.executable, *DETECT, source], stdout=appended, stderr=subprocess.PIPE, timeout=120
        )
    assert b"is an input" in done.stderr and source.read_text() == LINE


def test_a_second_run_is_refused_whatever_its_temporary_folder(python, source, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    with sole_writer(output := tmp_path / "new/out.jsonl"):
        monkeypatch.setenv("TMPDIR", str(tmp_path / "other"))
        assert "another run is writing" in python(*DETECT, source, "-o", output, code=1).stderr
    assert not list(output.parent.iterdir())


@pytest.mark.parametrize("damage", [b"\0" * 64 + b"\n", b'{"id": 1, "err\0\0\0', b"\xff\n", b"7\n", b"{}\n"])
def test_a_damaged_journal_resumes_from_its_last_good_row(tmp_path, damage):
    rows = [{"id": n, "error": "bad"} for n in range(3)]
    lines = [json.dumps(row).encode() + b"\n" for row in rows]
    (tmp_path / ".out.jsonl.task.partial").write_bytes(lines[0] + damage + lines[2])
    journal = Journal(tmp_path / "out.jsonl", "task")
    assert list(journal.finished_rows()) == rows[:1]
    journal.finish(rows[1:])
    assert (tmp_path / "out.jsonl").read_bytes() == b"".join(lines)


def test_an_override_cannot_reverse_what_is_shown(python):
    shown = python(
        *DETECT, "--answer", "It \u202eopened in 1958.", "--context", "It \u202eopened in 1931."
    ).stdout
    assert "\u202e" not in shown and shown.count("\\u202e") >= 2


def test_only_the_controls_that_reorder_a_line_are_escaped():
    assert printable("\u202a\u202b\u202c\u202d\u2066\u2067\u2068\u2069\u2028\u2029").isascii()
    text = "افتتح عام 1931\u061c. می\u200cرود. נפתח\u200f ב-1931\u200e"
    assert printable(text) == text


def test_an_index_names_what_it_skips(python, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    for name in ("a.md", "b.png", "notes.odt"):
        (docs / name).write_text("The bridge opened in 1931.")
    (docs / "linked").symlink_to(tmp_path)
    said = python("-m", "halluspan", "index", docs, "-o", tmp_path / "index").stderr
    assert "skipped b.png, linked, notes.odt" in said

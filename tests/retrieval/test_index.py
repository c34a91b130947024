import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eval.retrieval import page_recall
from halluspan.cli.index import index
from halluspan.errors import HalluspanError
from halluspan.retrieval import index as index_module
from halluspan.retrieval.documents import PASSAGE_LENGTH, Document, read_documents, split_passages
from halluspan.retrieval.index import Index
from halluspan.storage import write_jsonl, write_text
from halluspan.training.workspace import Workspace

STORED = Path(__file__).parent / "stored/index-v1"
BRIDGE = "The Harlow Bridge opened in 1931."
FILES = {
    "bridge.txt": BRIDGE,
    "deep/otters.MD": "# Otters\n\nThey sleep in the water.",
    "pages.jsonl": '{"title": "青石桥", "text": "这座桥于1931年建成通车。", "url": "zh-page"}\n'
    '{"content": "สะพานเปิดใช้งานเมื่อปีที่แล้ว"}\n{"text": "पुल १९४७ में खुला।"}\n{"text": null}\n',
    ".git/notes.txt": "Hidden zebras.",
    "photo.png": "Binary zebras.",
}
DOCS, OUT = Path("docs"), Path("out")


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write_text(DOCS / name, text)


def index_of(**texts):
    return Index.build(Document(name, "", text) for name, text in texts.items())


@pytest.mark.parametrize(
    ("question", "answer", "best"),
    [
        ("When did the HARLOW bridge open?", "", [BRIDGE]),
        ("", "An otter is sleeping in water.", [FILES["deep/otters.MD"]]),
        ("青石桥是哪年通车的？", "", ["青石桥\n这座桥于1931年建成通车。"]),
        ("สะพานเปิดเมื่อไร", "", ["สะพานเปิดใช้งานเมื่อปีที่แล้ว"]),
        ("1947?", "", ["पुल १९४७ में खुला।"]),
        ("Zebras?", "Zebras!", []),
        ("", "", []),
    ],
)
def test_a_folder_is_indexed_and_searched_in_any_script(docs, question, answer, best):
    index([DOCS], OUT)
    assert Index.load("out").passages(question, answer, "")[:1] == best


def test_each_file_is_read_once_and_what_is_left_out_is_named(docs, capsys):
    for _ in range(2):
        index([DOCS, DOCS / "bridge.txt"], DOCS / "index")
    assert Index.load(DOCS / "index").counts == {"documents": 5, "passages": 5}
    assert "photo.png" in capsys.readouterr().err


def test_a_file_saved_on_windows_is_the_same_document(docs):
    path = DOCS / "deep/otters.MD"
    clean = list(read_documents([path]))
    write_text(path, "\ufeff" + FILES["deep/otters.MD"].replace("\n", "\r\n"))
    assert list(read_documents([path])) == clean and clean[0].title == "Otters"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad.txt", b"fine\ncaf\xe9", "bad.txt:2: not UTF-8"),
        ("bad.txt", "wide".encode("utf-16"), "bad.txt:1: not UTF-8"),
        ("bad.jsonl", b'{"text": "fine"}\n{"text', "bad.jsonl:2: not valid JSON"),
        ("bad.jsonl", b'{"words": "x"}', "bad.jsonl:1: missing the text"),
    ],
)
def test_a_bad_document_is_named_and_the_rest_are_indexed(docs, capsys, name, content, message):
    (DOCS / name).write_bytes(content)
    with pytest.raises(HalluspanError, match="lacks the 1 named above"):
        index([DOCS], OUT)
    assert message in capsys.readouterr().err and Index.load(OUT).passages("Harlow", "") == [BRIDGE]


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("absent", "out", "absent: no such file"),
        ("empty.txt", "out", "no text to index"),
        ("docs", "docs", "choose another"),
        ("out/documents.jsonl", "out", "would be replaced"),
    ],
)
def test_a_refusal_harms_nothing(docs, source, output, message):
    index([DOCS], OUT)
    Path("empty.txt").write_text(" ...\n")
    with pytest.raises(HalluspanError, match=message):
        index([Path(source)], Path(output))
    assert Index.load(OUT).counts["documents"] == 5 and (DOCS / "bridge.txt").exists()


def test_every_part_of_a_long_answer_gets_its_passage():
    facts = {f"stall{n}": f"Stall {n} sells goods." for n in range(40)}
    question = "Please describe the famous old market of Dunmore, with its history and opening hours."
    found = index_of(market=question, **facts).passages(question, " ".join(facts.values()))
    assert found[0] == question and set(facts.values()) <= set(found) and len(found) == len(set(found))


def test_a_sentence_is_looked_up_in_the_document_that_the_question_names():
    filler = "Many people cross every day. " * 60
    built = index_of(other="It was painted green.", harlow=f"{BRIDGE} {filler}Later it was painted red.")
    found = built.passages("What about the Harlow Bridge?", "It was painted green.")
    assert found[0].startswith(BRIDGE) and found[1].endswith("painted red.")


def test_a_passage_is_found_by_the_title_of_its_document():
    built = Index.build(Document(name, name, "It opened in 1931.") for name in ("Ashby", "Dunmore"))
    assert built.sources("When did Dunmore open?", 1) == ["Dunmore"]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("aZ桥 .。\n", max_size=6), st.integers(1, 400)), max_size=5))
def test_passages_are_short_and_lose_no_text(pieces):
    text = "".join(piece * times for piece, times in pieces)
    passages = split_passages(text)
    assert all(len(passage) <= PASSAGE_LENGTH and passage in text for passage in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())


def test_the_first_format_still_opens():
    stored = Index.load(STORED)
    assert stored.passages("When did the bridge open?", "")[0] == BRIDGE
    assert stored.passages("青石桥", "")[0].id == "zh-page"
    assert stored.sources("青石桥", 3) == ["zh-page"]


def test_an_index_outlives_a_change_of_search_terms(monkeypatch):
    monkeypatch.setattr(index_module, "search_terms", lambda text: text.upper().split())
    assert Index.load(STORED).passages("Harlow", "") == [BRIDGE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("documents.jsonl", "", "damaged"),
        ("documents.jsonl", "{", "damaged"),
        ("bm25/data.csc.index.npy", "", "damaged"),
        ("manifest.json", json.dumps({"format": "halluspan-index", "version": 99}), "upgrade"),
        ("manifest.json", "{}", "not in halluspan's index format"),
    ],
)
def test_a_damaged_index_is_named(docs, name, content, message):
    index([DOCS], OUT)
    (OUT / name).write_text(content)
    with pytest.raises(HalluspanError, match=message):
        Index.load(OUT)
    shutil.rmtree(OUT)
    with pytest.raises(HalluspanError, match="halluspan index DOCS -o out"):
        Index.load(OUT)


def test_the_command_imports_nothing_heavy_until_it_runs():
    code = "import sys, halluspan.cli.index; print({'bm25s', 'scipy', 'torch'} & sys.modules.keys())"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert output.strip() == "set()"


def test_page_recall_counts_questions_whose_page_is_held(tmp_path):
    site = "https://fr.wikipedia.org/wiki/"
    write_jsonl(
        tmp_path / "wikipedia/fr.jsonl", [{"url": f"{site}Café_Roy", "text": "Le café ouvre en 1931."}]
    )
    for split, questions in {"val": ["Quel café?", "Qui?"], "test": ["Un café?"]}.items():
        rows = [
            {"question": text, "answer": "", "wikipedia_url": f"{site}Caf%C3%A9_Roy"} for text in questions
        ]
        rows.append({"question": "Quel café?", "answer": "", "wikipedia_url": f"{site}Absent"})
        write_jsonl(tmp_path / f"mushroom/{split}/fr.jsonl", rows)
    assert page_recall(Workspace(tmp_path, tmp_path), tmp_path / "index") == {
        "val": {"questions": 2, "found": 1, "recall": 0.5},
        "test": {"questions": 1, "found": 1, "recall": 1.0},
    }

import io
import json
import tarfile
from dataclasses import replace
from hashlib import sha256

import pytest

from halluspan.errors import HalluspanError
from halluspan.training.workspace import Workspace
from preprocessing.download import copy_local, download
from preprocessing.sources import Source, Sources, pinned_sources

ARTICLES = [f"Article número {n}." for n in range(40)]


def archive(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"repo-abc/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def sources(host):
    def publish(name, content, pinned=True):
        host.files[f"/{name}"] = content
        return Source(f"{host.url}/{name}", sha256(content).hexdigest() if pinned else None)

    def mushroom(split, id):
        return publish(split, json.dumps({"id": id, "lang": "EN", "model_output_text": "Paris."}).encode())

    summaries = "\n".join(
        json.dumps({"article": text, "incorrect_summary": "No."}, indent=4) for text in ARTICLES
    )
    contexts = {
        "data/context/en-val.v2_perplexity-sonar-pro/val-en-1.context.txt": "It is Zürich[1].\n",
        "data/context/en-tst.v1_perplexity-sonar-pro/tst-en-2.context.txt": "It is Bern.",
        "data/context/en-val.v2_another-engine/val-en-1.context.txt": "Not this one.",
    }
    return Sources(
        {"val/en.jsonl": mushroom("val", "val-en-1"), "test/en.jsonl": mushroom("test", "tst-en-2")},
        {"fabrication": publish("fabrication.json", summaries.encode())},
        publish("evidence.tar.gz", archive(contexts), pinned=False),
        {"wice/data/dev.jsonl": publish("wice", b"{}")},
    )


def test_upstream_shapes_become_a_workspace(sources, tmp_path, capsys):
    download(sources, tmp_path / "data", tmp_path / "cache")
    workspace = Workspace.open(tmp_path / "data")
    assert [record.evidence for record in workspace.records("val")] == [("It is Zürich[1].",)]
    assert [record.evidence for record in workspace.records("test")] == [("It is Bern.",)]
    for split, digits in {"train": range(6), "dev": [6], "test": [7, 8]}.items():
        rows = [json.loads(line) for line in (tmp_path / f"data/fakesumm/{split}.jsonl").open()]
        expected = [text for text in ARTICLES if int(sha256(text.encode()).hexdigest(), 16) % 10 in digits]
        assert [row["article"] for row in rows] == expected
        assert {row["incorrectness_type"] for row in rows} == {"fabrication"}
    assert (tmp_path / "data/wice/data/dev.jsonl").read_text() == "{}"
    assert "odd-numbered" in capsys.readouterr().err


def test_an_interrupted_download_leaves_no_folder_and_goes_on_later(sources, host, tmp_path):
    host.cut_short.add("/evidence.tar.gz")
    with pytest.raises(HalluspanError, match=r"evidence\.tar\.gz"):
        download(sources, tmp_path / "data", tmp_path / "cache")
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]
    host.cut_short.clear()
    host.asked.clear()
    download(sources, tmp_path / "data", tmp_path / "cache")
    assert host.asked == ["/evidence.tar.gz", "/wice"]


def test_a_wrong_checksum_keeps_the_earlier_data(sources, host, tmp_path):
    download(sources, tmp_path / "data", tmp_path / "cache")
    tampered = replace(sources, mushroom={"val/en.jsonl": Source(f"{host.url}/test", "0" * 64)})
    with pytest.raises(HalluspanError, match="SHA256"):
        download(tampered, tmp_path / "data", tmp_path / "cache")
    assert "val-en-1" in (tmp_path / "data/mushroom/val/en.jsonl").read_text()


def test_a_damaged_archive_is_fetched_again(sources, host, tmp_path):
    whole, host.files["/evidence.tar.gz"] = host.files["/evidence.tar.gz"], b"<html>Sign in</html>"
    with pytest.raises(HalluspanError, match="damaged"):
        download(sources, tmp_path / "data", tmp_path / "cache")
    host.files["/evidence.tar.gz"] = whole
    download(sources, tmp_path / "data", tmp_path / "cache")
    assert (tmp_path / "data/evidence/val.jsonl").exists()


def make_files(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_a_local_copy_takes_the_known_parts_and_keeps_the_rest(tmp_path):
    make_files(
        tmp_path / "one", "mushroom/val/a.jsonl", "mushroom/leaderboard.csv", "ud/a.conllu", "notes.txt"
    )
    make_files(tmp_path / "two", "mushroom/val/b.jsonl")
    copy_local(tmp_path / "one", tmp_path / "data")
    make_files(tmp_path / "data", "mine.txt")
    copy_local(tmp_path / "two", tmp_path / "data")
    expected = {
        "manifest.json",
        "mushroom/val/b.jsonl",
        "mushroom/leaderboard.csv",
        "ud/a.conllu",
        "mine.txt",
    }
    assert files_in(tmp_path / "data") == expected


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    make_files(tmp_path, "one/mushroom/val/a.jsonl", "thesis/chapter.tex")
    with pytest.raises(HalluspanError, match="choose another"):
        copy_local(tmp_path / "one", tmp_path / "thesis")
    with pytest.raises(HalluspanError, match="no mushroom/val"):
        copy_local(tmp_path / "thesis", tmp_path / "data")
    assert files_in(tmp_path / "thesis") == {"chapter.tex"}


def test_every_labelled_file_has_a_checksum():
    labelled = [source for name, source in pinned_sources().mushroom.items() if not name.startswith("train/")]
    assert len({source.sha256 for source in labelled if len(source.sha256) == 64}) == 10 + 14

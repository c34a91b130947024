import json
import os
from pathlib import Path

import pytest

import halluspan
from halluspan import storage
from halluspan.errors import HalluspanError


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def write_folder(path, name, kind="model"):
    with storage.atomic_folder(path, kind) as scratch:
        storage.write_manifest(scratch, kind, 1, {"name": name})
        (scratch / name).touch()


def test_rows_are_written_as_utf8_lines_in_a_new_folder(tmp_path):
    storage.write_jsonl(tmp_path / "new/out.jsonl", [{"a": "桥\n"}, {"a": 1}])
    assert (tmp_path / "new/out.jsonl").read_bytes() == '{"a": "桥\\n"}\n{"a": 1}\n'.encode()


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(ValueError, match="JSON"):
        storage.write_jsonl(tmp_path / "out", [{"a": 1}, {"a": float("nan")}])
    assert (tmp_path / "out").read_text() == "old" and names_in(tmp_path) == ["out"]


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    storage.write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        storage.write_text(tmp_path / "pipe", "through")
        assert reader.read() == "through"


def test_a_folder_in_the_place_of_a_file_is_named(tmp_path):
    with pytest.raises(OSError) as error:
        storage.write_text(tmp_path, "x")
    assert error.value.filename == str(tmp_path)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    (tmp_path / "out").mkdir()
    write_folder(tmp_path / "out", "first")
    write_folder(tmp_path / "out", "second")
    with pytest.raises(KeyboardInterrupt), storage.atomic_folder(tmp_path / "out", "model"):
        raise KeyboardInterrupt
    assert names_in(tmp_path) == ["out"] and names_in(tmp_path / "out") == ["manifest.json", "second"]
    assert storage.read_manifest(tmp_path / "out", "model", 1)["name"] == "second"


@pytest.mark.parametrize("destination", [".", "thesis.txt", "index"])
def test_nothing_else_is_ever_replaced(tmp_path, destination):
    (tmp_path / "thesis.txt").write_text("mine")
    write_folder(tmp_path / "index", "kept", kind="index")
    with pytest.raises(HalluspanError, match="choose another"):
        write_folder(tmp_path / destination, "new")
    assert (tmp_path / "thesis.txt").read_text() == "mine" and (tmp_path / "index/kept").exists()


def test_the_package_is_no_destination():
    with pytest.raises(HalluspanError, match="inside the halluspan package"):
        storage.check_replaceable(Path(halluspan.__file__).parent / "new", "model")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        ("{", "cannot read"),
        ("[]", "not in halluspan's model format"),
        (json.dumps(storage.stamp("index", 1)), "not in halluspan's model format"),
        (json.dumps(storage.stamp("model", 3)), "version 3.*upgrade halluspan"),
    ],
)
def test_a_wrong_manifest_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(HalluspanError, match=rf"manifest\.json: .*{message}"):
        storage.read_manifest(tmp_path, "model", newest=2)


def test_an_older_version_is_read(tmp_path):
    (tmp_path / "manifest.json").write_text('\ufeff{"format": "halluspan-model", "version": 1}', "utf-8")
    assert storage.read_manifest(tmp_path, "model", newest=2)["version"] == 1

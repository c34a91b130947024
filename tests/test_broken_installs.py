"""Damaged files, missing system libraries and failed downloads give messages."""

import shutil
from pathlib import Path

import huggingface_hub
import pytest

import halluspan
from halluspan import Detector, HalluspanError

# In a process of its own, which LightGBM may abort.
DAMAGE_AND_LOAD = r"""
import sys
from pathlib import Path
from halluspan import Detector, HalluspanError

for file in Path(sys.argv[1]).glob("*.txt"):
    whole = file.read_bytes()
    cuts = [0, 100, len(whole) // 2, whole.index(b"Tree=1"), whole.index(b"feature_imp"), len(whole) - 30]
    middle = len(whole) // 2
    for damaged in [
        *(whole[:cut] for cut in cuts),
        whole[:middle] + whole[middle + 4096 :],
        whole[:middle] + bytes(4096) + whole[middle + 4096 :],
        whole.replace(b"leaf_value=", b"leaf_xxxxx=", 2),
    ]:
        file.write_bytes(damaged)
        try:
            Detector.load(file.parent)
            print("loaded")
        except HalluspanError as error:
            print("refused" if file.name in str(error) else error)
    file.write_bytes(whole.replace(b"\n", b"\r\n"))
assert Detector.load(sys.argv[1]).detect("It opened in 1958.", evidence="It opened in 1931.").spans
"""
WITHOUT_OPENMP = """
import ctypes
from halluspan.cli.main import main

def load(name, load=ctypes.cdll.LoadLibrary):
    if "lightgbm" in name:
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")
    return load(name)

ctypes.cdll.LoadLibrary = load
main()
"""


def test_damaged_trees_are_named_and_never_abort_the_process(python, tmp_path):
    model = shutil.copytree(Path(halluspan.__file__).parent / "models/fast", tmp_path / "model")
    assert set(python("-c", DAMAGE_AND_LOAD, model).stdout.splitlines()) == {"refused"}


def test_a_missing_openmp_names_the_package(python):
    said = python("-c", WITHOUT_OPENMP, "detect", "--model", "fast", "--answer", "Hi", code=1).stderr
    assert "libgomp1" in said and "brew install libomp" in said


class ConnectError(Exception):
    """Stands for httpx's, which huggingface-hub 1.x lets through."""


@pytest.mark.parametrize(
    "error", [ConnectError("refused"), RuntimeError("CAS service error\nmore"), OSError()]
)
def test_any_failed_download_gives_the_usual_message(monkeypatch, error):
    def download(*_, **__):
        raise error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(HalluspanError, match=r"cannot get the backbone .*: \w.*\nGive a folder"):
        Detector.load("full")

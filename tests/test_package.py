"""The wheel, away from the checkout, beside a user's own modules."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def unpacked(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_only_halluspan_and_small_models(unpacked):
    assert [path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"] == ["halluspan"]
    for model, megabytes in (("fast", 5), ("full", 15)):
        assert (
            sum(f.stat().st_size for f in (unpacked / "halluspan/models" / model).iterdir()) < megabytes * 1e6
        )


@pytest.mark.parametrize("model", ["fast", "full"])
def test_it_runs_without_torch_beside_a_users_own_modules(unpacked, tmp_path, model):
    for name in ("encoder", "preprocessing", "torch"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported ' + __name__)")
    command = [sys.executable, "-m", "halluspan", "detect", "--model", model, "--device", "cpu", "-o", "-"]
    command += ["--answer", "It opened in 1958.", "--context", "It opened in 1931."]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(unpacked)}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["hard_labels"] == [[13, 17]]

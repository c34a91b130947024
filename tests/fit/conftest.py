import json
from pathlib import Path

import pytest

DEV = Path(__file__).parents[2] / "data/answers/dev.jsonl"


@pytest.fixture(scope="session")
def rows():
    return [json.loads(line) for line in DEV.read_text(encoding="utf-8").splitlines()[:80]]


@pytest.fixture(scope="session")
def labelled_file(rows, tmp_path_factory):
    """As the review page exports it."""
    path = tmp_path_factory.mktemp("labels") / "labels.jsonl"
    exported = (
        {name: row[name] for name in ("id", "question", "answer", "evidence")}
        | {"hallucinated": bool(row["hard_labels"])}
        for row in rows
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in exported))
    return path


@pytest.fixture
def command(python, tmp_path):
    """Away from the checkout, and with the train extra's modules barred."""
    for name in ("torch", "sklearn", "optuna"):
        (tmp_path / f"{name}.py").write_text("raise ImportError(__name__)")
    start = (
        f"import sys; sys.path.append({str(DEV.parents[2])!r}); from halluspan.cli.main import main; main()"
    )
    return lambda *arguments, **options: python("-c", start, *arguments, cwd=tmp_path, **options)

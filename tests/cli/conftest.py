import json

import pytest
from typer.testing import CliRunner

from halluspan.cli.main import app


@pytest.fixture
def run_on(tmp_path, monkeypatch):
    """Run `detect` in this process, on rows or on the text of a CSV."""
    monkeypatch.chdir(tmp_path)

    def run(rows, *options):
        is_csv = isinstance(rows, str)
        file = tmp_path / ("in.csv" if is_csv else "in.jsonl")
        file.write_text(rows if is_csv else "".join(json.dumps(row) + "\n" for row in rows))
        done = CliRunner().invoke(app, ["detect", file.name, "--model=fast", *options])
        done.rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return done

    return run

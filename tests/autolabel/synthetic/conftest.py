import json

import pytest

from autolabel.synthetic.generate import generate
from autolabel.synthetic.sources import read_sources
from halluspan.training.workspace import Workspace

REPLY = (
    "The Orla Bridge was opened by Peter Quill on March 4, 1931[1]. "
    "Its northern tower stands 85 meters above the river (a local record)[2]. "
    "Trams crossed the deck until 1958, when buses replaced them[2]."
)
PAGE = (
    "On March 4, 1931, Peter Quill opened the Orla Bridge to traffic. "
    "The northern tower rises 85 meters above the river and stands on granite. "
    "Storms destroyed a wooden ferry pier near Vienna during 1874."
)


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


@pytest.fixture
def bridge(tmp_path):
    """A data folder with one val question, its page, and a page that no val question has."""
    record = {"id": "a", "lang": "EN", "question": "What is the Orla Bridge?", "answer": "A bridge."}
    write_lines(tmp_path / "mushroom/val/en.jsonl", [{**record, "wikipedia_url": "wiki/Orla"}])
    write_lines(tmp_path / "evidence/val.jsonl", [{"id": "a", "evidence": REPLY}])
    pages = [{"url": "wiki/Orla", "text": PAGE}, {"url": "wiki/Other", "text": f"Heldout town. {PAGE}"}]
    write_lines(tmp_path / "wikipedia/en.jsonl", pages)
    return Workspace(tmp_path, tmp_path / "runs")


@pytest.fixture(scope="session")
def sample_sources(pytestconfig):
    return read_sources(Workspace.open(pytestconfig.rootpath / "data/sample"))


@pytest.fixture(scope="session")
def rows(sample_sources):
    return generate(sample_sources, 500, seed=0)

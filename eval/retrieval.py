"""How often an index of the Wikipedia pages finds the page that a question was written from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import typer

from eval.measure import measured_records
from halluspan.console import note, print_table, progress, run
from halluspan.errors import HalluspanError
from halluspan.records.record import Record
from halluspan.retrieval.documents import Document, read_documents
from halluspan.retrieval.index import Index
from halluspan.storage import MANIFEST
from halluspan.training.workspace import DataOption, RunsOption, Workspace

_TOP = 3


def _page_key(url: str) -> tuple[str, str]:
    """The same for every spelling of a page's address: escaped or not, mobile, with a fragment."""
    parts = urlsplit(url.strip())
    return parts.netloc.split(".")[0], unquote(parts.path).replace(" ", "_")


def _pages(workspace: Workspace) -> Iterator[Document]:
    for page in read_documents([workspace.data / "wikipedia"]):
        if isinstance(page, HalluspanError):
            raise page
        yield page


def with_page(workspace: Workspace, records: list[Record]) -> list[Record]:
    """The records whose question was written from a page of the collection."""
    held = {_page_key(page.source) for page in _pages(workspace)}
    return [record for record in records if _own_page(record) in held]


def _own_page(record: Record) -> tuple[str, str]:
    return _page_key(str(record.fields.get("wikipedia_url") or ""))


def page_recall(workspace: Workspace, index_folder: Path) -> dict[str, dict[str, float]]:
    """By split: the `questions` whose page is in the collection, and those `found` in the top three."""
    if not (index_folder / MANIFEST).exists():
        Index.build(progress(_pages(workspace), "Indexing")).save(index_folder)
    index = Index.load(index_folder)
    by_split = {}
    for split, records in (("val", workspace.records("val")), ("test", measured_records(workspace))):
        asked = {(record.question, _own_page(record)) for record in with_page(workspace, records)}
        hits = [page in map(_page_key, index.sources(text, _TOP)) for text, page in asked]
        if hits:
            by_split[split] = {"questions": len(hits), "found": sum(hits), "recall": sum(hits) / len(hits)}
    return by_split


def main(
    data: DataOption = None,
    runs: RunsOption = None,
    index: Annotated[
        Path | None, typer.Option(help="Index folder, built if absent. Default: RUNS/wikipedia-index.")
    ] = None,
) -> None:
    """Measure how often a question's own Wikipedia page is among the top three."""
    workspace = Workspace.open(data, runs)
    if workspace.is_sample and not (workspace.data / "wikipedia").is_dir():
        note("The sample has no Wikipedia pages, so there is nothing to measure.")
        return
    by_split = page_recall(workspace, index or workspace.runs / "wikipedia-index")
    print_table(
        ["split", "questions", f"own page in top {_TOP}", "recall"],
        [[split, *figures.values()] for split, figures in by_split.items()],
    )


if __name__ == "__main__":
    run(main)

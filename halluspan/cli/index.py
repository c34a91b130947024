"""`halluspan index`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from halluspan.console import note, progress
from halluspan.errors import HalluspanError
from halluspan.storage import check_replaceable


def index(
    docs: Annotated[
        list[Path],
        typer.Argument(help="Text, Markdown, PDF, DOCX, HTML or JSON Lines files, or folders of them."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder to write. An earlier index there is replaced.")
    ],
) -> None:
    """Index your documents, so that `detect --index` can find evidence in them."""
    from halluspan.retrieval.documents import Document, read_documents
    from halluspan.retrieval.index import KIND, Index

    check_replaceable(output, KIND)
    if inside := [path for path in docs if path.resolve().is_relative_to(output.resolve())]:
        raise HalluspanError(
            f"{inside[0]} would be replaced by the index; choose another folder than {output}"
        )
    unread = 0

    def readable() -> Iterator[Document]:
        nonlocal unread
        for document in progress(read_documents(docs), "Reading documents"):
            if isinstance(document, Document):
                yield document
            else:
                unread += 1
                note(f"error: {document}")

    built = Index.build(readable())
    built.save(output)
    note(f"Wrote {output}: " + ", ".join(f"{name} {count}" for name, count in built.counts.items()))
    if unread:
        raise HalluspanError(f"the index lacks the {unread} named above that could not be read")

"""`halluspan summaries`: train and run the models that say what kind of wrong a summary is."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.console import new_app, note, progress
from halluspan.errors import HalluspanError
from halluspan.records.files import is_among
from halluspan.storage import json_line, write_jsonl

app = new_app(no_args_is_help=True, help="Say what kind of wrong a summary is.")

LangOption = Annotated[
    str | None, typer.Option(help="Language of the rows that have no lang field. Default: from the script.")
]


@app.command()
def train(
    file: Annotated[Path, typer.Argument(metavar="TRAIN", help="Labelled summaries: JSON Lines or CSV.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    dev: Annotated[Path | None, typer.Option(help="Labelled rows to stop on. Default: 15% of TRAIN.")] = None,
    arch: Annotated[str, typer.Option(help="grounded, bilstm, hybrid or bigru.")] = "grounded",
    lang: LangOption = None,
    detector: Annotated[
        str | None, typer.Option(help="For grounded: fast, full or a model folder. Default: full.")
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(help="For grounded: a folder that keeps the detector's output for later runs."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="For the networks: most epochs. Default: 10.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="For the networks: tokens read of summary and article. Default: 256.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the networks and the held-out rows.")] = 0,
) -> None:
    """Train a model and print its dev scores. After an interruption, the same command resumes."""
    from halluspan.summaries import SummaryClassifier

    SummaryClassifier.train(
        file,
        output,
        dev=dev,
        arch=arch,
        lang=lang,
        detector=detector,
        cache=cache,
        epochs=epochs,
        max_tokens=max_tokens,
        seed=seed,
    )
    note(f"Wrote {output}.")


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A folder written by train.")],
    file: Annotated[Path, typer.Argument(help="Articles and summaries: JSON Lines, CSV, or - for stdin.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
    lang: LangOption = None,
    detector: Annotated[
        str | None, typer.Option(help="For grounded: another detector than the one it was trained with.")
    ] = None,
) -> None:
    """Write one JSON line per row: four probabilities and a label. Exits with 1 if any row has an error."""
    from halluspan.summaries import SummaryClassifier
    from halluspan.summaries.examples import read_examples

    if is_among(output or Path("-"), [file]):
        raise HalluspanError(f"{output or 'standard output'} is the input; choose another output file")
    classifier = SummaryClassifier.load(model, detector=detector)
    counts: Counter[str] = Counter()

    def rows() -> Iterator[dict[str, Any]]:
        for result in progress(classifier.predict_many(read_examples(file, lang)), "summaries"):
            row = result.to_dict()
            counts.update(rows=1, errors="error" in row, warnings=bool(row.get("warnings")))
            if "error" in row:
                note(f"error: {row['error']}")
            yield row
        if not counts:
            raise HalluspanError(f"{file}: holds no rows")

    if output:
        write_jsonl(output, rows())
    else:
        sys.stdout.buffer.writelines(json_line(row).encode() for row in rows())
    if counts["warnings"]:
        note(f"warning: {counts['warnings']} of {counts['rows']} rows have warnings; see that field")
    if counts["errors"]:
        raise HalluspanError(f"{counts['errors']} of {counts['rows']} rows could not be classified")

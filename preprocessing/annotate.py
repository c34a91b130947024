"""python -m preprocessing.annotate: tokens, lemmas, parts of speech and dependencies for every row."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.console import note, print_table, progress, run
from halluspan.errors import HalluspanError
from halluspan.features.syntax import Syntax
from halluspan.records.record import Record, read_good_records
from halluspan.records.rows import data_files
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from preprocessing.annotated_folder import AnnotatedFolder
from preprocessing.parse import parse_records, tokens_only
from preprocessing.pipelines import NoPipelineError, Pipelines

_SPLITS = ("val", "train", "test")


def _parse_in_batches(pipeline: Any, records: Sequence[Record], size: int, description: str) -> list[Syntax]:
    batches = [records[start : start + size] for start in range(0, len(records), size)]
    parses = (syntax for batch in batches for syntax in parse_records(pipeline, batch))
    return list(progress(parses, description, len(records)))


def _annotate_language(
    lang: str, folders: Sequence[AnnotatedFolder], pipelines: Pipelines, require_stanza: bool, batch_size: int
) -> None:
    waiting = [f for f in folders if not (f.is_finished(lang) and f.models_of(lang) == pipelines.origin)]
    if not waiting:
        return
    try:
        pipeline = pipelines.load(lang)
    except NoPipelineError as error:
        if require_stanza:
            raise HalluspanError(f"no Stanza model for '{lang}': {error}") from error
        # Earlier work stays, since it is at least as good as tokens only.
        if not all(folder.is_finished(lang) and folder.models_of(lang) for folder in waiting):
            note(f"warning: no Stanza model for '{lang}', so it gets tokens only: {error}")
        for folder in waiting:
            if not folder.is_finished(lang):
                folder.write_language(lang, list(map(tokens_only, folder.by_language[lang])), None)
        return
    for folder in waiting:
        parses = _parse_in_batches(
            pipeline, folder.by_language[lang], batch_size, f"{folder.path.name}/{lang}"
        )
        folder.write_language(lang, parses, pipelines.origin)


def _folders(
    files: list[Path], output: Path | None, data: Path | None, runs: Path | None
) -> list[AnnotatedFolder]:
    if files:
        if not output:
            raise HalluspanError("with FILE, name the output folder with -o")
        records = [
            record for path in files for file in data_files(path) for record in read_good_records(file)
        ]
        return [AnnotatedFolder(output, records)]
    workspace = Workspace.open(data, runs)
    return [
        AnnotatedFolder((output or workspace.runs / "preprocessed") / split, workspace.records(split))
        for split in _SPLITS
        if (workspace.data / "mushroom" / split).is_dir()
    ]


def main(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Default: every split of the data folder.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Output folder. Default: RUNS/preprocessed.")
    ] = None,
    stanza_dir: Annotated[
        Path | None, typer.Option(help="Local Stanza models; nothing is downloaded.")
    ] = None,
    require_stanza: Annotated[
        bool, typer.Option("--require-stanza", help="Fail on a language without a model.")
    ] = False,
    batch_size: Annotated[int, typer.Option(min=1, help="Rows in one call of Stanza.")] = 32,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Run Stanza on each question and answer, and write JSON Lines and CoNLL-U. Finished work is skipped."""
    pipelines = Pipelines(stanza_dir)
    folders = _folders(files or [], output, data, runs)
    languages = sorted({lang for folder in folders for lang in folder.by_language})
    if not languages:
        raise HalluspanError("the input holds no rows")
    # One language at a time, so that each pipeline loads once and only one is in memory.
    for lang in progress(languages, "Languages"):
        holding = [folder for folder in folders if lang in folder.by_language]
        _annotate_language(lang, holding, pipelines, require_stanza, batch_size)
    table = []
    for folder in folders:
        folder.combine()
        counts = {lang: len(records) for lang, records in folder.by_language.items()}
        parsed = sum(count for lang, count in counts.items() if folder.models_of(lang))
        table.append([folder.path, sum(counts.values()), parsed, sum(counts.values()) - parsed])
    print_table(["folder", "rows", "parsed", "tokens only"], table)


if __name__ == "__main__":
    run(main)

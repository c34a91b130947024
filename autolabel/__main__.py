"""python -m autolabel: label answers with an LLM's votes, or with one of our own models."""

from pathlib import Path
from typing import Annotated

import typer

from autolabel.cache import open_cache
from autolabel.cost import print_estimate
from autolabel.files import check_output, join_evidence, read_input, report_agreement, write_output
from autolabel.llm import (
    DEFAULT_MODEL,
    DEFAULT_VOTES,
    Panel,
    label_with_llm,
    point_to_former_votes,
    unanswered,
)
from autolabel.service import Service
from autolabel.teacher import label_with_teacher
from halluspan.console import note, run
from halluspan.errors import HalluspanError
from halluspan.records.record import BadRecord, Record
from halluspan.records.rows import data_files
from halluspan.training.workspace import DATA, DataOption, RunsOption, Workspace

_CACHE_NAME = "label-cache.sqlite"


def _input_and_output(
    paths: list[Path], output: Path | None, evidence: Path | None, data: Path | None, runs: Path | None
) -> tuple[list[Record | BadRecord], Path]:
    if paths:
        files = [file for path in paths for file in data_files(path)]
        rows = read_input(files)
        output = output or DATA / "runs" / "labelled" / f"{paths[0].stem}.jsonl"
    else:
        workspace = Workspace.open(data, runs)
        files = workspace.files("train")
        rows = [*workspace.records("train")]
        output = output or workspace.runs / "labelled" / "train.jsonl"
    if not rows:
        raise HalluspanError(f"{files[0]}: holds no rows")
    check_output(output, [*files, *filter(None, [evidence])])
    return join_evidence(rows, evidence) if evidence else rows, output


def main(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Default: the data folder's train split.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The JSON Lines file to write.")
    ] = None,
    evidence: Annotated[Path | None, typer.Option(help="A file of id, evidence rows to join on.")] = None,
    teacher: Annotated[
        str | None, typer.Option(help="Label with our own model, with no key: fast, full or a folder.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help=f"An LLM; repeatable. Default: {DEFAULT_MODEL}.")
    ] = None,
    votes: Annotated[
        int | None, typer.Option(min=1, help=f"Votes per LLM. Default: {DEFAULT_VOTES}.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="Any OpenAI-compatible server.")] = None,
    temperature: Annotated[float | None, typer.Option(min=0, max=2, help="Default: the server's.")] = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Use the Batch API: half price, up to a day.")
    ] = False,
    batch_tokens: Annotated[
        int, typer.Option(min=1, help="For --batch: your account's limit on a model's enqueued tokens.")
    ] = Service.batch_tokens,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the cost and send nothing.")] = False,
    price: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="IN OUT", help="For --dry-run: dollars for a million tokens."),
    ] = None,
    retry_failed: Annotated[
        bool,
        typer.Option("--retry-failed", help="Ask again where the cached reply is a refusal or unusable."),
    ] = False,
    concurrency: Annotated[int, typer.Option(min=1, max=512, help="Requests at once.")] = Service.concurrency,
    retries: Annotated[int, typer.Option(min=0, help="Further tries of a request.")] = Service.retries,
    timeout: Annotated[float, typer.Option(min=0.01, help="Seconds for one try.")] = Service.timeout,
    poll: Annotated[
        float, typer.Option(min=0.01, help="Seconds between looks at a batch.")
    ] = Service.poll_seconds,
    cache: Annotated[Path | None, typer.Option(help=f"Default: {_CACHE_NAME} beside the output.")] = None,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Add hard_labels, soft_labels and labelled_by to each row. Free with no FILE and no LLM option."""
    wants_llm = any([model, votes, base_url, batch, dry_run, retry_failed, temperature is not None])
    if teacher and wants_llm:
        raise HalluspanError(
            "--teacher uses no LLM; leave out the LLM's options, such as --model and --dry-run"
        )
    if not (teacher or wants_llm or files):
        teacher = "full"
        note("Labelling with --teacher full, which costs nothing. Pass --model to use an LLM.")
    rows, output = _input_and_output(files or [], output, evidence, data, runs)
    records = [row for row in rows if isinstance(row, Record)]
    panel = Panel(model or [DEFAULT_MODEL], votes or DEFAULT_VOTES, temperature)
    cache = cache or output.with_name(_CACHE_NAME)
    with open_cache(None if dry_run and not cache.exists() else cache) as cached:
        if not (teacher or model):
            point_to_former_votes(records, panel, cached)
        if dry_run:
            for row in rows:
                if isinstance(row, BadRecord):
                    note(f"warning: will get no labels: {row.error}")
            print_estimate(unanswered(records, panel, cached, retry_failed), panel.models, price, batch)
            return
        if teacher:
            outcomes = label_with_teacher(records, teacher, cached)
        else:
            service = Service(base_url, concurrency, retries, timeout, poll, batch_tokens)
            outcomes = label_with_llm(records, panel, service, cached, batch, retry_failed)
    complete = write_output(output, rows, outcomes)
    report_agreement(records, outcomes)
    if not complete:
        raise typer.Exit(1)


if __name__ == "__main__":
    run(main)

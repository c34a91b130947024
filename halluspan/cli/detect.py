"""`halluspan detect`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.cli import options
from halluspan.cli.on_ray import check_address, reserved_stdout
from halluspan.cli.options import Device, Mode
from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, check_probability


def detect(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="JSON Lines, JSON, CSV, TSV, Parquet, .xlsx or .gz files, folders of them, or -."
        ),
    ] = None,
    answer: Annotated[str | None, typer.Option(help="Check this one answer, in place of files.")] = None,
    question: Annotated[str | None, typer.Option(help="The question that --answer answers.")] = None,
    context: Annotated[
        list[str] | None, typer.Option(help="A passage of evidence for --answer. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write JSON Lines here; - prints them.")
    ] = None,
    output_dir: Annotated[Path | None, typer.Option(help="Write one file here for each input.")] = None,
    show: Annotated[
        bool, typer.Option("--show", help="Print coloured spans in place of JSON Lines.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(help="Write a page that shows the spans; add -o for JSON Lines too.")
    ] = None,
    evidence: Annotated[
        Path | None, typer.Option(help="A file of id, evidence rows to join onto the input.")
    ] = None,
    field: options.FieldOption = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy this field to the output. Repeatable.")
    ] = None,
    model: options.ModelOption = "full",
    mode: options.ModeOption = Mode.default,
    threshold: options.ThresholdOption = None,
    fail_over: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit with 3 if an answer's score is over this.")
    ] = None,
    max_failed: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Exit with 3 only if more than this share of the answers is flagged.",
        ),
    ] = None,
    require_evidence: Annotated[
        bool, typer.Option("--require-evidence", help="Make an answer without evidence an error.")
    ] = False,
    index: options.IndexOption = None,
    wikipedia: options.WikipediaOption = False,
    backbone: options.BackboneOption = None,
    device: options.DeviceOption = Device.auto,
    max_answer_chars: options.MaxAnswerOption = MAX_ANSWER_CHARS,
    max_evidence_chars: options.MaxEvidenceOption = MAX_EVIDENCE_CHARS,
    ray: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]", help="Run on Ray Data: on this machine, or at HOST:PORT or auto."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Ray workers. Default: one for each core, as memory allows.")
    ] = None,
) -> None:
    """Mark the hallucinated spans of answers. Exits with 1 if a row could not be scored."""
    from halluspan.cli.batch import Batch, also_passed_to, check_html, destinations, file_states
    from halluspan.cli.inputs import file_records, input_files, typed_records
    from halluspan.cli.output import DetectMany
    from halluspan.cli.tally import Tally, requiring_evidence
    from halluspan.detector import Detector
    from halluspan.model.folder import model_folder
    from halluspan.records.field_map import FieldMap

    if bool(files) == (answer is not None):
        raise HalluspanError("give input files or --answer, one of the two; see halluspan detect --help")
    if files and (question or context):
        raise HalluspanError("--question and --context go with --answer; for files, use --evidence")
    if answer is not None and (evidence or output_dir):
        raise HalluspanError("--evidence and --output-dir go with files; for --answer, use --context and -o")
    if answer is not None and (field or keep):
        raise HalluspanError("--field and --keep go with files, not with --answer")
    if keep and show:
        raise HalluspanError("--keep adds to the JSON Lines, which --show replaces; give one of the two")
    if bool(output) + bool(output_dir) + show > 1:
        raise HalluspanError("give only one of -o, --output-dir and --show")
    check_probability("--fail-over", fail_over)
    check_probability("--max-failed", max_failed)
    if workers and ray is None:
        raise HalluspanError("--workers goes with --ray")
    if ray is not None:
        check_address(ray)
    settings: dict[str, Any] = {
        "model": model,
        "mode": mode.value,
        "threshold": threshold,
        "index": index,
        "wikipedia": wikipedia,
        "backbone": backbone,
        "device": device.value,
        "max_answer_chars": max_answer_chars,
        "max_evidence_chars": max_evidence_chars,
    }
    field_map = FieldMap.parse(field)
    files = input_files(files or [], field_map)
    also_read = [evidence] if evidence else []
    plan = destinations(files, output, output_dir, also_read)
    if html:
        check_html(html, [*files, *also_read], plan)
    read = (
        file_records(evidence, field_map, keep or ())
        if answer is None
        else typed_records(answer, question, context)
    )
    tally = Tally(fail_over, max_failed)
    detect_many: DetectMany
    with ExitStack() as stack:
        if ray is None:
            stdout, detect_many = sys.stdout, Detector.load(**settings).detect_many
        else:
            from halluspan.cluster import open_cluster

            stdout = stack.enter_context(reserved_stdout())
            detect_many = stack.enter_context(open_cluster(ray, workers, settings)).detect_many
        if require_evidence:
            detect_many = requiring_evidence(detect_many)
        if html:
            from halluspan.web.view import view_file

            add = stack.enter_context(view_file(html, Path(model).resolve().name))
            detect_many = also_passed_to(add, detect_many)
        stored = [*also_read, *model_folder(model).iterdir(), *(index.glob("*") if index else ())]
        # A journal's rows lack the words that the page shades, so a run with --html starts afresh.
        task = None if html else f"{settings} {field} {keep} {require_evidence} {file_states(sorted(stored))}"
        batch = Batch(read, detect_many, task, tally, stdout)
        shows = show or (answer is not None and not output)
        if shows:
            batch.show(files)
        elif html and not (output or output_dir):
            batch.count(files)
        else:
            for destination, sources in plan.items():
                batch.write(sources, destination)
    if html:
        note(f"Wrote {html}")
    if tally.without_evidence and not (shows or require_evidence):
        note("Without evidence, marks only show what looks risky. --require-evidence refuses such answers.")
    raise typer.Exit(tally.close(require_evidence))

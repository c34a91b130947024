"""Train each summary model on FakeSumm's train split, stop on dev, and report test."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from halluspan.console import note, print_table, progress, run
from halluspan.errors import HalluspanError
from halluspan.storage import read_manifest, read_stamped, stamp, write_json
from halluspan.summaries import SummaryClassifier
from halluspan.summaries.examples import LABELS, read_labelled
from halluspan.summaries.folder import KIND, VERSION, digest
from halluspan.summaries.prediction import Prediction
from halluspan.summaries.recipes import ARCHITECTURES, GROUNDED
from halluspan.summaries.scores import MEASURES, OVERALL, print_scores, score, score_by_language
from halluspan.training.workspace import DataOption, RunsOption, Workspace

_FIGURES_KIND, _FIGURES_VERSION = "summary-figures", 1
_SPLITS = ("train", "dev", "test")


def _f1_interval(confusion: list[list[int]], resamples: int = 2000) -> list[float]:
    """A 95% bootstrap interval of macro F1 over the rows."""
    cells = np.repeat(np.arange(len(LABELS) ** 2), np.ravel(confusion))
    draws = np.random.default_rng(0).choice(cells, (resamples, len(cells)))
    return np.percentile([score(*np.divmod(draw, len(LABELS)))["f1"] for draw in draws], [2.5, 97.5]).tolist()


def _measure(arch: str, options: dict[str, Any], files: list[Path], folder: Path) -> dict[str, Any]:
    train, dev, test = files
    cache = folder / "marks" if arch == GROUNDED else None
    started, cpu_started = time.monotonic(), time.process_time()
    SummaryClassifier.train(train, folder / arch, dev=dev, arch=arch, cache=cache, **options)
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
    examples = read_labelled(test)
    results = progress(SummaryClassifier.load(folder / arch).predict_many(examples), "test", len(examples))
    scores = score_by_language(examples, [each for each in results if isinstance(each, Prediction)])
    print_scores(scores, f"{arch} on test")
    return {
        "options": options,
        "training_seconds": round(seconds),
        "training_cpu_seconds": round(cpu_seconds),
        "dev": read_manifest(folder / arch, KIND, VERSION)["dev"],
        "test": scores,
        "test_f1_interval": _f1_interval(scores[OVERALL]["confusion"]),
    }


def _table_row(arch: str, figures: dict[str, Any]) -> list[Any]:
    return [
        arch,
        figures["dev"][OVERALL]["f1"],
        *(figures["test"][OVERALL][name] for name in MEASURES),
        "{:.3f} to {:.3f}".format(*figures["test_f1_interval"]),
        f"{figures['training_cpu_seconds'] / 60:.1f}",
    ]


def main(
    arch: Annotated[list[str] | None, typer.Option(help="Repeatable. Default: all four.")] = None,
    detector: Annotated[str, typer.Option(help="The detector under grounded.")] = "full",
    epochs: Annotated[int, typer.Option(help="Most epochs of the paper's networks.")] = 10,
    max_tokens: Annotated[int, typer.Option(help="Tokens that the paper's networks read.")] = 128,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Train the summary models on fakesumm/train, stop on dev and report test. Finished work is skipped."""
    workspace = Workspace.open(data, runs)
    files = [workspace.data / "fakesumm" / f"{split}.jsonl" for split in _SPLITS]
    if missing := [file for file in files if not file.exists()]:
        raise HalluspanError(f"{missing[0]}: no such file; run `make data`")
    data_digest = digest([file.read_text(encoding="utf-8") for file in files])
    folder, rows = workspace.runs / "summaries", []
    for name in arch or ARCHITECTURES:
        options: dict[str, Any] = {"epochs": epochs, "max_tokens": max_tokens}
        inputs = [data_digest, options]
        if name == GROUNDED:
            from halluspan.summaries.marks import detector_digest

            options, inputs = {"detector": detector}, [data_digest, detector_digest(detector)]
        path = folder / f"{name}.json"
        figures = read_stamped(path, _FIGURES_KIND, _FIGURES_VERSION) if path.exists() else {}
        if figures.get("inputs") == digest(inputs):
            note(f"{name}: already measured; delete {path} to repeat it.")
        else:
            figures = _measure(name, options, files, folder)
            write_json(path, {**stamp(_FIGURES_KIND, _FIGURES_VERSION), "inputs": digest(inputs), **figures})
        rows.append(_table_row(name, figures))
    header = ["model", "dev F1", "precision", "recall", "F1", "accuracy", "95% interval of F1", "CPU minutes"]
    print_table(header, rows, "Macro scores on fakesumm/test")


if __name__ == "__main__":
    run(main)

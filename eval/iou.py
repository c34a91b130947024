"""Score a submission as Mu-SHROOM's official scorer does: `python eval/iou.py REF PRED [SCORES]`."""

import sys
from pathlib import Path

if not __package__:
    # Run as a script, this file's folder leads the path; the imports below need the checkout there.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import hashlib
import json
from typing import Annotated, Any

import numpy as np
import typer

from eval.submission import Item, read_reference, read_submission
from halluspan.console import print_table, run
from halluspan.errors import HalluspanError
from halluspan.records.rows import DATA_SUFFIXES
from halluspan.storage import write_text
from halluspan.training.metrics import ItemScores, score_items

# Raised whenever the same files would get another score.
_SCORER_VERSION = 1
_NAMES = {"iou": "IoU", "cor": "Cor"}

Scores = dict[str, ItemScores]
Report = dict[str, Any]


def _item_scores(reference: dict[str, Item], submission: Path) -> Scores:
    items = reference.values()
    predicted = read_submission(submission, reference)
    return score_items([item.lang for item in items], [item.labels for item in items], predicted)


def _summary(scores: Scores, by_language: bool, resamples: int, seed: int) -> Report:
    def figures(chosen: Scores) -> Report:
        found: Report = {"items": len(chosen["iou"].values)}
        for name, each in chosen.items():
            found |= {name: each.mean(), f"{name}_interval": list(each.interval(resamples, seed))}
        return found

    pooled = {name: ItemScores(np.zeros(len(each.values)), each.values) for name, each in scores.items()}
    languages = {
        lang: figures({name: each.of(lang) for name, each in scores.items()})
        for lang in np.unique(scores["iou"].langs).tolist()
    }
    means = {"languages": figures(scores), "items": figures(pooled)}
    return {**means["languages" if by_language else "items"], "languages": languages, "mean_over": means}


def _signature(reference: dict[str, Item], by_language: bool, resamples: int, seed: int) -> str:
    digest = hashlib.sha256()
    for key, item in reference.items():
        digest.update(json.dumps([key, item.lang, len(item.labels.hard), item.labels.as_fields()]).encode())
    parts = {
        "ref": digest.hexdigest()[:8],
        "items": len(reference),
        "langs": len({item.lang for item in reference.values()}),
        "mean": "languages" if by_language else "items",
        "bs": resamples,
        "seed": seed,
        "version": _SCORER_VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())


def score(ref: Path, pred: Path, against: Path | None = None, resamples: int = 1000, seed: int = 0) -> Report:
    """What `--json` prints. The headline of a file is its mean over items; of a folder, over languages."""
    # Sorted, so that the order of rows changes neither the intervals nor the signature.
    reference = dict(sorted(read_reference(ref).items()))
    settings = (ref.is_dir(), resamples, seed)
    ours = _item_scores(reference, pred)
    report = _summary(ours, *settings)
    if against:
        theirs = _item_scores(reference, against)
        gains = {
            name: ItemScores(each.langs, each.values - theirs[name].values) for name, each in ours.items()
        }
        report |= {"against": _summary(theirs, *settings), "difference": _summary(gains, *settings)}
    return {**report, "signature": _signature(reference, *settings)}


def _print_summary(summary: Report, title: str | None = None, sign: str = "") -> None:
    rows = dict(summary["languages"])
    if len(rows) > 1:
        rows |= {f"mean over {unit}": figures for unit, figures in summary["mean_over"].items()}

    def cells(figures: Report, name: str) -> list[str]:
        low, high = figures[f"{name}_interval"]
        return [f"{figures[name]:{sign}.4f}", f"[{low:{sign}.3f}, {high:{sign}.3f}]"]

    print_table(
        ["lang", "items", "IoU", "95%", "Cor", "95%"],
        [[lang, each["items"], *cells(each, "iou"), *cells(each, "cor")] for lang, each in rows.items()],
        title,
    )


def _check_not_data(scores: Path) -> None:
    """`iou.py REF *.jsonl` would otherwise write the scores over the second submission."""
    is_data = scores.suffix.lower() in DATA_SUFFIXES and scores.is_file()
    if is_data and scores.read_bytes()[:4] not in (b"", b"IoU:"):
        raise HalluspanError(
            f"{scores}: SCORES would overwrite this file; to score several, give their folder"
        )


def main(
    ref: Annotated[Path, typer.Argument(help="The labelled file, or a folder of them.")],
    pred: Annotated[Path, typer.Argument(help="The submission: a file, a folder, or - for standard input.")],
    scores: Annotated[Path | None, typer.Argument(help="File to write the two official lines to.")] = None,
    against: Annotated[
        Path | None, typer.Option(help="Another submission to compare with, item by item.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, not tables.")] = False,
    resamples: Annotated[int, typer.Option(min=1, help="Bootstrap resamples for the intervals.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the bootstrap.")] = 0,
) -> None:
    """Score predicted spans with Mu-SHROOM's IoU and Cor."""
    if scores:
        _check_not_data(scores)
    report = score(ref, pred, against, resamples, seed)
    official = "".join(f"{label}: {report[name]:.8f}\n" for name, label in _NAMES.items())
    if scores:
        write_text(scores, official)
    if as_json:
        print(json.dumps(report, indent=1))
        return
    _print_summary(report)
    if against:
        _print_summary(report["against"], "\nThe other submission")
        _print_summary(report["difference"], "\nPRED minus the other, paired", sign="+")
    print(f"\n{official}Signature: {report['signature']}")


if __name__ == "__main__":
    run(main)

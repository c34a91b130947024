"""The annotator judge's encoder, tuned on from the support judge's: once per fold, then on every row."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import save

from encoder.folds import measure_tracks
from encoder.settings import Precision
from encoder.support.examples import Example
from encoder.support.loop import Schedule, Trainer, Weights
from halluspan.console import note, print_table
from halluspan.errors import HalluspanError
from halluspan.features.tracks import Tracks
from halluspan.judges.tuned_annotator import passes_by_track, tuned_tracks
from halluspan.network.tuned import ADAPTER_FILE, OUTPUTS
from halluspan.passes.context import ContextPass, ContextPassMaker
from halluspan.pipeline import support_pipeline
from halluspan.storage import MANIFEST, atomic_folder, check_replaceable, write_jsonl, write_manifest
from halluspan.text.spans import pool_mean
from halluspan.training.adapter_folder import AdapterFolder
from halluspan.training.corpus import LabelledRow, fingerprint, read_by, rows_by_part
from halluspan.training.encoder_folder import KIND, TOKENS_FILE, VERSION, EncoderFolder, token_row
from halluspan.training.splits import Splits

_DECAY = 0.8
_PASSES_AT_ONCE = 32


@dataclass(frozen=True)
class Tuning:
    learning_rate: float = 2e-4
    weight_decay: float = 0.01
    epochs: int = 3
    batch_size: int = 16
    warmup_steps: int = 10
    seed: int = 0


def _examples(row: LabelledRow, maker: ContextPassMaker) -> list[Example]:
    """The first output learns the share of annotators who mark a token."""
    examples = []
    for read in (read for reads in passes_by_track(maker, row.doc).values() for read in reads):
        if read.own.any():
            targets = np.full((read.own.sum(), len(OUTPUTS)), np.nan, np.float32)
            targets[:, 0] = pool_mean(row.labels.soft, read.ranges[read.own])
            examples.append(Example(read, targets, [], row.weight))
    return examples


def _logits(trainer: Trainer, weights: Weights, passes: list[ContextPass]) -> list[np.ndarray]:
    with torch.no_grad():
        starts = range(0, len(passes), _PASSES_AT_ONCE)
        parts = [trainer.logits(passes[start : start + _PASSES_AT_ONCE], weights).cpu() for start in starts]
    return [each.numpy() for each in torch.cat(parts).split([len(read.hints) for read in passes])]


def tune_annotator(
    rows: Sequence[LabelledRow],
    splits: Splits,
    start: AdapterFolder,
    tuning: Tuning,
    precision: Precision,
    output: Path,
) -> None:
    check_replaceable(output, KIND)
    if start.manifest["rows"].get("mushroom"):
        raise HalluspanError("this adapter learnt from val, so no fold would be unseen; leave out `mushroom`")
    pipeline, adapter = support_pipeline(), replace(start.adapter, source_heads=())
    rows = read_by(pipeline, rows)
    stamp = fingerprint(rows, pipeline.versions, adapter.identity, tuning, splits, precision)
    if (output / MANIFEST).exists() and EncoderFolder.load(output).manifest["fingerprint"] == stamp:
        note(f"{output} is up to date.")
        return
    trainer, maker = Trainer(adapter, precision), adapter.files.pass_maker(pipeline.pass_maker)
    first = {name: torch.from_numpy(each) for name, each in adapter.weights().items()}
    examples, work = [_examples(row, maker) for row in rows], output.parent / f"unfinished-{stamp}"
    schedule = Schedule(
        tuning.learning_rate, tuning.batch_size, tuning.warmup_steps, _DECAY, tuning.weight_decay
    )

    def trained(numbers: Sequence[int], name: str) -> Weights:
        note(f"Tuning on {name}.")
        own, random = [each for number in sorted(numbers) for each in examples[number]], Random(tuning.seed)
        epochs = [each for _ in range(tuning.epochs) for each in random.sample(own, len(own))]
        return trainer.train(first, epochs, schedule, work / f"{name}.safetensors")

    unseen: dict[int, tuple[int, Tracks]] = {}
    for fold in splits.folds:
        parts = rows_by_part(rows, splits, fold)
        reader = partial(_logits, trainer, trained(parts["train"] + parts["dev"], f"all but fold {fold}"))
        tracks = tuned_tracks(maker, [rows[number].doc for number in parts["held_out"]], reader)
        unseen |= {number: (fold, each) for number, each in zip(parts["held_out"], tracks, strict=True)}
    weights = trained(range(len(rows)), "all rows")
    figures = measure_tracks([rows[number] for number in unseen], [each for _, each in unseen.values()])
    manifest = {
        "adapter": adapter.entry(),
        "settings": asdict(tuning) | {"from": start.manifest["fingerprint"]},
        "precision": trainer.precision,
        "fingerprint": stamp,
        "splits": splits.digest,
        "epochs": tuning.epochs,
        "held_out": figures,
    }
    with atomic_folder(output, KIND) as scratch:
        (scratch / ADAPTER_FILE).write_bytes(save({name: each.half() for name, each in weights.items()}))
        write_jsonl(scratch / TOKENS_FILE, (token_row(rows[n], *each) for n, each in unseen.items()))
        write_manifest(scratch, KIND, VERSION, manifest)
    shutil.rmtree(work)
    print_table(list(figures), [list(figures.values())], "The encoder alone, on held-out questions")
    note(f"Wrote {output}")

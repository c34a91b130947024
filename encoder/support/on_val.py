"""Going on from a tuned adapter, towards the share of annotators who mark each token."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from safetensors.numpy import save

from encoder.settings import Precision
from encoder.support.checkpoint import Weights, finished_weights
from encoder.support.examples import Example
from encoder.support.loop import Schedule, Trainer
from halluspan.console import note, progress
from halluspan.errors import HalluspanError
from halluspan.judges.second_opinion import word_opinions
from halluspan.network.tuned import ADAPTER_FILE, OUTPUTS, Adapter
from halluspan.passes.context import ContextPass
from halluspan.pipeline import Pipeline
from halluspan.storage import MANIFEST, atomic_folder, check_replaceable, write_manifest
from halluspan.text.spans import pool_mean
from halluspan.training.corpus import LabelledRow, fingerprint, labelled_rows, rows_by_part
from halluspan.training.opinion_folder import FOLDER, KIND, VERSION, WORDS_FILE, OpinionFolder
from halluspan.training.workspace import Workspace

# Less than a check reads, to save time: the contest's answers are short.
_EVIDENCE_TOKENS = 320


def _example(row: LabelledRow, read: ContextPass) -> Example:
    targets = np.full((read.own.sum(), len(OUTPUTS)), np.nan, np.float32)
    targets[:, 0] = pool_mean(row.labels.soft, read.ranges[read.own])
    return Example(read, targets, [])


def _in_epochs(examples: Sequence[Example], epochs: int) -> list[Example]:
    orders = [list(examples) for _ in range(epochs)]
    for seed, order in enumerate(orders):
        Random(seed).shuffle(order)
    return [example for order in orders for example in order]


def tune_on_val(
    workspace: Workspace, pipeline: Pipeline, start: Adapter, epochs: int, rate: float, precision: Precision
) -> None:
    output, val = workspace.runs / FOLDER, workspace.records("val")
    check_replaceable(output, KIND)
    rows, splits = labelled_rows(val, "val"), workspace.splits(val)
    schedule = Schedule(rate, passes_per_step=8, warmup_steps=8, decay=1.0, weight_decay=0.01)
    settings = pipeline.versions, start.identity, epochs, schedule, _EVIDENCE_TOKENS, precision
    stamp = fingerprint(rows, splits.digest, settings)
    if (output / MANIFEST).exists() and OpinionFolder.load(output).manifest["fingerprint"] == stamp:
        note(f"{output} is up to date.")
        return
    maker, docs = start.files.pass_maker(pipeline.pass_maker), [pipeline.doc(row.record) for row in rows]
    examples = [
        [_example(row, read) for read in maker.passes(doc, _EVIDENCE_TOKENS) if read.own.any()]
        for row, doc in zip(rows, docs, strict=True)
    ]
    if not any(examples):
        raise HalluspanError(f"{workspace.data}: val has no evidence, and a second opinion reads only that")
    trainer = Trainer(start, precision)
    first = {name: torch.from_numpy(each) for name, each in start.weights().items()}

    def tuned(name: str, numbers: Sequence[int]) -> Weights:
        note(f"Tuning for {name}, in {trainer.precision}.")
        checkpoint = workspace.runs / "checkpoints" / f"{stamp}-{name}.safetensors"
        own = _in_epochs([each for number in numbers for each in examples[number]], epochs)
        return finished_weights(checkpoint) or trainer.train(first, own, schedule, checkpoint)

    opinions = {}
    for fold in splits.folds:
        parts = rows_by_part(rows, splits, fold)
        weights = tuned(f"fold-{fold}", parts["train"] + parts["dev"])
        for number in progress(parts["held_out"], "Reading the held-out answers"):
            if passes := maker.passes(docs[number]):
                with torch.no_grad():
                    logits = [trainer.logits([read], weights).float().cpu().numpy() for read in passes]
                opinions[rows[number].key] = word_opinions(docs[number], passes, logits)
    weights = tuned("all", range(len(rows)))
    manifest = {
        "adapter": start.entry(),
        "fingerprint": stamp,
        "splits": splits.digest,
        "versions": pipeline.versions,
        "training": {"epochs": epochs, "rate": rate, "precision": trainer.precision},
    }
    with atomic_folder(output, KIND) as scratch:
        (scratch / ADAPTER_FILE).write_bytes(save({name: w.half().numpy() for name, w in weights.items()}))
        (scratch / WORDS_FILE).write_bytes(save(opinions))
        write_manifest(scratch, KIND, VERSION, manifest)
    note(f"Wrote {output}")

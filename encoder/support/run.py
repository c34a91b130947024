"""One tuning run: a recipe's stages in turn, each going on from the one before."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

from safetensors.torch import save

from encoder.settings import Precision
from encoder.support.checkpoint import Weights, finished_weights
from encoder.support.examples import Example, examples_of
from encoder.support.loop import Schedule, Trainer, first_weights
from encoder.support.recipe import Recipe, Stage
from halluspan.console import note, progress
from halluspan.errors import HalluspanError
from halluspan.network.backbone import BackboneFiles
from halluspan.network.deberta import is_supported
from halluspan.network.tuned import ADAPTER_FILE, Adapter
from halluspan.pipeline import support_pipeline
from halluspan.records.record import Record
from halluspan.storage import MANIFEST, atomic_folder, check_replaceable, write_manifest
from halluspan.training.adapter_folder import KIND, VERSION, AdapterFolder
from halluspan.training.mix import PUBLIC, digest_of, rows_of
from halluspan.training.workings_folder import workings_for
from halluspan.training.workspace import Workspace

Rows = list[tuple[str, Record]]


def _adapter(files: BackboneFiles, recipe: Recipe, folder: Path) -> Adapter:
    if not is_supported(files.config):
        raise HalluspanError(f"--judge support needs a DeBERTa-v3 backbone, and {files.name} is none")
    if not recipe.frozen_layers < recipe.layers <= (most := files.config["num_hidden_layers"]):
        raise HalluspanError(f"the recipe needs frozen_layers < layers <= {most}, the backbone's number")
    heads = files.config["num_attention_heads"]
    if not all(0 <= layer < recipe.layers and 0 <= head < heads for layer, head in recipe.source_heads):
        raise HalluspanError(
            f"the recipe's source_heads need layers under {recipe.layers} and heads under {heads}"
        )
    backbone = files.name, files.pinned_revision(), files.signature
    return Adapter(folder / ADAPTER_FILE, *backbone, recipe.frozen_layers, recipe.layers, recipe.source_heads)


def _rows_by_stage(workspace: Workspace, recipe: Recipe) -> Iterator[Rows]:
    taken: Counter[str] = Counter()
    for stage in recipe.stages:
        if stage.afresh:
            taken.clear()
        rows = []
        for name, count in stage.rows.items():
            usable = rows_of(workspace, name, held_out=False)
            end = min(taken[name] + count, recipe.most_epochs * len(usable))
            rows += [(name, record) for record in islice(cycle(usable), taken[name], end)]
            taken[name] = end
        yield rows


def _schedule(recipe: Recipe, stage: Stage) -> Schedule:
    size = stage.passes_per_step or recipe.passes_per_step
    warmup = recipe.warmup_steps if stage.warmup_steps is None else stage.warmup_steps
    return Schedule(stage.rate, size, warmup, stage.decay, recipe.weight_decay, recipe.dropout)


def tune(
    workspace: Workspace, files: BackboneFiles, recipe: Recipe, precision: Precision, output: Path
) -> None:
    """Each stage has a checkpoint of its own, so a change to a later stage does not repeat an earlier one."""
    check_replaceable(output, KIND)
    adapter, pipeline, workings = _adapter(files, recipe, output), support_pipeline(), workings_for(workspace)
    described = adapter.entry()
    trained = {name: value for name, value in described.items() if name != "source_heads"}
    fixed = (
        trained,
        recipe.model_dump(exclude={"stages", "source_heads", "most_epochs"}),
        pipeline.versions,
        workings.digest,
        precision,
    )
    plans, stamp = [], ""
    for stage, rows in zip(recipe.stages, _rows_by_stage(workspace, recipe), strict=True):
        stamp = digest_of([record for _, record in rows], stamp, fixed, stage.model_dump(exclude={"share"}))
        plans.append((stage, rows, workspace.runs / "checkpoints" / f"{stamp}.safetensors"))
        stamp = digest_of([], stamp, stage.share)
    stamp = digest_of([], stamp, recipe.source_heads)
    if (output / MANIFEST).exists() and AdapterFolder.load(output).manifest["fingerprint"] == stamp:
        note(f"{output} is up to date.")
        return
    trainer, maker = Trainer(adapter, precision), files.pass_maker(pipeline.pass_maker)
    weights = first_weights(adapter, recipe.rank, recipe.seed)

    def examples_in(rows: Rows, evidence_tokens: Mapping[str, int]) -> list[Example]:
        """Their hints are revised by workings, as in detection."""
        examples = []
        for name, record in progress(rows, "Making passes"):
            doc = workings.revised(pipeline.doc(record), pipeline.lexicon).doc
            examples += examples_of(doc, maker.passes(doc, evidence_tokens.get(name)))
        Random(recipe.seed).shuffle(examples)
        return examples

    for number, (stage, rows, checkpoint) in enumerate(plans, 1):
        if not (reached := finished_weights(checkpoint)):
            examples = examples_in(rows, {} if stage.afresh else recipe.evidence_tokens)
            tokens = sum(len(example.read.ids) for example in examples)
            note(f"Stage {number}: {len(examples)} passes, {tokens:,} tokens, in {trainer.precision}.")
            reached = trainer.train(weights, examples, _schedule(recipe, stage), checkpoint)
        weights = {name: each.lerp(reached[name], stage.share) for name, each in weights.items()}
    taken = Counter(name for _, rows, _ in plans for name, _ in rows)
    # A download holds more of RAGTruth than a copy may, so counts would not say which rows these were.
    learnt = " ".join(
        sorted({str(record.id) for _, rows, _ in plans for name, record in rows if name in PUBLIC})
    )
    history = {"recipe": recipe.model_dump(), "precision": trainer.precision, "rows": taken, "ids": learnt}
    _write(
        output,
        weights,
        {"adapter": described, "fingerprint": stamp, "versions": pipeline.versions, **history},
    )
    note(f"Wrote {output}")


def _write(folder: Path, weights: Weights, manifest: dict[str, Any]) -> None:
    with atomic_folder(folder, KIND) as scratch:
        (scratch / ADAPTER_FILE).write_bytes(save({name: each.half() for name, each in weights.items()}))
        write_manifest(scratch, KIND, VERSION, manifest)

"""Train the token classifier: `python -m encoder.train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from encoder.settings import Depth, LabelKind, Precision, Preset, Settings, choose_settings
from halluspan.console import note, print_table, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.network.backbone import BackboneFiles
from halluspan.network.spec import EncoderSpec
from halluspan.pipeline import Role, annotator_pipeline
from halluspan.storage import MANIFEST, check_replaceable
from halluspan.training.activations import CachingRuntime
from halluspan.training.adapter_folder import FOLDER
from halluspan.training.corpus import ExtraOption, ExtraWeightOption, fingerprint, training_rows
from halluspan.training.encoder_folder import KIND, EncoderFolder
from halluspan.training.splits import Scheme, Splits
from halluspan.training.workspace import DataOption, RunsOption, Workspace

Count = Annotated[int | None, typer.Option(min=1)]
Amount = Annotated[float | None, typer.Option(min=0)]


def main(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: RUNS/encoder.")] = None,
    preset: Annotated[
        Preset | None, typer.Option(help="The paper's settings, on its 80/10/10 split.")
    ] = None,
    backbone: Annotated[str | None, typer.Option(help="A BERT-family model: hub name or folder.")] = None,
    revision: Annotated[str | None, typer.Option(help="The backbone's commit on the hub.")] = None,
    depth: Annotated[Depth | None, typer.Option(help="What trains. Default: frozen; lora on CUDA.")] = None,
    top_layers: Count = None,
    lora_rank: Count = None,
    hidden: Annotated[int | None, typer.Option(min=0, help="The head's width; 0 is a linear head.")] = None,
    dropout: Annotated[float | None, typer.Option(min=0, max=0.95, help="On the head's input.")] = None,
    labels: LabelKind | None = None,
    evidence: Annotated[bool | None, typer.Option(help="Also check each sentence against evidence.")] = None,
    learning_rate: Amount = None,
    weight_decay: Amount = None,
    epochs: Count = None,
    patience: Annotated[int | None, typer.Option(min=1, help="Epochs without a better dev loss.")] = None,
    batch_size: Count = None,
    accumulation: Count = None,
    warmup_steps: Annotated[int | None, typer.Option(min=0)] = None,
    precision: Precision = Precision.auto,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    judge: Annotated[Role, typer.Option(help="Which judge's encoder to train.")] = Role.annotator,
    recipe: Annotated[
        Path | None, typer.Option(help="For --judge support. Default: the shipped one.")
    ] = None,
    extra: ExtraOption = None,
    extra_weight: ExtraWeightOption = 0.3,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Train the annotator judge's classifier, one per fold, or tune the support judge's."""
    given = {name: value for name, value in locals().items() if name in Settings.__dataclass_fields__}
    require_extra("train", "torch", "transformers", "accelerate", "peft")
    if judge is Role.support:
        _tune_support(Workspace.open(data, runs), recipe, precision, output, preset, given)
        return
    from encoder.examples import attach_readings, make_examples
    from encoder.folds import Run
    from encoder.loop import start_accelerator

    accelerator = start_accelerator(precision)
    settings = choose_settings(preset, accelerator.device.type == "cuda", **given)
    workspace = Workspace.open(data, runs)
    spec = _spec(settings, output or workspace.runs / (f"encoder-{preset}" if preset else "encoder"))
    check_replaceable(spec.folder, KIND)
    val = workspace.records("val")
    with accelerator.main_process_first():
        splits = Splits.make(val, Scheme.paper) if preset else workspace.splits(val)
    rows = training_rows(workspace, val, extra or [], extra_weight, synthetic=settings.evidence)
    stamp = fingerprint(
        rows, annotator_pipeline().pass_versions, settings, splits, accelerator.mixed_precision
    )
    if (spec.folder / MANIFEST).exists() and EncoderFolder.load(spec.folder).manifest["fingerprint"] == stamp:
        note(f"{spec.folder} is up to date.")
        return
    examples = make_examples(rows, spec.files.pass_maker(annotator_pipeline().pass_maker), settings)
    if not spec.tuned:
        with accelerator.main_process_first():
            attach_readings(examples, CachingRuntime(workspace.activations).open_backbone(spec))
    training = Run(
        accelerator, settings, spec, rows, examples, splits, workspace.runs / f"unfinished-{stamp}"
    )
    for fold in splits.folds:
        training.train_fold(fold)
    if accelerator.is_main_process:
        figures = training.finish(stamp)
        print_table(list(figures), [list(figures.values())], "The encoder alone, on held-out questions")
        note(f"Wrote {spec.folder}")
    accelerator.end_training()


def _tune_support(
    workspace: Workspace,
    recipe: Path | None,
    precision: Precision,
    output: Path | None,
    preset: Preset | None,
    given: dict[str, Any],
) -> None:
    from encoder.support.recipe import SHIPPED_RECIPE, Recipe
    from encoder.support.run import tune

    for name, value in (given | {"preset": preset}).items():
        if value is not None and name not in ("backbone", "revision"):
            raise HalluspanError(
                f"--{name.replace('_', '-')} is the annotator's; --judge support reads --recipe"
            )
    files = _files(choose_settings(None, False, **given))
    tune(
        workspace, files, Recipe.load(recipe or SHIPPED_RECIPE), precision, output or workspace.runs / FOLDER
    )


def _files(settings: Settings) -> BackboneFiles:
    local = Path(settings.backbone)
    return BackboneFiles(str(local.resolve()) if local.is_dir() else settings.backbone, settings.revision)


def _spec(settings: Settings, folder: Path) -> EncoderSpec:
    files = _files(settings)
    layers = settings.layers(files.config.get("num_hidden_layers") or files.config["n_layers"])
    tuned = settings.depth is not Depth.frozen
    return EncoderSpec(
        folder, files.name, files.pinned_revision(), layers, tuned, settings.evidence, files.signature
    )


if __name__ == "__main__":
    run(main)

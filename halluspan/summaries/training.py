"""From labelled files to a model folder."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from halluspan.console import note
from halluspan.errors import HalluspanError, require_extra
from halluspan.storage import atomic_folder, check_replaceable, write_manifest
from halluspan.summaries.examples import LABELS, Example, read_labelled
from halluspan.summaries.folder import KIND, VERSION, Model, digest
from halluspan.summaries.recipes import ARCHITECTURES, GROUNDED, RECIPES
from halluspan.summaries.scores import History, print_scores, score_by_language

_HELD_OUT_SHARE = 0.15
_TOKEN_CAPS = range(8, 16_385)
_WORK_KIND, _WORK_VERSION = "summary-work", 1


@dataclass(frozen=True)
class Options:
    arch: str
    detector: str | None
    cache: Path | None
    epochs: int | None
    max_tokens: int | None
    seed: int

    def check(self) -> None:
        if self.arch not in ARCHITECTURES:
            raise HalluspanError(f"unknown arch {self.arch!r}; choose from {', '.join(ARCHITECTURES)}")
        for name in ("epochs", "max_tokens") if self.arch == GROUNDED else ("detector", "cache"):
            if getattr(self, name) is not None:
                raise HalluspanError(f"--{name.replace('_', '-')} does not apply to --arch {self.arch}")
        if self.epochs is not None and self.epochs < 1:
            raise HalluspanError("--epochs must be at least 1")
        if self.max_tokens is not None and self.max_tokens not in _TOKEN_CAPS:
            raise HalluspanError(f"--max-tokens must be from {_TOKEN_CAPS[0]} to {_TOKEN_CAPS[-1]:,}")
        if self.seed not in range(2**32):
            raise HalluspanError(f"--seed must be from 0 to {2**32 - 1}")


def hold_out(examples: list[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Split off a share of each class's articles; an article's summaries stay together."""
    held: set[str] = set()
    for label in LABELS:
        articles = {example.article for example in examples if example.label == label}
        wanted = max(round(_HELD_OUT_SHARE * len(articles)), 1) - len(articles & held)
        held.update(sorted(articles - held, key=lambda article: digest([seed, article]))[: max(wanted, 0)])
    return [each for each in examples if each.article not in held], [e for e in examples if e.article in held]


def _read_splits(
    train_file: Path | str, dev_file: Path | str | None, lang: str | None, seed: int
) -> tuple[list[Example], list[Example]]:
    train = read_labelled(train_file, lang)
    if dev_file is None:
        train, dev = hold_out(train, seed)
        note(f"No --dev file: holding out {len(dev)} rows to stop on.")
    else:
        dev = read_labelled(dev_file, lang)
        articles = {example.article for example in train}
        if shared := sum(example.article in articles for example in dev):
            note(
                f"warning: {shared} dev rows have an article that is also trained on; dev scores will flatter"
            )
    if missing := [label for label in LABELS if all(example.label != label for example in train)]:
        raise HalluspanError(
            f"{train_file}: no row of {' or '.join(missing)} to train on; every class needs one"
        )
    return train, dev


def _fit(train: list[Example], dev: list[Example], options: Options, work: Path) -> tuple[Model, History]:
    if options.arch == GROUNDED:
        from halluspan.summaries.grounded_fit import fit_grounded

        return fit_grounded(train, dev, options.detector or "full", options.cache or work)
    from halluspan.summaries.loop import fit_network

    recipe = RECIPES[options.arch]
    recipe = replace(
        recipe, epochs=options.epochs or recipe.epochs, max_tokens=options.max_tokens or recipe.max_tokens
    )
    return fit_network(recipe, train, dev, options.seed, work / "checkpoint.safetensors")


def train_model(
    train_file: Path | str, dev_file: Path | str | None, output: Path, lang: str | None, options: Options
) -> None:
    options.check()
    if options.arch != GROUNDED:
        require_extra("torch", "torch")
    work = Path(f"{output.resolve()}.unfinished")
    check_replaceable(output, KIND)
    check_replaceable(work, _WORK_KIND)
    train, dev = _read_splits(train_file, dev_file, lang, options.seed)
    write_manifest(work, _WORK_KIND, _WORK_VERSION, {})
    try:
        model, history = _fit(train, dev, options, work)
    except HalluspanError:
        if len(list(work.iterdir())) == 1:  # Only the manifest: there is nothing to resume.
            shutil.rmtree(work)
        raise
    scores = score_by_language(dev, model.predict(dev))
    training = {"file": Path(train_file).name, "rows": len(train), "seed": options.seed, "history": history}
    with atomic_folder(output, KIND) as scratch:
        content = {"arch": options.arch, "labels": LABELS, **model.save(scratch)}
        write_manifest(scratch, KIND, VERSION, content | {"training": training, "dev": scores})
    shutil.rmtree(work)
    print_scores(scores, f"{options.arch} on dev")

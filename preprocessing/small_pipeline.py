"""python -m preprocessing.small_pipeline: train a small Stanza pipeline on a treebank, with no download."""

import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from halluspan.console import note, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.storage import atomic_folder, write_manifest, write_text

_DEV_EVERY = 10
_SENTENCES_PER_PARAGRAPH = 4


def _write_data(treebank: Path, folder: Path) -> bool:
    """Write what the trainers read, and tell whether the treebank has contractions."""
    import conllu
    from stanza.utils.datasets import prepare_tokenizer_data
    from stanza.utils.datasets.contract_mwt import contract_mwt

    try:
        sentences = conllu.parse(treebank.read_text(encoding="utf-8-sig"))
    except (conllu.exceptions.ParseException, UnicodeError) as error:
        raise HalluspanError(f"{treebank}: not CoNLL-U: {error}") from error
    if len(sentences) < _DEV_EVERY or not all("text" in sentence.metadata for sentence in sentences):
        raise HalluspanError(
            f"{treebank}: needs at least {_DEV_EVERY} sentences, each with a '# text =' line"
        )
    train = [sentence for number, sentence in enumerate(sentences) if number % _DEV_EVERY]
    for name, part in (("train", train), ("dev", sentences[::_DEV_EVERY])):
        stem = folder / name
        write_text(stem.with_suffix(".conllu"), "".join(sentence.serialize() for sentence in part))
        text = "".join(
            sentence.metadata["text"] + (" " if number % _SENTENCES_PER_PARAGRAPH else "\n\n")
            for number, sentence in enumerate(part, 1)
        )
        write_text(stem.with_suffix(".txt"), text.rstrip() + "\n\n")
        arguments = [f"{stem}.txt", f"{stem}.conllu", "-o", f"{stem}.labels", "-m", f"{stem}.json"]
        try:
            prepare_tokenizer_data.main(arguments)
        except AssertionError as error:
            raise HalluspanError(f"{treebank}: a '# text =' line differs from its words: {error}") from error
    contract_mwt(folder / "dev.conllu", folder / "dev.contracted")
    return any(isinstance(word["id"], tuple) and "-" in word["id"] for sentence in train for word in sentence)


def _trainers(data: Path, steps: int, width: int) -> dict[str, tuple[str, dict[str, object]]]:
    """For each processor, its module in stanza.models and that module's flags; True marks a switch."""
    files = {
        "train_file": data / "train.conllu",
        "eval_file": data / "dev.conllu",
        "output_file": data / "out",
    }
    network = {
        **files,
        **dict.fromkeys(("no_pretrain", "no_char", "no_second_optim"), True),
        **dict.fromkeys(("hidden_dim", "deep_biaff_hidden_dim", "word_emb_dim"), width),
        **{"tag_emb_dim": 16, "num_layers": 1, "word_cutoff": 2, "optim": "adam", "lr": 0.01},
        **{"augment_nopunct": 0, "max_steps": steps, "eval_interval": steps},
    }
    tokenizer = {
        **{"txt_file": data / "train.txt", "label_file": data / "train.labels", "conll_file": data / "out"},
        **{"dev_txt_file": data / "dev.txt", "dev_label_file": data / "dev.labels"},
        **{"dev_conll_gold": data / "dev.conllu", "mwt_json_file": data / "train.json"},
        **{"emb_dim": 16, "hidden_dim": width // 2, "lr0": 0.02, "batch_size": 16},
        **dict.fromkeys(("steps", "eval_steps"), max(steps, 100)),
    }
    expander = {**files, "eval_file": data / "dev.contracted", "gold_file": data / "dev.conllu"}
    return {
        "tokenize": ("tokenizer", tokenizer),
        "mwt": ("mwt_expander", {**expander, "dict_only": True}),
        "lemma": ("lemmatizer", {**files, "dict_only": True}),
        "pos": ("tagger", {**network, "composite_deep_biaff_hidden_dim": 8, "batch_size": 16}),
        "depparse": (
            "parser",
            {**network, "deep_biaff_output_dim": 16, "batch_size": 400, "no_checkpoint": True},
        ),
    }


def main(
    treebank: Annotated[Path, typer.Argument(help="A CoNLL-U file. Every tenth sentence is held out.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to give to --stanza-dir.")],
    lang: Annotated[str, typer.Option(help="The treebank's language code.")] = "en",
    steps: Annotated[int, typer.Option(min=1, help="Training steps of each network.")] = 600,
    width: Annotated[int, typer.Option(min=8, help="Size of the hidden layers.")] = 64,
) -> None:
    """Train tokens, contractions, lemmas, tags and dependencies. Far weaker than Stanza's own models."""
    require_extra("stanza", "stanza", "conllu")
    with (
        atomic_folder(output / lang, "stanza-pipeline") as models,
        TemporaryDirectory() as scratch,
        redirect_stdout(sys.stderr),
    ):
        has_contractions = _write_data(treebank, Path(scratch))
        for processor, (module, flags) in _trainers(Path(scratch), steps, width).items():
            if processor == "mwt" and not has_contractions:
                continue
            flags |= {"shorthand": f"{lang}_small", "device": "cpu"}
            flags |= {} if module == "lemmatizer" else {"lang": lang}
            flags |= {"save_dir": models / processor, "save_name": "default.pt"}
            arguments = [
                f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items()
            ]
            import_module(f"stanza.models.{module}").main(arguments)
        write_manifest(
            models, "stanza-pipeline", 1, {"treebank": treebank.name, "steps": steps, "width": width}
        )
    note(f"Use it with --stanza-dir {output}.")


if __name__ == "__main__":
    run(main)

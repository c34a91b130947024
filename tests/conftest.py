import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "data/sample"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")

# Graphs of tiny models would litter the user's cache.
os.environ.setdefault("HALLUSPAN_CACHE", str(ROOT / ".pytest_cache/halluspan"))

PACKAGES = ("halluspan", "preprocessing", "autolabel", "encoder", "tabular", "eval")
# This variable takes no patterns, so it lists the modules.
os.environ["PYTHONWARNINGS"] = ",".join(
    f"error::{category}:{'.'.join(file.relative_to(ROOT).with_suffix('').parts).removesuffix('.__init__')}"
    for package in PACKAGES
    for file in (ROOT / package).rglob("*.py")
    for category in ("DeprecationWarning", "FutureWarning")
)
# A module that is run as a command is named __main__, whose warnings are printed.
OUR_DEPRECATION = re.compile(
    rf"{re.escape(str(ROOT))}/({'|'.join(PACKAGES)})/\S+: \w*(Deprecation|Future)Warning"
)


@pytest.fixture(scope="session")
def python():
    """Run the interpreter from the checkout, as the stage commands are run."""

    def run(*arguments, code=0, cwd=ROOT, **options):
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, **options)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        assert not OUR_DEPRECATION.search(done.stderr), done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sample_rows():
    from halluspan.training.corpus import labelled_rows
    from halluspan.training.workspace import Workspace

    return labelled_rows(Workspace.open(SAMPLE).records("val"), "val")


def save_tokenizer(folder):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    rows = map(json.loads, (SAMPLE / "mushroom/val/sample.jsonl").read_text(encoding="utf-8").splitlines())
    text = " ".join(row["model_output_text"] for row in rows)
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    letters = sorted(set(text) - {" "})
    pieces = dict.fromkeys(
        [*special, *letters, *(f"##{each}" for each in letters), *sorted(set(text.split()))]
    )
    tokenizer = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(special)
    tokenizer.save(str(folder / "tokenizer.json"))
    return len(pieces)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=save_tokenizer(folder),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=96,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_deberta(tmp_path_factory):
    """An NLI model of the shipped backbone's architecture, with few position buckets so that all are used."""
    import torch
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    folder = tmp_path_factory.mktemp("deberta")
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=save_tokenizer(folder),
        hidden_size=128,
        pooler_hidden_size=128,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=256,
        max_position_embeddings=128,
        initializer_range=0.1,
        relative_attention=True,
        position_buckets=16,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        id2label={0: "contradiction", 1: "entailment", 2: "neutral"},
    )
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return folder

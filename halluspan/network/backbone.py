"""A pretrained BERT-family network: where its files are, and what it makes of one pass."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import tokenizers
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from halluspan.components import find
from halluspan.errors import HalluspanError
from halluspan.features.tracks import VERDICTS
from halluspan.network.cache import kept_folder
from halluspan.network.vocabulary import MappedTokenizer, has_vocabulary, write_vocabulary
from halluspan.passes.sentences import Pass

_VOCABULARY = "prepared-vocabulary"
_LARGE_TOKENIZER_BYTES = 4_000_000


@dataclass(frozen=True)
class BackboneFiles:
    """`name` is a model on the Hugging Face hub, or a folder."""

    name: str
    revision: str | None = None

    def file(self, filename: str) -> Path:
        if Path(self.name).is_dir():
            if not (Path(self.name) / filename).is_file():
                raise self.unavailable(f"it has no {filename}")
            return Path(self.name) / filename
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.name, filename, revision=self.revision))
        except Exception as error:  # The hub passes on its transport's errors: httpx's, httpx2's or Xet's.
            raise self.unavailable(str(error).strip().partition("\n")[0] or type(error).__name__) from error

    def pinned_revision(self) -> str | None:
        """The commit that the hub served, which is the name of the folder it is cached in."""
        return None if Path(self.name).is_dir() else self.file("config.json").parent.name

    @property
    def identity(self) -> str:
        """Changes when the weights do."""
        if not (local := Path(self.name)).is_dir():
            return f"{self.name} {self.revision or self.pinned_revision()}"
        return f"{local.resolve()} {max(file.stat().st_mtime_ns for file in local.iterdir())}"

    def unavailable(self, cause: str) -> HalluspanError:
        return HalluspanError(
            f"cannot get the backbone {self.name}: {cause}\n"
            "Give a folder that holds it with --backbone, or use --model fast, which needs no download."
        )

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return json.loads(self.file("config.json").read_text(encoding="utf-8"))
        except ValueError as error:
            raise self.unavailable(f"its config.json is not valid JSON: {error}") from error

    @property
    def verdict_columns(self) -> list[int] | None:
        """Where an NLI model's classifier puts each of VERDICTS; None for any other model."""
        columns = {label.lower(): int(column) for column, label in self.config.get("id2label", {}).items()}
        return [columns[verdict] for verdict in VERDICTS] if columns.keys() == set(VERDICTS) else None

    @property
    def signature(self) -> str:
        """Enough to tell a folder that holds some other model."""
        sizes = (
            self.config.get(name) for name in ("model_type", "vocab_size", "hidden_size", "num_hidden_layers")
        )
        return " ".join(map(str, sizes)) + (" nli" if self.verdict_columns else "")

    def tokenizer(self) -> Tokenizer:
        path = self.file("tokenizer.json")
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # tokenizers raises no narrower class.
            raise self.unavailable(f"its tokenizer.json cannot be read: {error}") from error
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A literal "[SEP]" in a user's text stays text.
        tokenizer.encode_special_tokens = True
        return tokenizer

    def pass_maker(self, name: str) -> Any:
        # RoBERTa keeps two of its positions for padding.
        longest = min(self.config.get("max_position_embeddings", 512) - 2, 510)
        return find("pass_maker", name)(self._mapped_tokenizer() or self.tokenizer(), longest)

    def _mapped_tokenizer(self) -> MappedTokenizer | None:
        if self.file("tokenizer.json").stat().st_size < _LARGE_TOKENIZER_BYTES:
            return None
        key = f"vocabulary {self.identity} {tokenizers.__version__}".encode()
        try:
            folder = kept_folder(_VOCABULARY, key, lambda at: write_vocabulary(self.tokenizer(), at))
        except OSError:
            return None
        return MappedTokenizer(folder) if has_vocabulary(folder) else None

    def weights(self) -> "StoredWeights":
        try:
            return StoredWeights(safe_open(self.file("model.safetensors"), "numpy"))
        except SafetensorError as error:
            raise self.unavailable(f"its model.safetensors is damaged: {error}") from error


class StoredWeights:
    """A DeBERTa's weights by their names in the bare network, and its classifier's."""

    def __init__(self, file: Any) -> None:
        self._file, self._names = file, {name.removeprefix("deberta."): name for name in file.keys()}  # noqa: SIM118

    def __call__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._names[name]).astype(np.float32)

    def embeddings(self, ids: Iterable[int]) -> np.ndarray:
        """Only these rows are read, from the mapped file: the table is two thirds of all weights."""
        table = self._file.get_slice(self._names["embeddings.word_embeddings.weight"])
        different, places = np.unique(list(ids), return_inverse=True)
        return np.concatenate([table[row : row + 1] for row in different.tolist()]).astype(np.float32)[places]


@dataclass(frozen=True)
class Reading:
    """What is kept of one pass.

    Per answer token: `states`, the chosen layers side by side, and `match`, its greatest cosine with a
    context token. Per pass: `similarity`, the cosine of context and answer, and the NLI `verdict` logits.
    """

    states: np.ndarray
    match: np.ndarray
    similarity: float
    verdict: np.ndarray

    @classmethod
    def of(cls, read: Pass, layers: Sequence[np.ndarray], verdict: np.ndarray | None) -> "Reading":
        # Half precision here too, so that a cached reading equals a fresh one.
        states = np.concatenate([layer[read.answer_tokens] for layer in layers], axis=1).astype(np.float16)
        check_finite(states)
        verdict = np.full(len(VERDICTS), np.nan, np.float32) if verdict is None else check_finite(verdict)
        context, answer = layers[0][1 : read.first - 1], layers[0][read.answer_tokens]
        if not len(context):
            return cls(states, np.full(len(answer), np.nan, np.float32), np.nan, verdict)
        match = np.einsum("ah,ch->ac", _unit(answer), _unit(context)).max(1)
        return cls(states, match, float(_unit(answer.mean(0)) @ _unit(context.mean(0))), verdict)


def check_finite(values: np.ndarray) -> np.ndarray:
    """A NaN compares as under every threshold, and so would read as clean."""
    if not np.isfinite(values).all():
        raise HalluspanError("the encoder gave a NaN or an infinity; try --device cpu, or download it again")
    return values


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


class Backbone(Protocol):
    def read(self, passes: Sequence[Pass]) -> list[Reading]: ...

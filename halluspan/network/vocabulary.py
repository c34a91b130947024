"""A Unigram tokenizer whose vocabulary stays on disk.

The tree of 250,000 pieces takes 250 MB in every process, and a third of a start. A text can only be cut into
pieces that occur in it, so a tokenizer of just those gives the same tokens.
"""

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_PIECES, _IDS, _SCORES, _REST = "pieces.npy", "ids.npy", "scores.npy", "rest.json"
_LONGEST_WORD = 256


class Tokens(NamedTuple):
    """What the pass makers read of a tokenizer's encoding."""

    ids: list[int]
    offsets: list[tuple[int, int]]
    type_ids: list[int]
    sequence_ids: list[int | None]
    special_tokens_mask: list[int]


def write_vocabulary(tokenizer: Tokenizer, folder: Path) -> None:
    """Writes nothing for a tokenizer that needs more than the pieces in a text."""
    rest = json.loads(tokenizer.to_str())
    model, added = rest["model"], rest["added_tokens"]
    if (
        model["type"] != "Unigram"
        or model["unk_id"] is None
        or model["byte_fallback"]
        or not (rest["normalizer"] and rest["pre_tokenizer"] and rest["post_processor"])
        or not all(token["special"] for token in added)
    ):
        return
    pieces, scores = map(np.array, zip(*model["vocab"], strict=True))
    order = np.argsort(pieces, kind="stable")
    for name, values in ((_PIECES, pieces), (_IDS, np.arange(len(pieces))), (_SCORES, scores)):
        np.save(folder / name, values[order])
    rest |= {"added_tokens": [], "model": model | {"vocab": [], "unk_id": None}}
    # The unknown piece, and the rarest, from whose score an unknown character's is reckoned.
    always = order.argsort()[[model["unk_id"], scores.argmin()]].tolist()
    described = {"tokenizer": json.dumps(rest), "always": always}
    (folder / _REST).write_text(json.dumps(described), encoding="utf-8")


def has_vocabulary(folder: Path) -> bool:
    return (folder / _REST).exists()


class MappedTokenizer:
    def __init__(self, folder: Path) -> None:
        described = json.loads((folder / _REST).read_text(encoding="utf-8"))
        self._rest = Tokenizer.from_str(described["tokenizer"])
        self._always: list[int] = described["always"]
        self._pieces, self._ids, self._scores = (
            np.asarray(np.load(folder / name, mmap_mode="r")) for name in (_PIECES, _IDS, _SCORES)
        )
        self._longest = self._pieces.itemsize // np.dtype("U1").itemsize
        self._rows_in = lru_cache(maxsize=10_000)(self._look_up)

    def _look_up(self, word: str) -> list[int]:
        """The rows of the pieces that occur in `word`."""
        ends = range(1, min(len(word), self._longest) + 1)
        parts = {word[start : start + end] for start in range(len(word)) for end in ends}
        wanted = np.array(list(parts), self._pieces.dtype)
        rows = self._pieces.searchsorted(wanted, "right") - 1
        return rows[self._pieces[rows] == wanted].tolist()

    def encode(self, text: str, pair: str | None = None, add_special_tokens: bool = True) -> Tokens:
        rest, found = self._rest, set(self._always)
        for each in (text, pair or ""):
            for word, _ in rest.pre_tokenizer.pre_tokenize_str(rest.normalizer.normalize_str(each)):
                for start in range(0, len(word), _LONGEST_WORD - self._longest):
                    found.update(self._rows_in(word[start : start + _LONGEST_WORD]))
        rows = np.array([self._always[0], *(found - {self._always[0]})])
        pieces = zip(self._pieces[rows].tolist(), self._scores[rows].tolist(), strict=True)
        narrow = Tokenizer(Unigram(list(pieces), 0, False))
        narrow.normalizer, narrow.pre_tokenizer = rest.normalizer, rest.pre_tokenizer
        narrow.post_processor = rest.post_processor
        tokens = narrow.encode(text, pair, add_special_tokens=add_special_tokens)
        ids, special = self._ids[rows].tolist(), tokens.special_tokens_mask
        own = [at if is_special else ids[at] for at, is_special in zip(tokens.ids, special, strict=True)]
        return Tokens(own, tokens.offsets, tokens.type_ids, tokens.sequence_ids, special)

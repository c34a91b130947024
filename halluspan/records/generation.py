"""The generator's tokens and scores, and where in the answer they fall."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field
from rapidfuzz.distance import Levenshtein

from halluspan.errors import HalluspanError

_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_MARKER = re.compile(rb"<\|[^<>|]+\|>|</?s>|<(?:bos|eos|pad|unk|end_of_turn)>")
# Servers write -9999, -3.4e38 or infinity for "very unlikely"; ranks survive the clip, sums stay finite.
_LOWEST_LOGPROB = -30.0
_LARGEST_LOGIT = 1e4


def _byte_level_alphabet() -> dict[str, int]:
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    return {chr(byte): byte for byte in visible} | {chr(256 + n): byte for n, byte in enumerate(hidden)}


_BYTE_OF = _byte_level_alphabet()


class Logprob(BaseModel):
    token: str = ""
    raw: list[Annotated[int, Field(ge=0, le=255)]] | None = Field(None, alias="bytes")
    logprob: float | None


@dataclass(frozen=True)
class Alignment:
    """For each character of the answer, the first and last token that hold a byte of it; -1 for none."""

    first: np.ndarray
    last: np.ndarray


@dataclass(frozen=True)
class Generation:
    """`spellings` holds each way the tokens may decode to bytes; the one that fits the answer is used."""

    spellings: tuple[tuple[bytes, ...], ...]
    scores: tuple[float, ...]

    @classmethod
    def from_logprobs(cls, entries: Sequence[Logprob]) -> Self:
        pieces = tuple(bytes(entry.raw) if entry.raw else entry.token.encode() for entry in entries)
        return cls((pieces,), _bounded([entry.logprob for entry in entries], _LOWEST_LOGPROB, 0.0))

    @classmethod
    def from_tokens(cls, tokens: Sequence[str], logits: Sequence[float | None]) -> Self:
        if len(logits) - len(tokens) not in (0, 1):
            raise HalluspanError(
                f"model_output_tokens has {len(tokens)} items but model_output_logits has {len(logits)}"
            )
        spellings = [tuple(map(_sentencepiece_bytes, tokens))]
        if not any("▁" in token for token in tokens):
            spellings.append(tuple(map(_byte_level_bytes, tokens)))
        # A spare logit is the first one: only without it does a token get like scores wherever it occurs.
        own_logits = logits[len(logits) - len(tokens) :]
        return cls(tuple(spellings), _bounded(own_logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))

    def align(self, answer: str) -> Alignment:
        target = answer.encode()
        candidates = [[_unless_absent_marker(piece, target) for piece in pieces] for pieces in self.spellings]
        pieces = min(candidates, key=lambda each: Levenshtein.distance(b"".join(each), target, score_hint=32))
        token_of_source = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
        token_of_byte = np.full(len(target) + 1, -1)
        for block in Levenshtein.opcodes(b"".join(pieces), target, score_hint=32):
            if block.tag in ("equal", "replace"):
                token_of_byte[block.dest_start : block.dest_end] = token_of_source[
                    block.src_start : block.src_end
                ]
        starts = np.flatnonzero(np.frombuffer(target, np.uint8) & 0xC0 != 0x80)
        last = np.maximum.reduceat(token_of_byte, starts)
        first = np.minimum.reduceat(np.where(token_of_byte < 0, len(pieces), token_of_byte), starts)
        return Alignment(np.minimum(first, last), last)


def _bounded(scores: Sequence[float | None], lowest: float, highest: float) -> tuple[float, ...]:
    return tuple(np.clip(np.array(scores, dtype=float), lowest, highest).tolist())


@lru_cache(maxsize=20_000)
def _sentencepiece_bytes(token: str) -> bytes:
    byte = _BYTE_TOKEN.fullmatch(token)
    return bytes.fromhex(byte[1]) if byte else token.replace("▁", " ").encode()


@lru_cache(maxsize=20_000)
def _byte_level_bytes(token: str) -> bytes:
    return bytes(map(_BYTE_OF.__getitem__, token)) if _BYTE_OF.keys() >= set(token) else token.encode()


def _unless_absent_marker(piece: bytes, answer: bytes) -> bytes:
    return b"" if _MARKER.fullmatch(piece) and piece not in answer else piece

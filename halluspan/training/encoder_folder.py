"""What `encoder.train` hands to the later stages: the encoder, and its out-of-fold output for every row."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from halluspan.features.tracks import Track, Tracks
from halluspan.network.spec import EncoderSpec
from halluspan.storage import read_manifest
from halluspan.training.corpus import LabelledRow

KIND, VERSION = "encoder", 1
TOKENS_FILE = "tokens.jsonl"


def token_row(row: LabelledRow, fold: int, tracks: Tracks) -> dict[str, Any]:
    return {
        "id": row.record.id,
        "key": row.key,
        "fold": fold,
        "tracks": {
            name: {"ranges": track.ranges.tolist(), "values": track.values.astype(float).round(4).tolist()}
            for name, track in tracks.items()
            if not np.isnan(track.values).all()
        },
    }


def _tracks(stored: Mapping[str, Any]) -> Tracks:
    return {
        name: Track(np.array(track["ranges"]), np.array(track["values"])) for name, track in stored.items()
    }


@dataclass(frozen=True)
class EncoderFolder:
    spec: EncoderSpec
    manifest: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND, VERSION)
        return cls(EncoderSpec(folder, **manifest["encoder"]), manifest)

    def out_of_fold(self) -> dict[str, Tracks]:
        """By `LabelledRow.key`."""
        with (self.spec.folder / TOKENS_FILE).open(encoding="utf-8") as file:
            return {row["key"]: _tracks(row["tracks"]) for row in map(json.loads, file)}

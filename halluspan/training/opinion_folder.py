"""What `encoder.second_opinion` hands on: its adapter, and its out-of-fold opinion of every word of val."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file

from halluspan.network.tuned import ADAPTER_FILE, Adapter
from halluspan.storage import read_manifest

KIND, VERSION = "second-opinion", 1
FOLDER, WORDS_FILE = "second-opinion", "words.safetensors"


@dataclass(frozen=True)
class OpinionFolder:
    adapter: Adapter
    manifest: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND, VERSION)
        return cls(Adapter(folder / ADAPTER_FILE, **manifest["adapter"]), manifest)

    def out_of_fold(self) -> dict[str, np.ndarray]:
        """By `LabelledRow.key`. A row without evidence has none."""
        return load_file(self.adapter.path.with_name(WORDS_FILE))

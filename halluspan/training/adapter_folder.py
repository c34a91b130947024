"""What `encoder.train --judge support` hands to the trees: the adapter, and how it was trained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from halluspan.network.tuned import ADAPTER_FILE, Adapter
from halluspan.storage import read_manifest

KIND, VERSION = "adapter", 1
FOLDER = "adapter"


@dataclass(frozen=True)
class AdapterFolder:
    adapter: Adapter
    manifest: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND, VERSION)
        return cls(Adapter(folder / ADAPTER_FILE, **manifest["adapter"]), manifest)

"""The encoder's work on labelled answers, kept so that `evaluate`, `adapt` and a rerun pay for it once."""

import sqlite3
from pathlib import Path

from halluspan.console import note
from halluspan.network.backbone import Backbone
from halluspan.network.cache import cache_folder
from halluspan.network.runtime import Runtime
from halluspan.network.spec import EncoderSpec
from halluspan.network.tuned import Adapter, Classifier
from halluspan.training.activations import CachingRuntime


class RememberingRuntime(CachingRuntime):
    def __init__(self, device: str, backbone: Path | None) -> None:
        super().__init__(cache_folder().with_name("labelled-answers.sqlite"))
        Runtime.__init__(self, device, backbone)

    def open_backbone(self, spec: EncoderSpec) -> Backbone:
        """Not kept: a backbone's states are far larger than a classifier's logits."""
        return Runtime.open_backbone(self, spec)

    def classifier(self, adapter: Adapter) -> Classifier:
        try:
            return super().classifier(self._located(adapter))
        except (OSError, sqlite3.Error) as error:
            note(f"Cannot keep the encoder's work in {self._path} ({error}); set HALLUSPAN_CACHE.")
            return Runtime.classifier(self, adapter)

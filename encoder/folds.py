"""One classifier per fold, and from each the probabilities of the rows that it never saw."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from safetensors.numpy import load_file, save_file
from safetensors.torch import save_file as save_tensors

from encoder.classifier import TokenClassifier
from encoder.examples import Example, attach_readings
from encoder.loop import Trainer
from encoder.settings import Settings
from halluspan.features.tracks import Track, Tracks
from halluspan.model.decoding import Decoding
from halluspan.network.encoder import joined_tracks, pass_tracks
from halluspan.network.head import Head
from halluspan.network.spec import HEAD_FILE, TUNED_FILE, EncoderSpec
from halluspan.network.torch_backbone import TorchBackbone
from halluspan.storage import atomic_folder, read_manifest, write_jsonl, write_manifest
from halluspan.text.spans import pool_mean
from halluspan.training.corpus import LabelledRow, rows_by_part
from halluspan.training.encoder_folder import KIND, TOKENS_FILE, VERSION, EncoderFolder, token_row
from halluspan.training.splits import Splits
from halluspan.training.word_metrics import word_metrics

_FOLD_KIND = "encoder-fold"


def measure_tracks(rows: Sequence[LabelledRow], tracks: Sequence[Tracks]) -> dict[str, float]:
    """The figures of the encoder alone, on the val rows among `rows`."""
    scored = [(row, each) for row, each in zip(rows, tracks, strict=True) if row.source == "val"]
    probs = [head_probabilities(row, each) for row, each in scored]
    return word_metrics([row for row, _ in scored], probs, Decoding())


def head_probabilities(row: LabelledRow, tracks: Tracks) -> np.ndarray:
    track = tracks.get("check") or tracks.get("answer") or Track(np.zeros((0, 2), int), np.zeros(0))
    return np.nan_to_num(pool_mean(track.per_character(len(row.record.answer)), row.doc.words))


@dataclass(frozen=True)
class Run:
    """`work` keeps checkpoints and finished folds until the run ends."""

    accelerator: Accelerator
    settings: Settings
    spec: EncoderSpec
    rows: Sequence[LabelledRow]
    examples: Sequence[Example]
    splits: Splits
    work: Path

    def train_fold(self, fold: int) -> None:
        folder, checkpoint = self.work / f"fold-{fold}", self.work / f"checkpoint-{fold}.safetensors"
        if folder.exists():
            return
        parts = {part: set(numbers) for part, numbers in rows_by_part(self.rows, self.splits, fold).items()}
        train, dev, held_out = ([e for e in self.examples if e.row in parts[part]] for part in parts)
        classifier = TokenClassifier(self.spec.files, self.settings, train)
        dev = [example for example in dev if example.output in classifier.heads]
        trainer = Trainer(self.accelerator, classifier, self.settings, self._measure)
        history = trainer.fit(train, dev, checkpoint, f"Fold {fold}")
        if self.accelerator.is_main_process:
            with atomic_folder(folder, _FOLD_KIND) as scratch:
                tracks = self._held_out_tracks(classifier, held_out, parts["held_out"])
                write_jsonl(
                    scratch / TOKENS_FILE, (token_row(self.rows[n], fold, t) for n, t in tracks.items())
                )
                save_file(classifier.head_weights(), scratch / HEAD_FILE)
                if self.spec.tuned and fold == 0:
                    save_tensors(classifier.tuned_weights(), scratch / TUNED_FILE)
                write_manifest(scratch, _FOLD_KIND, 1, {"epochs": history})
            checkpoint.unlink()
        self.accelerator.wait_for_everyone()

    def _measure(self, examples: Sequence[Example], probs: Sequence[np.ndarray]) -> dict[str, float]:
        pieces: dict[int, list[Tracks]] = defaultdict(list)
        for example, values in zip(examples, probs, strict=True):
            own = example.read.own
            pieces[example.row].append({example.output: Track(example.read.ranges[own], values[own])})
        return measure_tracks(
            [self.rows[number] for number in pieces], list(map(joined_tracks, pieces.values()))
        )

    def _held_out_tracks(
        self, classifier: TokenClassifier, examples: Sequence[Example], rows: set[int]
    ) -> dict[int, Tracks]:
        """Through the same code as detection, so that the trees train on what they will be given."""
        if classifier.network is not None:
            examples = [replace(example) for example in examples]
            attach_readings(examples, TorchBackbone(classifier.network, self.spec.files, self.spec.layers))
        head = Head(classifier.head_weights())
        pieces: dict[int, list[Tracks]] = {number: [] for number in sorted(rows)}
        for example in examples:
            if example.reading:
                pieces[example.row].append(pass_tracks(example.read, example.reading, head))
        return {number: joined_tracks(each) for number, each in pieces.items()}

    def finish(self, fingerprint: str) -> dict[str, float]:
        """Write the encoder: every fold's head on a frozen backbone, else the first fold's network."""
        folders = [self.work / f"fold-{fold}" for fold in self.splits.folds]
        with atomic_folder(self.spec.folder, KIND) as scratch:
            heads = [
                load_file(folder / HEAD_FILE) for folder in (folders[:1] if self.spec.tuned else folders)
            ]
            shared = set.intersection(*map(set, heads))
            save_file(
                {name: np.concatenate([head[name] for head in heads]) for name in shared}, scratch / HEAD_FILE
            )
            if self.spec.tuned:
                shutil.copy(folders[0] / TUNED_FILE, scratch)
            (scratch / TOKENS_FILE).write_bytes(b"".join((f / TOKENS_FILE).read_bytes() for f in folders))
            manifest = {
                "encoder": self.spec.entry(),
                "settings": asdict(self.settings),
                "precision": self.accelerator.mixed_precision.replace("no", "fp32"),
                "fingerprint": fingerprint,
                "splits": self.splits.digest,
                "epochs": [read_manifest(folder, _FOLD_KIND, 1)["epochs"] for folder in folders],
            }
            write_manifest(scratch, KIND, VERSION, manifest)
            tracks = EncoderFolder.load(scratch).out_of_fold()
            rows = [row for row in self.rows if row.key in tracks]
            figures = measure_tracks(rows, [tracks[row.key] for row in rows])
            write_manifest(scratch, KIND, VERSION, manifest | {"held_out": figures})
        shutil.rmtree(self.work)
        return figures

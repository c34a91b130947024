"""Backbone and head together: answers in, tracks of per-token values out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from halluspan.doc import Doc
from halluspan.features.tracks import VERDICTS, Track, Tracks
from halluspan.network.backbone import Backbone, Reading, check_finite
from halluspan.network.head import Head
from halluspan.network.spec import HEAD_FILE, EncoderSpec
from halluspan.passes.sentences import Pass

# Bounds memory: only this many passes' hidden states are held at once.
_PASSES_AT_ONCE = 64


class Encoder:
    def __init__(
        self, spec: EncoderSpec, backbone: Backbone, pass_maker: str, head: Head | None = None
    ) -> None:
        self._backbone, self._reads_evidence = backbone, spec.reads_evidence
        self._head = head or Head.load(spec.folder / HEAD_FILE)
        self._maker = spec.files.pass_maker(pass_maker)

    def tracks(self, answers: Sequence[Doc], checks_suffice: bool = False) -> list[Tracks]:
        """With `checks_suffice`, an answer that has evidence is read only against it."""
        passes = [
            (number, read)
            for number, doc in enumerate(answers)
            for read in self._maker.passes(doc)
            if (self._reads_evidence if read.is_check else not (checks_suffice and doc.evidence))
        ]
        pieces: list[list[Tracks]] = [[] for _ in answers]
        for start in range(0, len(passes), _PASSES_AT_ONCE):
            numbers, reads = zip(*passes[start : start + _PASSES_AT_ONCE], strict=True)
            for number, read, reading in zip(numbers, reads, self._backbone.read(reads), strict=True):
                pieces[number].append(pass_tracks(read, reading, self._head))
        return [joined_tracks(each) for each in pieces]


def pass_tracks(read: Pass, reading: Reading, head: Head) -> Tracks:
    context = "evidence" if read.is_check else "question"
    values: dict[str, Any] = {f"{context}_match": reading.match, f"{context}_similarity": reading.similarity}
    for output in head.outputs & ({"check", "fact"} if read.is_check else {"answer"}):
        values[output] = check_finite(head.probabilities(output, reading.states))
    if read.is_check:
        values.update(zip(VERDICTS, softmax(reading.verdict), strict=True))
    return {
        name: Track(read.ranges[read.own], np.broadcast_to(value, len(read.ranges))[read.own])
        for name, value in values.items()
    }


def joined_tracks(pieces: Iterable[Tracks]) -> Tracks:
    by_name: dict[str, list[Track]] = defaultdict(list)
    for piece in pieces:
        for name, track in piece.items():
            by_name[name].append(track)
    return {
        name: Track(np.concatenate([t.ranges for t in tracks]), np.concatenate([t.values for t in tracks]))
        for name, tracks in by_name.items()
    }

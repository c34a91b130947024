"""A stored annotator judge's out-of-fold probabilities, made again from its heads and its trees' settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from halluspan.console import note, progress
from halluspan.errors import HalluspanError
from halluspan.features.tracks import Tracks
from halluspan.judges.annotator import AnnotatorJudge
from halluspan.model.marker import blended
from halluspan.model.trees import Family
from halluspan.network.encoder import Encoder
from halluspan.network.head import Head
from halluspan.network.spec import HEAD_FILE
from halluspan.training.activations import CachingRuntime
from halluspan.training.corpus import LabelledRow
from halluspan.training.workspace import Workspace
from tabular.candidates import Search
from tabular.families import Params
from tabular.studies import Studies
from tabular.tables import Featuriser, WordTables
from tabular.validation import DecodingSearch, Fold, Objective, Probs, fold_by_fold

# More than rounding on another CPU explains.
_MOST_DRIFT = 0.01


@dataclass(frozen=True)
class _Recorded:
    """In place of a search, what it found: by the study's title."""

    params: dict[str, Params]
    seed: int

    def best(self, title: str, *_: Any) -> Params:
        return self.params[title]


def held_out_tracks(
    workspace: Workspace, judge: AnnotatorJudge, rows: Sequence[LabelledRow], folds: Sequence[Fold]
) -> dict[str, Tracks]:
    if (spec := judge.encoder) is None:
        return {}
    heads = Head.load(spec.folder / HEAD_FILE).members()
    if spec.tuned or len(heads) != len(folds):
        raise HalluspanError(f"{spec.folder}: this needs a frozen backbone with a head for each fold")
    backbone, tracks = CachingRuntime(workspace.activations).open_backbone(spec), dict[str, Tracks]()
    for fold, head in zip(progress(folds, "Reading the folds"), heads, strict=True):
        own = [rows[number] for number in fold.unseen]
        read = Encoder(spec, backbone, judge.pipeline.pass_maker, head).tracks([row.doc for row in own])
        tracks.update(zip((row.key for row in own), read, strict=True))
    return tracks


def replayed(
    workspace: Workspace, judge: AnnotatorJudge, rows: Sequence[LabelledRow], folds: Sequence[Fold]
) -> dict[str, Probs]:
    """By name: the kept trees, the two-stage ensemble if one was tried, and the heads with no trees."""
    if sorted(number for fold in folds for number in fold.scored) != list(range(len(rows))):
        raise HalluspanError("this needs folds, and not the paper's split")
    tried, kept, seed = (judge.training[name] for name in ("candidates", "kept", "seed"))
    featuriser = Featuriser(judge.groups, judge.window, held_out_tracks(workspace, judge, rows, folds))
    tables, numbers = WordTables.of(rows, featuriser, judge.groups, seed), range(len(rows))
    family, probs = cast(Family, kept if kept != "ensemble" else "lightgbm"), dict[str, Probs]()
    for name in (name for name in tried if name in (kept, "ensemble")):
        params = tried[name]["params"]
        by_title = {"iou": params, "recall": params.get("screener"), "second-stage": params.get("refiner")}
        search = Search(tables, folds, cast(Studies, _Recorded(by_title, seed)), Objective.iou)
        _, fitter = (search.ensemble if name == "ensemble" else search.single)(family)
        unseen = list(fold_by_fold(tables, folds, fitter))[-1].grounded
        probs[name] = [blended(unseen[n], tables.grounded[n], judge.marker.encoder_share) for n in numbers]
    iou = DecodingSearch(rows, Objective.iou).value(probs[kept], judge.marker.grounded_decoding)
    if abs(iou - tried[kept]["out_of_fold"]["iou"]) > _MOST_DRIFT:
        note("The judge learnt from other rows or folds than these, so its figures here may mislead.")
    if judge.encoder:
        probs["heads alone"] = [
            blended(np.zeros(len(row.doc.words)), columns, 1)
            for row, columns in zip(rows, tables.grounded, strict=True)
        ]
    return probs

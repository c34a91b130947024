"""Does teacher-labelled `mushroom/train` help? `python -m tabular.teacher_study`.

The shipped `full` has seen all of val, so its labels would leak each fold into training. Here a fold's
teacher is that fold's own head and trees that were fitted without the fold, blended evenly.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import typer
from safetensors.numpy import load_file

from halluspan.console import print_table, progress, run
from halluspan.errors import HalluspanError
from halluspan.features.table import as_matrix
from halluspan.features.tracks import Tracks
from halluspan.model.decoding import Decoding
from halluspan.model.marker import blended
from halluspan.network.encoder import joined_tracks, pass_tracks
from halluspan.network.head import Head
from halluspan.network.spec import HEAD_FILE, EncoderSpec
from halluspan.pipeline import annotator_pipeline
from halluspan.records.labels import Labels
from halluspan.training.activations import CachingRuntime
from halluspan.training.corpus import LabelledRow, labelled_rows
from halluspan.training.encoder_folder import EncoderFolder
from halluspan.training.word_metrics import word_metrics
from halluspan.training.workspace import DataOption, RunsOption, Workspace
from tabular.families import FIRST_GUESS, fit
from tabular.inputs import out_of_fold_tracks
from tabular.tables import BASE_GROUPS, Featuriser, WordTables
from tabular.validation import DecodingSearch, Objective, make_folds

_ENCODER_SHARE = 0.5
_STUDENTS = {"fast": BASE_GROUPS, "full": [*BASE_GROUPS, "encoder"]}


def _tracks_by_fold(
    workspace: Workspace, spec: EncoderSpec, rows: Sequence[LabelledRow]
) -> Iterator[dict[str, Tracks]]:
    maker = spec.files.pass_maker(annotator_pipeline().pass_maker)
    backbone = CachingRuntime(workspace.activations).open_backbone(spec)
    passes = [maker.passes(row.doc) for row in rows]
    readings = [backbone.read(each) for each in progress(passes, "Running the backbone")]
    members = load_file(spec.folder / HEAD_FILE)
    for fold in range(len(members["answer.out_bias"])):
        head = Head({name: weights[fold : fold + 1] for name, weights in members.items()})
        yield {
            row.key: joined_tracks(pass_tracks(*pair, head) for pair in zip(reads, read, strict=True))
            for row, reads, read in zip(rows, passes, readings, strict=True)
        }


def _predictions(
    tables: WordTables, train: Sequence[int], wanted: Sequence[int], share: float
) -> list[np.ndarray]:
    trees = fit("lightgbm", FIRST_GUESS["lightgbm"], tables.training[np.isin(tables.row_of, train)], 0)
    columns = [tables.grounded[number] for number in wanted]
    return [blended(trees.predict(as_matrix(each, tables.names)), each, share) for each in columns]


def main(
    answers: Annotated[
        int, typer.Option(min=1, help="How many train answers to label, evenly spread.")
    ] = 500,
    weight: Annotated[float, typer.Option(min=0, help="The weight of a teacher-labelled row.")] = 0.3,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Cross-validate both kinds of trees with and without teacher-labelled rows. Needs RUNS/encoder."""
    workspace = Workspace.open(data, runs)
    encoder, records = EncoderFolder.load(workspace.runs / "encoder"), workspace.records("val")
    if encoder.spec.tuned:
        raise HalluspanError("this needs every fold's head, which only --depth frozen keeps")
    splits, val = workspace.splits(records), labelled_rows(records, "val")
    train = [record for record in workspace.records("train") if record.answer.strip()]
    train = train[:: max(len(train) // answers, 1)][:answers]
    blank = [
        LabelledRow(annotator_pipeline().doc(r), Labels.from_soft(np.zeros(len(r.answer))), "extra", weight)
        for r in train
    ]
    val_tracks, extra = out_of_fold_tracks(encoder, val, splits), range(len(val), len(val) + len(blank))
    probs: dict[tuple[str, str], dict[int, np.ndarray]] = {}
    by_fold = zip(
        make_folds(val + blank, splits), _tracks_by_fold(workspace, encoder.spec, blank), strict=False
    )
    for fold, tracks in progress(by_fold, "Folds", len(splits.folds)):
        featuriser = Featuriser(_STUDENTS["full"], 2, {**val_tracks, **tracks})
        own = [number for number in fold.train if number < len(val)]
        taught = _predictions(
            WordTables.of(val + blank, featuriser, BASE_GROUPS, 0), own, extra, _ENCODER_SHARE
        )
        labelled = [
            LabelledRow(row.doc, Decoding().labels(row.doc.words, p, len(row.record.answer)), "extra", weight)
            for row, p in zip(blank, taught, strict=True)
        ]
        for student, groups in _STUDENTS.items():
            tables = WordTables.of(val + labelled, featuriser, groups, 0)
            for rows, numbers in (("val", own), ("val and train", fold.train)):
                predicted = _predictions(tables, numbers, fold.scored, _ENCODER_SHARE * ("encoder" in groups))
                probs.setdefault((student, rows), {}).update(zip(fold.scored, predicted, strict=True))
    lines = []
    for names, by_row in probs.items():
        scored, predicted = [val[number] for number in by_row], list(by_row.values())
        figures = word_metrics(
            scored, predicted, DecodingSearch(scored, Objective.iou).best_decoding(predicted)
        )
        lines.append([*names, figures["iou"], figures["cor"]])
    print_table(
        ["trees of", "trained on", "iou", "cor"], lines, f"Out of fold, with {len(blank)} train answers"
    )


if __name__ == "__main__":
    run(main)

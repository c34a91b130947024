"""What tuning, context and each kind of data give, from short runs: `python -m encoder.ablation`."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated

import numpy as np
import typer
from scipy.special import expit

from encoder.settings import Precision
from encoder.support.recipe import SHIPPED_RECIPE, Recipe, Stage
from halluspan.console import print_table, progress, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.judges.support import SupportJudge
from halluspan.judges.support.features import checked_words, encoder_signals
from halluspan.model.folder import Model, model_folder
from halluspan.network.tuned import Adapter, logits_of, read_together
from halluspan.pipeline import Role, support_pipeline
from halluspan.records.record import Record
from halluspan.training.activations import CachingRuntime
from halluspan.training.adapter_folder import AdapterFolder
from halluspan.training.answer_metrics import AnswerStats
from halluspan.training.measured_sets import measured_set
from halluspan.training.workspace import DataOption, RunsOption, Workspace

# Each kind's rows come to about 100,000 tokens.
_KINDS = {
    "RAGTruth": {"ragtruth": 165},
    "the other public sets": {"quintd": 30, "d2t": 30, "bump": 65, "summedits": 65, "citecheck": 70},
    "pairs": {"pairs": 690},
    "generated answers": {"written": 170, "subtle": 215, "applied": 130, "listings": 30},
}
_SHORT_EVIDENCE = 250
_MOST_DEV_ROWS = 300
_BATCH = 16


def _recipes(like: Adapter, scale: float) -> Iterator[tuple[str, Recipe]]:
    """Of like length: the other kinds take the place of one that is left out."""
    shape = {"frozen_layers": like.frozen_layers, "layers": like.layers, "source_heads": []}
    shipped = Recipe.load(SHIPPED_RECIPE).model_copy(update=shape)

    def without(*left_out: str) -> Recipe:
        kept = [rows for kind, rows in _KINDS.items() if kind not in left_out]
        factor = scale * len(_KINDS) / len(kept)
        rows = {name: round(count * factor) for each in kept for name, count in each.items()}
        return shipped.model_copy(update={"stages": [Stage(rate=3e-4, decay=0.5, rows=rows)]})

    yield "a short run", without()
    yield "tuning only the last layer", without().model_copy(update={"frozen_layers": shipped.layers - 1})
    yield from ((f"without {kind}", without(kind)) for kind in _KINDS)


def _auroc(
    workspace: Workspace, adapter: Adapter, records: Sequence[Record], evidence_tokens: int | None = None
) -> float:
    """Of each answer's likeliest word, with no scaling and no rules."""
    pipeline, scores = support_pipeline(), []
    maker = adapter.files.pass_maker(pipeline.pass_maker)
    classifier = CachingRuntime(workspace.activations).classifier(adapter)
    for start in progress(range(0, len(records), _BATCH), "Checking dev"):
        docs = list(map(pipeline.doc, records[start : start + _BATCH]))
        passes = [maker.passes(doc, evidence_tokens) for doc in docs]
        for doc, own, outputs in zip(docs, passes, read_together(classifier, passes), strict=True):
            words = encoder_signals(doc, own, logits_of(outputs))["wrong"]
            scores.append(float(expit(words[checked_words(doc)]).max(initial=0)))
    unmarked = [np.zeros(len(record.answer), bool) for record in records]
    return AnswerStats.of(records, scores, unmarked).figures()["AUROC"]


def main(
    model: Annotated[str, typer.Option(help="Whose backbone and layers to tune, and compare with.")] = "full",
    scale: Annotated[float, typer.Option(min=0.02, help="How long each run is; 1 is 400,000 tokens.")] = 1,
    precision: Precision = Precision.auto,
    data: DataOption = None,
    runs: RunsOption = None,
) -> None:
    """Tune the support judge's encoder with one ingredient left out at a time, and print its AUROC on dev."""
    require_extra("train", "torch", "transformers")
    from encoder.support.run import tune

    workspace, judge = Workspace.open(data, runs), Model.load(model_folder(model)).judges.get(Role.support)
    if not (isinstance(judge, SupportJudge) and judge.adapter):
        raise HalluspanError(f"{model} has no support judge with an encoder to compare with")
    sets = {name: measured_set(workspace, name, "dev") for name in ("ragtruth", "answers")}
    dev = {
        name: Random(0).sample(rows, min(len(rows), _MOST_DEV_ROWS)) for name, rows in sets.items() if rows
    }

    def line(name: str, adapter: Adapter, evidence_tokens: int | None = None) -> list[str | float]:
        return [name, *(_auroc(workspace, adapter, rows, evidence_tokens) for rows in dev.values())]

    lines = [
        line("the model as it is", judge.adapter),
        line(f"with {_SHORT_EVIDENCE} tokens of evidence", judge.adapter, _SHORT_EVIDENCE),
    ]
    for number, (name, recipe) in enumerate(_recipes(judge.adapter, scale)):
        folder = workspace.runs / f"ablation/{number}"
        tune(workspace, judge.adapter.files, recipe, precision, folder)
        lines.append(line(name, AdapterFolder.load(folder).adapter))
    print_table(["AUROC on dev", *dev], lines)


if __name__ == "__main__":
    run(main)

"""The one feature function: an answer to a table with a row per word.

A model names the columns it was trained on, so a column's name and meaning never change. Add new ones.
"""

from collections.abc import Collection, Sequence

import numpy as np

from halluspan.doc import Doc
from halluspan.features.logits import logit_signals
from halluspan.features.overlap import evidence_signals, question_signals
from halluspan.features.shape import position_signals, shape_signals
from halluspan.features.syntax import syntax_features
from halluspan.features.tracks import Tracks, encoder_signals
from halluspan.features.windows import Columns, neighbours, per_sentence, windowed

GROUPS = ("logits", "shape", "position", "question", "evidence", "values", "encoder", "syntax")
_WINDOWED = (
    "logits.mean",
    "question.fuzzy",
    "evidence.fuzzy",
    "encoder.answer",
    "encoder.check",
    "encoder.fact",
)
_WITH_NEIGHBOURS = (
    *(f"shape.{name}" for name in ("number", "name", "punctuation", "length", "stop")),
    "evidence.anywhere",
    "encoder.question_match",
    "encoder.evidence_match",
)
_SENTENCE_MEANS = ("question.fuzzy", "evidence.fuzzy", "encoder.answer", "encoder.check")


def word_columns(
    doc: Doc,
    tracks: Tracks,
    groups: Collection[str],
    window: int,
    needed: Collection[str] = (),
) -> Columns:
    """Every column of `groups`, for an answer of at least one word. A missing signal is NaN.

    If `needed` names only signals and their nearest neighbours, the costly statistics are left out.
    """
    makers = {
        "logits": logit_signals,
        "shape": shape_signals,
        "position": position_signals,
        "question": question_signals,
        "evidence": evidence_signals,
        "values": lambda doc: doc.values,
        "encoder": lambda doc: encoder_signals(doc, tracks),
        "syntax": lambda doc: syntax_features(doc.record, doc.words),
    }
    columns = {
        f"{group}.{name}": values
        for group in GROUPS
        if group in groups
        for name, values in makers[group](doc).items()
    }
    if needed and all(name.removesuffix(".lag1").removesuffix(".lead1") in columns for name in needed):
        lagged = {name.rpartition(".")[0] for name in needed if name not in columns}
        return columns | neighbours({name: columns[name] for name in lagged}) if lagged else columns
    if chosen := {name: columns[name] for name in _WINDOWED if name in columns}:
        columns |= windowed(chosen, window)
    if chosen := {name: columns[name] for name in _WITH_NEIGHBOURS if name in columns}:
        columns |= neighbours(chosen)
    for name in _SENTENCE_MEANS:
        if name in columns:
            columns[f"{name}.sentence_mean"] = _sentence_mean(columns[name], doc.claim_of)
    if "question.fuzzy" in columns:
        familiar = np.nan_to_num(columns["question.fuzzy"]) > 0.75
        columns["question.seen_so_far"] = np.cumsum(familiar) / (familiar.sum() + 1)
        index = np.arange(len(familiar))
        columns["question.words_since"] = index - np.maximum.accumulate(np.where(familiar, index, -1))
    return columns


def _sentence_mean(values: np.ndarray, sentence_of: np.ndarray) -> np.ndarray:
    counts = per_sentence(np.add, 1.0 - np.isnan(values), sentence_of)
    return per_sentence(np.add, np.nan_to_num(values), sentence_of) / np.where(counts, counts, np.nan)


def as_matrix(columns: Columns, names: Sequence[str]) -> np.ndarray:
    return np.array([columns[name] for name in names], dtype=np.float32).T

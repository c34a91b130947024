"""Features of a whole sentence against its evidence, made from its words' columns.

Like word columns, these are part of the model format: add new ones, and never change one.
"""

import numpy as np

from halluspan.features.windows import Columns


def sentence_starts(sentence_of: np.ndarray) -> np.ndarray:
    """The first word of each sentence that has one."""
    return np.flatnonzero(np.diff(sentence_of, prepend=-1))


def sentence_columns(columns: Columns, sentence_of: np.ndarray) -> Columns:
    """One value per sentence. Every column rises with the risk, so that trees can be held to that."""
    starts = sentence_starts(sentence_of)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.nan_to_num(values), starts)

    def highest(values: np.ndarray) -> np.ndarray:
        return np.fmax.reduceat(values, starts)

    word = 1 - columns["shape.punctuation"]
    letters = word * columns["shape.length"]
    unasked = columns["question.fuzzy"] < 0.85
    unchosen = (columns["evidence.fuzzy"] < 0.8) * unasked * word
    absent = unchosen * (columns["evidence.anywhere"] == 0)
    result = {
        "absent_numbers": total(absent * columns["shape.number"]),
        "unchosen_numbers": total(unchosen * columns["shape.number"]),
        "absent_names": total(absent * columns["shape.name"]),
        "absent_share": total(absent * letters) / (total(letters) + 1),
        "uncovered": 1 - highest(columns["evidence.coverage"]),
        "facts": np.minimum(total(columns["shape.number"] + columns["shape.name"]), 1),
        "covered": highest(columns["evidence.best_coverage"]),
    }
    if "encoder.fact" in columns:
        fact = columns["encoder.fact"] * word
        result |= {
            "highest_fact": highest(fact),
            "total_fact": total(fact),
            "highest_check": highest(columns["encoder.check"] * word),
            "mean_check": total(columns["encoder.check"] * word) / (total(word) + 1),
            "not_entailed": 1 - highest(columns["encoder.entailment"]),
            "contradicted": highest(columns["encoder.contradiction"]),
        }
    return result

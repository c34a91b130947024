"""Features of a whole sentence against its evidence, made from its words' columns.

Like word columns, these are part of the model format: add new ones, and never change one.
"""

import numpy as np
from scipy.special import logit

from halluspan.features.windows import Columns, opens_sentence


def sentence_starts(sentence_of: np.ndarray) -> np.ndarray:
    """The first word of each sentence that has one."""
    return np.flatnonzero(opens_sentence(sentence_of))


def sentence_columns(columns: Columns, sentence_of: np.ndarray) -> Columns:
    """One value per sentence. Every column rises with the risk, so that no weight need be negative."""
    starts = sentence_starts(sentence_of)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.where(np.isnan(values), 0, values), starts)

    def highest(values: np.ndarray) -> np.ndarray:
        return np.fmax.reduceat(values.astype(float), starts)

    word, named = 1 - columns["shape.punctuation"], columns["shape.name"]
    plain = word * (1 - columns["shape.number"]) * (1 - named)
    found, elsewhere = columns["evidence.fuzzy"] >= 0.8, columns["evidence.anywhere"] > 0
    absent = word * ~found * ~elsewhere * (columns["question.fuzzy"] < 0.85)
    # Against evidence in another language every word is absent, and that says nothing.
    same_language = total(found * plain) / (total(plain) + 1) > 0.2
    digits, other = (
        columns["values.other_digits"],
        columns["values.other_unit"] + columns["values.other_date"],
    )
    letters = word * columns["shape.length"]
    result = {
        "absent_digits": highest(digits * ~elsewhere),
        "other_digits": highest(digits),
        "other_number_word": highest(columns["values.other_words"]),
        "other_unit_or_date": highest(other > 0),
        "other_value": highest(digits + other > 0),
        "absent_names": np.minimum(total(absent * named), 2) * same_language,
        "absent_share": total(absent * letters) / (total(letters) + 1) * same_language,
        "has_name_or_number": highest(word - plain),
    }
    if "encoder.fact" in columns:
        contradicted = _log_odds(highest(columns["encoder.contradiction"]))
        result |= {
            "highest_fact": _log_odds(highest(columns["encoder.fact"] * word)),
            "highest_check": _log_odds(np.maximum(highest(columns["encoder.check"] * word), 0.05)),
            "not_entailed": _log_odds(1 - highest(columns["encoder.entailment"])),
            "contradicted": contradicted,
            "surely_contradicted": np.maximum(contradicted, 0),
        }
    return result


def _log_odds(probs: np.ndarray) -> np.ndarray:
    return logit(np.clip(probs, 0.002, 0.998))

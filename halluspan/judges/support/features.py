"""The support judge's tables: a row per word, and a row per claim."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from halluspan.doc import Doc
from halluspan.features.overlap import evidence_signals, question_signals
from halluspan.features.shape import shape_signals
from halluspan.features.windows import Columns, neighbours, opens_sentence, per_sentence, windowed
from halluspan.judges.support.polarity import polarity_signals
from halluspan.judges.support.swaps import swap_signals
from halluspan.network.tuned import OUTPUTS, Outputs
from halluspan.passes.context import ContextPass
from halluspan.text.spans import mask_of, paint, pool_mean

_WINDOW = 2
_LEAST_LOGIT = -9.0
_ASKS = ("?", "？", "؟")


def encoder_signals(
    doc: Doc, passes: Sequence[ContextPass], logits: Sequence[np.ndarray], unread: float = _LEAST_LOGIT
) -> Columns:
    """Each of the encoder's outputs on each word, as log-odds."""
    ranges = [place for read in passes for place in read.ranges[read.own].tolist()]
    values = np.concatenate(
        [np.zeros((0, len(OUTPUTS))), *(each[read.own] for read, each in zip(passes, logits, strict=True))]
    )
    return {
        name: np.nan_to_num(
            pool_mean(paint(len(doc.text), ranges, column.tolist(), np.nan), doc.words), nan=unread
        )
        for name, column in zip(OUTPUTS, values.T, strict=True)
    }


def looks_of(doc: Doc, passes: Sequence[ContextPass], outputs: Sequence[Outputs]) -> np.ndarray:
    """As `Judgement.looks`."""
    rows = [np.zeros((0, 6))]
    for read, (_, looks_at, attention) in zip(passes, outputs, strict=True):
        is_copy = read.ids[looks_at] == read.ids[read.first :, None]
        ranges = np.broadcast_to(read.ranges[:, None], (*looks_at.shape, 2))
        table = np.dstack([ranges[..., 1] - 1, read.places[looks_at], attention, is_copy])
        rows.append(table[read.own[:, None] & (attention > 0)])
    looks = np.concatenate(rows)
    looks[:, 0] = np.maximum(doc.words[:, 0].searchsorted(looks[:, 0], side="right") - 1, 0)
    return looks


def checked_words(doc: Doc) -> np.ndarray:
    """Not markup, step numbers, a table's header or the assistant's thinking."""
    inside = mask_of(len(doc.text), (claim[:2] for claim in doc.claims)) & ~mask_of(
        len(doc.text), doc.segments.numbering
    )
    return np.array(
        [inside[start] and not doc.text[start].isspace() for start in doc.words[:, 0].tolist()], bool
    )


def word_table(doc: Doc, encoder: Columns) -> Columns:
    """No column counts the answer's words, so a long answer hides nothing."""
    groups = {
        "shape": shape_signals(doc),
        "question": question_signals(doc),
        "evidence": evidence_signals(doc),
        "values": doc.values,
        "polarity": polarity_signals(doc),
        "encoder": encoder,
    }
    columns = {
        f"{group}.{name}": values for group, signals in groups.items() for name, values in signals.items()
    }
    columns["word.checked"] = checked_words(doc)
    columns["shape.punctuation"] *= ~mask_of(len(doc.text), doc.segments.signs)[doc.words[:, 0]]
    columns["word.counts"] = counts = columns["word.checked"] * (1 - columns["shape.punctuation"])
    borne_out = sum(doc.values[status] for status in ("stated", "elsewhere", "rounded", "derived"))
    known = (
        (columns["evidence.anywhere"] > 0)
        | (columns["evidence.fuzzy"] >= 0.8)
        | (columns["question.exact"] > 0)
    )
    columns["word.missing"] = missing = counts * ~known * (borne_out == 0)
    swaps = swap_signals(doc, missing > 0, columns["shape.capital"] > 0)
    columns |= {f"swap.{name}": values for name, values in swaps.items()}
    letters = counts * np.minimum(columns["shape.length"], 10) ** 2

    def in_claim(values: np.ndarray) -> np.ndarray:
        return per_sentence(np.add, np.nan_to_num(values), doc.claim_of)

    endings = [doc.text[claim.start : claim.end].rstrip()[-1:] for claim in doc.claims]
    columns |= {
        "claim.words": in_claim(counts),
        "claim.missing_words": in_claim(missing * (columns["shape.length"] > 3)),
        "claim.missing_share": in_claim(missing * letters) / (in_claim(letters) + 1),
        "claim.missing_names": in_claim(missing * columns["shape.name"]),
        "claim.copied_pairs": in_claim(counts * columns["evidence.pair_before"]) / (in_claim(counts) + 1),
        "claim.asks": np.array([ending in _ASKS for ending in endings])[doc.claim_of],
        "claim.exclaims": np.array([ending in ("!", "！") for ending in endings])[doc.claim_of],
        "claim.introduces": np.array(
            [e in (":", "：") or c.kind == "heading" for e, c in zip(endings, doc.claims, strict=True)]
        )[doc.claim_of],
        "claim.is_code": np.array([claim.kind == "code" for claim in doc.claims])[doc.claim_of],
        # Against evidence in another language every word is missing.
        "answer.same_language": np.full(len(counts), (missing * letters).sum() < 0.8 * letters.sum()),
    }
    moving: Columns = {
        name: np.where(counts, columns[name], np.nan)
        for name in ("word.missing", "polarity.clash", "encoder.wrong")
        if name in columns
    }
    columns |= {
        name: each
        for name, each in windowed(moving, _WINDOW).items()
        if _is_local(name) and name not in moving
    }
    columns |= neighbours({name: columns[name] for name in ("shape.name", "shape.number", "evidence.fuzzy")})
    if encoder:
        columns["claim.wrong"] = per_sentence(
            np.maximum, np.where(counts, encoder["wrong"], _LEAST_LOGIT), doc.claim_of
        )
        columns["claim.aside"] = in_claim(counts * expit(encoder["aside"])) / np.maximum(in_claim(counts), 1)
    return columns


def _is_local(name: str) -> bool:
    return not name.rpartition(".")[2].startswith(("answer_", "minmax", "zscore"))


def log_odds(probs: np.ndarray) -> np.ndarray:
    return logit(np.clip(probs, 1e-4, 1 - 1e-4))


def claim_table(columns: Columns, probs: np.ndarray, claim_of: np.ndarray) -> Columns:
    """For each claim that has a word, from its words' probabilities."""
    starts, probs = np.flatnonzero(opens_sentence(claim_of)), probs * columns["word.counts"]
    swapped = columns["swap.same_kind"] * (columns["swap.before"] + columns["swap.after"]) / 4
    table = {
        "likeliest": log_odds(np.maximum.reduceat(probs, starts)),
        "expected_words": np.log(np.add.reduceat(probs, starts) + 1e-3),
        "conflict": np.maximum.reduceat(columns["values.conflict"], starts),
        "absent_value": np.maximum.reduceat(columns["values.absent"] * columns["shape.number"], starts),
        "clash": np.maximum.reduceat(columns["polarity.clash"], starts),
        "swapped": np.maximum.reduceat(np.nan_to_num(swapped), starts),
    }
    # Adapting fits every column, and a judge stored without a second look must adapt as it did.
    if "encoder.again" in columns:
        table["read_again"] = np.maximum.reduceat(columns["encoder.again"], starts)
        table["words"] = np.log1p(columns["claim.words"][starts])
    return table


def answer_table(claim_probs: np.ndarray) -> Columns:
    """From the worst claims alone, so that right claims never dilute a wrong one."""
    second, worst = np.sort(np.append(claim_probs, 0))[-2:]
    return {"worst": log_odds(np.array([worst])), "second": np.array([second])}

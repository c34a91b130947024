"""What the grounded model sees of a summary: groups of measures, and bags of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from halluspan.summaries.comparison import Comparison, among
from halluspan.summaries.cues import CUES, FUNCTION_WORDS
from halluspan.summaries.examples import Example
from halluspan.summaries.marks import Marks
from halluspan.summaries.measures import Measures, log_count, mean, spread, text_measures
from halluspan.text.spans import mask_of, paint, pool_mean, runs

_OPENING_WORDS = 5
_SURE = 0.7


@dataclass(frozen=True)
class Features:
    measures: dict[str, Measures]
    bags: dict[str, list[str]]


def _ngrams(items: Sequence[str] | np.ndarray, sizes: Iterable[int], joiner: str = " ") -> list[str]:
    return [joiner.join(items[at : at + size]) for size in sizes for at in range(len(items) - size + 1)]


def _text_bags(comparison: Comparison) -> dict[str, list[str]]:
    summary, new = comparison.summary, comparison.is_new
    # "NEW-NAME said" says more about the type of error than the name itself does.
    status = np.select([new, comparison.in_source], ["NEW", "KEPT"], "MOVED").astype(object)
    is_fact = summary.is_number | summary.is_name
    masked = np.where(is_fact, status + np.where(summary.is_number, "-NUMBER", "-NAME"), summary.terms)
    is_frame = is_fact | among(summary.terms, FUNCTION_WORDS.union(*CUES.values()))
    new_words = summary.terms[comparison.is_new_term & summary.is_plain]
    novelty = summary.sentence_means(new, summary.is_content)
    return {
        "stems": list(summary.stems),
        "opening": _ngrams(summary.terms[:_OPENING_WORDS], (1, 2)),
        "masked": _ngrams(masked, (1, 2)),
        "frames": _ngrams(np.where(is_frame, masked, np.where(new, "NEW", "OLD")), (1, 2, 3)),
        "new_stems": list(summary.stems[new & summary.is_plain]),
        "new_letters": [gram for word in new_words for gram in _ngrams(f" {word} ", (3, 4, 5), "")],
        "new_sentences": list(summary.terms[novelty[summary.sentence] >= np.median(novelty)]),
    }


def _mark_measures(comparison: Comparison, probs: np.ndarray, marked: np.ndarray) -> Measures:
    summary = comparison.summary
    lengths = [end - start for start, end in runs(marked)]
    measures = {
        "spans": np.log1p(len(lengths)),
        "longest_span": np.log1p(max(lengths, default=0)),
        "marked": mean(marked),
        "sure": mean(probs > _SURE),
        **spread("sentence", summary.sentence_means(probs, summary.is_content)),
    }
    kinds = {
        "numbers": summary.is_number,
        "names": summary.is_name,
        "plain": summary.is_plain,
        "known": summary.is_content & ~comparison.is_new,
    }
    for kind, picked in kinds.items():
        measures |= {
            f"{kind}_marked": log_count(marked & picked),
            f"{kind}_mean": mean(probs[picked]),
            f"{kind}_max": probs[picked].max(initial=0),
            f"{kind}_share": (probs[picked] ** 2).sum() / max((probs**2).sum(), 1e-6),
        }
    return measures


def features_of(example: Example, marks: Marks) -> Features:
    comparison = Comparison(example.article, example.summary)
    words, length = comparison.summary, len(example.summary)
    probs = pool_mean(paint(length, (w[:2] for w in marks.words), (w[2] for w in marks.words)), words.ranges)
    marked = mask_of(length, ((span["start"], span["end"]) for span in marks.spans))[words.ranges[:, 0]]
    return Features(
        text_measures(comparison)
        | {"marks": _mark_measures(comparison, probs, marked) | {"score": marks.score}},
        _text_bags(comparison) | {"marked": list(words.stems[marked])},
    )

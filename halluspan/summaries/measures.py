"""Numbers that say how a summary departs from its article. Stored models look them up by name."""

from collections import Counter, defaultdict

import numpy as np
import regex

from halluspan.summaries.comparison import Comparison, Words, among
from halluspan.summaries.cues import CUES, FUNCTION_WORDS

Measures = dict[str, float]
_YEAR = regex.compile(r"(?:19|20)\d\d")
_NEIGHBOURS = 4
_WELL_SUPPORTED = 0.4
_LEADING_TERMS = 5
# Bounds the time that a word repeated throughout a huge article can take.
_PLACES_PER_NEIGHBOUR = 200


def mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0


def log_count(mask: np.ndarray) -> float:
    return float(np.log1p(mask.sum()))


def spread(name: str, per_sentence: np.ndarray) -> Measures:
    return {
        f"{name}_min": per_sentence.min(),
        f"{name}_max": per_sentence.max(),
        f"{name}_mean": per_sentence.mean(),
        f"{name}_std": per_sentence.std(),
        f"{name}_median": float(np.median(per_sentence)),
        f"{name}_first": per_sentence[0],
        f"{name}_last": per_sentence[-1],
    }


def _size(comparison: Comparison) -> Measures:
    summary, article = comparison.summary, comparison.article
    return {
        "words": np.log1p(len(summary)),
        "article_words": np.log1p(len(article)),
        "sentences": np.log(summary.sentence_count),
        "sentence_length": np.log1p(len(summary) / summary.sentence_count),
        "word_length": mean(np.array([len(term) for term in summary.terms])),
        "numbers": mean(summary.is_number) ** 0.5,
        "article_numbers": mean(article.is_number) ** 0.5,
        "names": mean(summary.is_name),
        "article_names": mean(article.is_name),
    }


def _overlap(comparison: Comparison) -> Measures:
    summary, new = comparison.summary, comparison.is_new
    return {
        "new": mean(new[summary.is_content]),
        "new_terms": mean(comparison.is_new_term[summary.is_content]),
        "new_plain": mean(new[summary.is_plain]),
        **{f"copied_{size}": mean(comparison.copied(size)) for size in (2, 3, 4)},
        "article_covered": mean(among(set(comparison.article.stems), summary.stems)),
        **spread("new", summary.sentence_means(new, summary.is_content)),
    }


def _support(comparison: Comparison) -> Measures:
    known = comparison.summary.is_content & ~comparison.is_new
    return {**spread("sentence", comparison.support), "in_source": mean(comparison.in_source[known])}


def _facts(comparison: Comparison, ours: np.ndarray, theirs: np.ndarray) -> Measures:
    """How the summary's numbers or names, picked by `ours`, fare against the article's."""
    summary, new, moved = comparison.summary, comparison.is_new, ~comparison.is_new & ~comparison.in_source
    new_terms = Counter(summary.terms[ours & new])
    leading = [term for term, _ in Counter(comparison.article.terms[theirs]).most_common(_LEADING_TERMS)]
    dropped = ~among(leading, summary.terms)
    pairs = comparison.copied(2)
    in_copied_pair = (np.r_[False, pairs] | np.r_[pairs, False])[: len(summary)]
    return {
        "count": log_count(ours),
        "known": log_count(ours & ~new),
        "new": log_count(ours & new),
        "new_share": mean(new[ours]),
        "new_any": float(bool(new_terms)),
        "new_distinct": np.log1p(len(new_terms)),
        "new_repeats": np.log1p(max(new_terms.values(), default=0)),
        "new_sentences": mean(summary.sentence_means(new, ours) > 0),
        "new_in_first": log_count(ours & new & (summary.sentence == 0)),
        "new_in_supported": log_count(ours & new & (comparison.support[summary.sentence] > _WELL_SUPPORTED)),
        "newer_than_plain": mean(new[ours]) - mean(new[summary.is_plain]),
        "moved": log_count(ours & moved),
        "moved_share": mean(moved[ours & ~new]),
        "new_neighbours": mean(~in_copied_pair[ours]),
        "leading_dropped": mean(dropped),
        "leader_dropped": mean(dropped[:1]),
    }


def _neighbours(words: Words, place: int) -> set[str]:
    around = words.stems[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
    return set(around) - FUNCTION_WORDS - {words.stems[place]}


def _swaps(comparison: Comparison, ours: np.ndarray, theirs: np.ndarray) -> Measures:
    """Whether a number or name stands among words that the article puts around another one."""
    summary, article = comparison.summary, comparison.article
    places_beside = defaultdict(list)
    for place in np.flatnonzero(theirs).tolist():
        for stem in _neighbours(article, place):
            places_beside[stem].append(place)
    same, other = np.zeros((2, ours.sum()), int)
    for at, word in enumerate(np.flatnonzero(ours).tolist()):
        shared = Counter(
            place
            for stem in _neighbours(summary, word)
            for place in places_beside[stem][:_PLACES_PER_NEIGHBOUR]
        )
        for place, count in shared.items():
            best = same if article.stems[place] == summary.stems[word] else other
            best[at] = max(best[at], count)
    new = comparison.is_new[ours]
    return {
        "replaced": log_count(new & (other >= 2)),
        "surely_replaced": log_count(new & (other >= 3)),
        "invented": log_count(new & (other < 2)),
        "swapped": log_count(~new & (other - same >= 2)),
        "displaced": log_count(~new & (same == 0)),
        "in_place": log_count(same >= 2),
        "worst": (other - same).max(initial=0),
    }


def _cue(comparison: Comparison, cue_words: frozenset[str]) -> Measures:
    summary, new = comparison.summary, comparison.is_new
    cues = among(summary.terms, cue_words)
    reach = np.flatnonzero(cues)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    names = summary.is_name & np.isin(np.arange(len(summary)), reach)
    return {
        "count": log_count(cues),
        "added": log_count(cues & ~comparison.in_source),
        "in_article": mean(among(comparison.article.terms, cue_words)) ** 0.5,
        "new_names": log_count(names & new),
        "moved_names": log_count(names & ~new & ~comparison.in_source),
    }


def text_measures(comparison: Comparison) -> dict[str, Measures]:
    summary, article = comparison.summary, comparison.article
    is_year = np.array([bool(_YEAR.fullmatch(term)) for term in summary.terms], bool)
    return {
        "size": _size(comparison),
        "overlap": _overlap(comparison),
        "support": _support(comparison),
        "numbers": _facts(comparison, summary.is_number & ~is_year, article.is_number)
        | {"new_years": log_count(is_year & comparison.is_new)},
        "names": _facts(comparison, summary.is_name, article.is_name),
        "number_swaps": _swaps(comparison, summary.is_number, article.is_number),
        "name_swaps": _swaps(comparison, summary.is_name, article.is_name),
        **{name: _cue(comparison, words) for name, words in CUES.items()},
    }

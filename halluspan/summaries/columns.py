"""Features as a sparse matrix: standardised measures, then one TF-IDF block per bag."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from halluspan.summaries.features import Features

_MIN_DOCUMENTS = 2
_MAX_DEVIATIONS = 5.0
# Each group's weight against the others, chosen by cross-validation on FakeSumm's train and dev splits.
_MEASURE_WEIGHT = 0.14
_GROUP_WEIGHTS = {"overlap": 0.07, "name_swaps": 0.1}
_BAG_WEIGHTS = {"opening": 0.55, "new_sentences": 0.7, "marked": 0.7}


def _measure_table(rows: list[Features], names: list[list[str]]) -> np.ndarray:
    return np.array([[row.measures[group][name] for group, name in names] for row in rows], float)


@dataclass(frozen=True)
class Columns:
    """`measures` holds each measure's group and name; `terms`, each bag's vocabulary."""

    measures: list[list[str]]
    terms: dict[str, list[str]]
    means: np.ndarray
    deviations: np.ndarray
    rarities: np.ndarray

    @classmethod
    def fit(cls, rows: list[Features]) -> Self:
        measures = [[group, name] for group, values in rows[0].measures.items() for name in values]
        table = _measure_table(rows, measures)
        terms, documents = {}, []
        for bag in rows[0].bags:
            counts = Counter(term for row in rows for term in set(row.bags[bag]))
            terms[bag] = sorted(term for term, count in counts.items() if count >= _MIN_DOCUMENTS)
            documents += [counts[term] for term in terms[bag]]
        rarities = 1 + np.log((1 + len(rows)) / (1 + np.array(documents)))
        return cls(measures, terms, table.mean(0), np.maximum(table.std(0), 1e-6), rarities)

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], int]:
        return {key: n for n, key in enumerate((bag, term) for bag in self.terms for term in self.terms[bag])}

    def _tf_idf(self, row: Features) -> sparse.csr_array:
        weights: dict[int, float] = {}
        for bag in self.terms:
            counts = Counter(
                self._numbers[bag, term] for term in row.bags[bag] if (bag, term) in self._numbers
            )
            values = (1 + np.log(list(counts.values()))) * self.rarities[list(counts)]
            weights.update(zip(counts, values / np.linalg.norm(values), strict=True))
        return sparse.csr_array(
            (list(weights.values()), list(weights), [0, len(weights)]), shape=(1, len(self.rarities))
        )

    def matrix(self, rows: list[Features]) -> sparse.csr_array:
        standard = (_measure_table(rows, self.measures) - self.means) / self.deviations
        # Text unlike any in training, a very long one say, must not let a single measure decide.
        clipped = sparse.csr_array(standard.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS))
        return sparse.hstack([clipped, sparse.vstack([self._tf_idf(row) for row in rows])], format="csr")

    def importances(self) -> np.ndarray:
        """Each column's scale in training, where a larger one is penalised less."""
        measures = [_GROUP_WEIGHTS.get(group, _MEASURE_WEIGHT) for group, _ in self.measures]
        return np.array(measures + [_BAG_WEIGHTS.get(bag, 1.0) for bag, _ in self._numbers])

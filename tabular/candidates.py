"""The competing word models: the best of each tree family, and the two-stage ensemble."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from halluspan.features.windows import Columns
from halluspan.model.marker import Marker, blended
from halluspan.model.trees import Family, Trees, TwoStage
from halluspan.training.word_metrics import word_metrics
from tabular.families import Params, fit
from tabular.studies import Studies
from tabular.tables import WordTables
from tabular.validation import DecodingSearch, Fold, Objective, OutOfFold, Probs, calibrate, fold_by_fold

Fitter = Callable[[np.ndarray], Trees]
_SCREENER_RECALL = 0.95
_ENCODER_SHARES = (0.0, 0.3, 0.5, 0.7)


@dataclass(frozen=True)
class Candidate:
    """`value` is the objective out of fold; `probs` and `figures` are out of fold too."""

    name: str
    family: Family
    params: Params
    marker: Marker
    value: float
    probs: dict[int, np.ndarray]
    figures: dict[str, float]
    ungrounded_figures: dict[str, float]


@dataclass
class Search:
    tables: WordTables
    folds: Sequence[Fold]
    studies: Studies
    objective: Objective
    _screeners: dict[object, Trees] = field(default_factory=dict)

    def single(self, family: Family) -> tuple[Params, Fitter]:
        def fitter(params: Params) -> Fitter:
            return lambda lines: fit(family, params, self.tables.training[lines], self.studies.seed)

        params = self._tuned(self.objective.value, family, self.objective, fitter)
        return params, fitter(params)

    def ensemble(self, family: Family) -> tuple[Params, Fitter]:
        """A screener tuned for recall, then a model tuned for precision on the words that it lets through."""
        data, seed = self.tables.training, self.studies.seed

        def screening(params: Params) -> Fitter:
            def fitted(lines: np.ndarray) -> Trees:
                key = (*sorted(params.items()), lines.tobytes())
                return self._screeners.get(key) or self._screeners.setdefault(
                    key, fit(family, params, data[lines], seed)
                )

            return fitted

        screener_params = self._tuned("recall", family, Objective.recall, screening)
        screener = screening(screener_params)
        screened = np.full(len(data.table), np.nan)
        for fold in self.folds:
            unseen = np.isin(self.tables.row_of, fold.unseen)
            screened[unseen] = screener(np.isin(self.tables.row_of, fold.train)).predict(data.table[unseen])
        wrong = screened[(data.targets > 0.5) & ~np.isnan(screened)]
        cut = round(float(np.quantile(wrong, 1 - _SCREENER_RECALL)), 4) if len(wrong) else 0.0

        def refining(params: Params) -> Fitter:
            def fitted(lines: np.ndarray) -> Trees:
                first = screener(lines)
                passed = np.where(np.isnan(screened), first.predict(data.table), screened) >= cut
                return TwoStage(first, fit(family, params, data[lines & passed], seed), cut)

            return fitted

        refiner_params = self._tuned("second-stage", family, Objective.precision, refining)
        return {"screener": screener_params, "refiner": refiner_params}, refining(refiner_params)

    def _tuned(
        self, title: str, family: Family, objective: Objective, fitter: Callable[[Params], Fitter]
    ) -> Params:
        def values(params: Params) -> Iterator[float]:
            for so_far in fold_by_fold(self.tables, self.folds, fitter(params)):
                search = DecodingSearch([self.tables.rows[number] for number in so_far.grounded], objective)
                yield search.best_threshold(_blend(so_far.grounded, self.tables.grounded, 0))[0]

        return self.studies.best(title, family, values)

    def candidate(
        self, name: str, family: Family, params: Params, fitter: Fitter, final: Sequence[int]
    ) -> Candidate:
        """Choose the blend and the decoding out of fold, then fit on the rows in `final`."""
        tables = self.tables
        predicted: OutOfFold = list(fold_by_fold(tables, self.folds, fitter))[-1]
        rows = [tables.rows[number] for number in predicted.grounded]
        search = DecodingSearch(rows, self.objective)
        share = max(
            _ENCODER_SHARES if "encoder.answer" in tables.names else (0.0,),
            key=lambda share: search.best_threshold(_blend(predicted.grounded, tables.grounded, share))[0],
        )
        grounded = _blend(predicted.grounded, tables.grounded, share)
        ungrounded = _blend(predicted.ungrounded, tables.ungrounded, share)
        decodings = search.best_decoding(grounded), search.best_decoding(ungrounded)
        trees = fitter(np.isin(tables.row_of, final))
        return Candidate(
            name,
            family,
            params,
            Marker(
                trees, tables.names, share, *decodings, calibrate(rows, [each.max() for each in ungrounded])
            ),
            search.value(grounded, decodings[0]),
            dict(zip(predicted.grounded, grounded, strict=True)),
            word_metrics(rows, grounded, decodings[0]),
            word_metrics(rows, ungrounded, decodings[1]),
        )


def _blend(probs: dict[int, np.ndarray], columns: Sequence[Columns], share: float) -> Probs:
    return [blended(each, columns[number], share) for number, each in probs.items()]

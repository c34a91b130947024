"""Refitting the steps from words to claims and from claims to the score, on labels of whole answers."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from halluspan.features.windows import Columns
from halluspan.fit.cases import Case, rescaled
from halluspan.judges.support.features import answer_table
from halluspan.judges.support.judge import Logistic, SupportJudge

# The prior's precision, in log-odds per standard deviation of a column: about what 16 answers would tell.
_PULL = 4.0
_BIAS_PULL = 0.25


def refitted(judge: SupportJudge, cases: Sequence[Case]) -> SupportJudge:
    wrong = np.array([case.wrong for case in cases])
    claim = shrunk_logistic(judge.scaling.claim, [case.claim_table for case in cases], wrong)
    answers = [answer_table(claim.probabilities(case.claim_table)) for case in cases]
    return rescaled(judge, claim=claim, answer=shrunk_logistic(judge.scaling.answer, answers, wrong))


def shrunk_logistic(prior: Logistic, tables: Sequence[Columns], wrong: np.ndarray) -> Logistic:
    """Each answer has a table, and is as wrong as its worst row. Few labels keep the weights near `prior`."""
    names = list(tables[0])
    matrix = np.column_stack([np.concatenate([table[name] for table in tables]) for name in names]).astype(
        float
    )
    sizes = [len(table[names[0]]) for table in tables]
    answer_of, last_rows = np.arange(len(tables)).repeat(sizes), np.cumsum(sizes) - 1
    weights = np.array([prior.weights.get(name, 0.0) for name in names])
    odds_before = matrix @ weights + prior.bias
    # The floor keeps a rare flag's weight from moving far on one answer.
    centre, spread = matrix.mean(0), np.maximum(matrix.std(0), 0.5)
    design = np.column_stack([(matrix - centre) / spread, np.ones(len(matrix))])
    pull = np.array([_PULL] * len(names) + [_BIAS_PULL])
    # Right and wrong answers weigh the same in all, so that the score stays a probability at even odds.
    shares = 0.5 / np.where(wrong, wrong.mean(), 1 - wrong.mean())

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds = odds_before + design @ change
        worst = np.lexsort((odds, answer_of))[last_rows]
        value = shares @ (np.logaddexp(0, odds[worst]) - wrong * odds[worst]) + pull @ change**2 / 2
        return value, (shares * (expit(odds[worst]) - wrong)) @ design[worst] + pull * change

    change = minimize(loss, np.zeros(len(pull)), jac=True, method="L-BFGS-B").x
    moved = change[:-1] / spread
    return Logistic(
        weights=dict(zip(names, (weights + moved).round(4).tolist(), strict=True)),
        bias=round(float(prior.bias + change[-1] - moved @ centre), 4),
    )

"""The report's tables: our scores per language, beside the contest's leaderboard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eval.measure import contest_scores
from eval.report_answers import Scored
from halluspan.errors import HalluspanError
from halluspan.records.rows import read_rows
from halluspan.training.metrics import ItemScores

_NAMES = {"iou": "IoU", "cor": "Cor"}

# Each team's score, by metric and language.
Leaderboard = dict[tuple[str, str], dict[str, float]]


@dataclass(frozen=True)
class Standing:
    label: str
    count: int
    ours: float
    interval: tuple[float, float]
    teams: dict[str, float]

    @property
    def best(self) -> tuple[str, float]:
        return max(self.teams.items(), key=lambda entry: entry[1])

    @property
    def place(self) -> int:
        return 1 + sum(score > self.ours for score in self.teams.values())


def read_leaderboard(path: Path) -> Leaderboard:
    """The file ranks the teams once for each metric, which its `ranking` column names."""
    leaderboard: Leaderboard = defaultdict(dict)
    for row in read_rows(path, ("team",)):
        fields = {name: str(value).strip() for name, value in row.checked_fields().items()}
        try:
            metric = fields["ranking"].lower()
            if not np.isfinite(score := float(fields[metric])):
                raise ValueError(score)
            leaderboard[metric, fields["lang"].lower()][fields["team"]] = score
        except (KeyError, ValueError) as error:
            raise HalluspanError(
                f"{row.where}: expected ranking, lang, team and the numbers iou and cor ({error})"
            ) from None
    return dict(leaderboard)


def score_tables(answers: Sequence[Scored], leaderboard: Leaderboard) -> dict[str, list[Standing]]:
    """By metric: a row for each language, then their mean, against the teams that entered all of them."""
    scores = contest_scores([each.record for each in answers], [each.predicted for each in answers])
    tables = {}
    for metric, each in scores.items():
        rows = [
            _standing(lang or "unknown", each.of(lang), leaderboard.get((metric, lang), {}))
            for lang in np.unique(each.langs).tolist()
        ]
        means = {
            team: float(np.mean([row.teams[team] for row in rows]))
            for team in rows[0].teams
            if all(team in row.teams for row in rows)
        }
        tables[_NAMES[metric]] = [*rows, _standing("mean", each, means)]
    return tables


def _standing(label: str, scores: ItemScores, teams: dict[str, float]) -> Standing:
    return Standing(label, len(scores.values), scores.mean(), scores.interval(), teams)

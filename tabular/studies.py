"""Optuna studies that resume, and that several processes may share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import optuna
import sqlalchemy
from optuna.trial import TrialState

from halluspan.console import note
from halluspan.errors import HalluspanError, require_extra
from halluspan.model.trees import Family
from tabular.families import FIRST_GUESS, Params, suggest

# In every study's name, with the data's fingerprint: a study is only ever continued on the same task.
_VERSION = 1
_ATTEMPTS = 4


def open_storage(url: str) -> optuna.storages.RDBStorage:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if url.startswith(("postgresql:", "postgres:")):
        require_extra("postgres", "psycopg")
        url = "postgresql+psycopg:" + url.partition(":")[2]
    for attempt in range(_ATTEMPTS):
        try:
            return optuna.storages.RDBStorage(url)
        except (sqlalchemy.exc.SQLAlchemyError, optuna.exceptions.OptunaError, ImportError) as error:
            # Workers that start together race to create the tables, and the loser tries again.
            cause = str(error.__cause__ or error).splitlines()[0]
            time.sleep(0.5 * attempt)
    raise HalluspanError(f"cannot open the study storage: {cause}")


@dataclass(frozen=True)
class Studies:
    storage: optuna.storages.RDBStorage
    fingerprint: str
    trials: int
    seed: int

    def best(self, title: str, family: Family, values: Callable[[Params], Iterator[float]]) -> Params:
        """Bring a study up to `trials` finished trials. `values` yields the objective after each fold."""
        study = optuna.create_study(
            storage=self.storage,
            study_name=f"v{_VERSION}-{family}-{title}-{self.fingerprint}",
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=1),
            load_if_exists=True,
        )
        if not study.get_trials(False, (TrialState.COMPLETE, TrialState.WAITING)):
            study.enqueue_trial(dict(FIRST_GUESS[family]))
        while len(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED))) < self.trials:
            trial = study.ask()
            # Seeded by the trial, so that resumed runs and fellow workers do not repeat each other.
            study.sampler = optuna.samplers.TPESampler(
                n_startup_trials=4, seed=self.seed * 10_000 + trial.number
            )
            outcome = _run_trial(study, trial, values(suggest(trial, family)))
            note(f"{family}, {title}, trial {trial.number + 1}/{self.trials}: {outcome}")
        return study.best_params


def _run_trial(study: optuna.Study, trial: optuna.Trial, values: Iterator[float]) -> str:
    for step, value in enumerate(values):
        trial.report(value, step)
        if trial.should_prune():
            study.tell(trial, state=TrialState.PRUNED)
            return f"pruned after fold {step + 1}"
    study.tell(trial, value)
    return f"{value:.4f}"

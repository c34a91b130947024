"""Each tree library's search space, and how it is fitted to soft labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from halluspan.model.trees import Booster, Family, tree_library

Params = Mapping[str, Any]
_BINS = 63

# Every study starts from these.
FIRST_GUESS: dict[Family, Params] = {
    "lightgbm": {
        "rounds": 200,
        "rate": 0.06,
        "columns": 0.25,
        "l2": 10.0,
        "leaves": 24,
        "leaf_rows": 40,
        "random": True,
    },
    "xgboost": {"rounds": 200, "rate": 0.04, "columns": 0.2, "l2": 10.0, "depth": 4, "leaf_rows": 40},
    "catboost": {"rounds": 200, "rate": 0.07, "columns": 0.2, "l2": 10.0, "depth": 5},
}


@dataclass(frozen=True)
class TrainingSet:
    table: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def joined(cls, sets: Sequence["TrainingSet"]) -> "TrainingSet":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in sets), strict=True)))

    def __getitem__(self, chosen: np.ndarray) -> "TrainingSet":
        return TrainingSet(self.table[chosen], self.targets[chosen], self.weights[chosen])


def suggest(trial: Any, family: Family) -> Params:
    trial.suggest_int("rounds", 100, 400, step=50)
    trial.suggest_float("rate", 0.02, 0.12, log=True)
    trial.suggest_float("columns", 0.1, 0.4)
    trial.suggest_float("l2", 1.0, 100.0, log=True)
    if family == "lightgbm":
        trial.suggest_int("leaves", 8, 48, log=True)
        trial.suggest_categorical("random", [True, False])
    else:
        trial.suggest_int("depth", 3, 6)
    if family != "catboost":
        trial.suggest_int("leaf_rows", 10, 200, log=True)
    return trial.params


def fit(family: Family, params: Params, data: TrainingSet, seed: int) -> Booster:
    data = TrainingSet(data.table, data.targets.clip(0, 1), data.weights / data.weights.mean())
    fitters = {"lightgbm": _fit_lightgbm, "xgboost": _fit_xgboost, "catboost": _fit_catboost}
    return Booster(family, fitters[family](params, data, seed))


def _fit_lightgbm(params: Params, data: TrainingSet, seed: int) -> Any:
    lightgbm = tree_library("lightgbm")

    settings = {
        "objective": "cross_entropy",
        "learning_rate": params["rate"],
        "feature_fraction": params["columns"],
        "lambda_l2": params["l2"],
        "num_leaves": params["leaves"],
        "min_data_in_leaf": min(params["leaf_rows"], len(data.table) // 20 + 1),
        "extra_trees": params["random"],
        "max_bin": _BINS,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    return lightgbm.train(
        settings, lightgbm.Dataset(data.table, data.targets, weight=data.weights), params["rounds"]
    )


def _fit_xgboost(params: Params, data: TrainingSet, seed: int) -> Any:
    import xgboost

    settings = {
        "objective": "binary:logistic",
        "eta": params["rate"],
        "colsample_bytree": params["columns"],
        "lambda": params["l2"],
        "max_depth": params["depth"],
        # XGBoost counts a leaf's rows by their second derivative, which is at most a quarter each.
        "min_child_weight": params["leaf_rows"] / 4,
        "max_bin": _BINS,
        "seed": seed,
    }
    return xgboost.train(
        settings, xgboost.DMatrix(data.table, data.targets, weight=data.weights), params["rounds"]
    )


def _fit_catboost(params: Params, data: TrainingSet, seed: int) -> Any:
    import catboost

    settings = {
        "loss_function": "CrossEntropy",
        "iterations": params["rounds"],
        "learning_rate": params["rate"],
        "rsm": params["columns"],
        "l2_leaf_reg": params["l2"],
        "depth": params["depth"],
        "border_count": _BINS,
        "random_seed": seed,
        "allow_writing_files": False,
        "verbose": False,
    }
    return catboost.CatBoost(settings).fit(data.table, data.targets, sample_weight=data.weights)

"""Time-series features of any per-word signal: its neighbours, its statistics, and its scaled forms."""

import numpy as np

Columns = dict[str, np.ndarray]
_WIDE_WINDOW = 8


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, skipping NaN."""
    known = ~np.isnan(values)
    return np.where(known, values, 0).sum(0) / known.sum(0)


def _statistics(values: np.ndarray) -> Columns:
    """Over the first axis, skipping NaN."""
    known = ~np.isnan(values)
    count, filled = known.sum(0), np.where(known, values, 0)
    mean = filled.sum(0) / count
    return {
        "mean": mean,
        "std": np.sqrt(np.maximum((filled**2).sum(0) / count - mean**2, 0)),
        "min": np.fmin.reduce(values),
        "max": np.fmax.reduce(values),
        "count": count,
    }


def _padded(signals: np.ndarray, reach: int) -> np.ndarray:
    edge = np.full((len(signals), reach), np.nan)
    return np.concatenate([edge, signals, edge], axis=1)


def _around(signals: np.ndarray, reach: int) -> np.ndarray:
    """The signals at each shift. Shifts come first, since numpy is slow to reduce a short last axis."""
    padded, length = _padded(signals, reach), signals.shape[1]
    return np.array([padded[:, shift : shift + length] for shift in range(2 * reach + 1)])


def windowed(signals: Columns, window: int) -> Columns:
    """Each signal, its `window` lags and leads, window and answer statistics, min-max and z-score."""
    values = np.array(list(signals.values()), dtype=float)
    near = _around(values, window)
    with np.errstate(invalid="ignore", divide="ignore"):
        answer, local = _statistics(values.T[:, :, None]), _statistics(near)
        middle = np.hstack([(answer["count"] - 1) // 2, answer["count"] // 2])
        answer["median"] = np.take_along_axis(np.sort(values), middle, 1).mean(1, keepdims=True)
        derived = {
            **{f"lag{step}": near[window - step] for step in range(1, window + 1)},
            **{f"lead{step}": near[window + step] for step in range(1, window + 1)},
            **{f"window_{name}": local[name] for name in ("mean", "std", "min", "max")},
            "wide_mean": _mean(_around(values, _WIDE_WINDOW)),
            **{f"answer_{name}": each.repeat(values.shape[1], 1) for name, each in answer.items()},
            "minmax": (values - answer["min"]) / (answer["max"] - answer["min"] + 1e-6),
            "zscore": (values - answer["mean"]) / (answer["std"] + 1e-4),
        }
    return signals | {
        f"{name}.{kind}": each[row] for row, name in enumerate(signals) for kind, each in derived.items()
    }


def neighbours(signals: Columns) -> Columns:
    """The light form, for signals that only need the word before and after."""
    padded = _padded(np.array(list(signals.values()), dtype=float), 1)
    return signals | {
        f"{name}.{kind}": shifted[row]
        for row, name in enumerate(signals)
        for kind, shifted in (("lag1", padded[:, :-2]), ("lead1", padded[:, 2:]))
    }


def opens_sentence(sentence_of: np.ndarray) -> np.ndarray:
    return sentence_of != np.concatenate([[-1], sentence_of[:-1]])


def per_sentence(reduce: np.ufunc, values: np.ndarray, sentence_of: np.ndarray) -> np.ndarray:
    """For each word, `reduce` over the words of its sentence."""
    starts = opens_sentence(sentence_of)
    return reduce.reduceat(values, starts.nonzero()[0])[starts.cumsum() - 1]

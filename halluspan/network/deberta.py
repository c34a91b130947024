"""What running a DeBERTa-v3 needs to know of its configuration."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Activations are rotated in blocks of this many before they are quantised.
BLOCK = 64


def is_supported(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") == "deberta-v2"
        and config.get("relative_attention", False)
        and config.get("share_att_key", False)
        and config.get("position_buckets", 0) > 0
        and sorted(config.get("pos_att_type") or ()) == ["c2p", "p2c"]
        and config.get("norm_rel_ebd") == "layer_norm"
        and config.get("hidden_act") == "gelu"
        and not config.get("position_biased_input", True)
        and not config.get("type_vocab_size")
        and not config.get("conv_kernel_size")
        and config["hidden_size"] % BLOCK == config["intermediate_size"] % BLOCK == 0
    )


def position_rows(config: Mapping[str, Any], length: int) -> tuple[np.ndarray, np.ndarray]:
    """The row of the position table, as query and as key, for each distance from length - 1 to -length."""
    buckets = config["position_buckets"]
    farthest = max(config.get("max_relative_positions", -1), 0) or config["max_position_embeddings"]
    exact = buckets // 2
    distance = np.arange(length - 1, -length - 1, -1)
    stretch = np.log(np.maximum(abs(distance), exact) / exact) / np.log((farthest - 1) / exact)
    bucket = np.where(
        abs(distance) <= exact, distance, np.sign(distance) * (np.ceil(stretch * (exact - 1)) + exact)
    )
    as_query, as_key = (np.clip(buckets + sign * bucket, 0, 2 * buckets - 1) for sign in (-1, 1))
    return as_query.astype(np.int64), as_key.astype(np.int64)


def position_inputs(config: Mapping[str, Any], length: int) -> dict[str, np.ndarray]:
    """The rows of the position table that are in use, and which of them each pair of tokens takes."""
    rows = position_rows(config, length)[1][:-1]
    pairs = sliding_window_view((rows - rows.min()).astype(np.int32), length)[::-1]
    ends = {"first_row": rows.min(), "end_row": rows.max() + 1}
    return {"pair_rows": pairs.copy()} | {name: np.array([at], np.int64) for name, at in ends.items()}

"""What running a DeBERTa-v3 needs to know of its configuration."""

from collections.abc import Mapping
from typing import Any

import numpy as np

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


def position_inputs(config: Mapping[str, Any], length: int) -> dict[str, np.ndarray]:
    """Which row of the position table each distance uses, from length - 1 down to -length."""
    buckets = config["position_buckets"]
    farthest = max(config.get("max_relative_positions", -1), 0) or config["max_position_embeddings"]
    exact = buckets // 2
    distance = np.arange(length - 1, -length - 1, -1)
    stretch = np.log(np.maximum(abs(distance), exact) / exact) / np.log((farthest - 1) / exact)
    bucket = np.where(
        abs(distance) <= exact, distance, np.sign(distance) * (np.ceil(stretch * (exact - 1)) + exact)
    )
    return {
        "key_rows": np.clip(buckets + bucket, 0, 2 * buckets - 1).astype(np.int64),
        "query_rows": np.clip(buckets - bucket, 0, 2 * buckets - 1).astype(np.int64),
        "skew_start": np.array([length - 1], np.int64),
        "skew_shape": np.array([length, 2 * length - 1], np.int64),
        "length": np.array([length], np.int64),
    }

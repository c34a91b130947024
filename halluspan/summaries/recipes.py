"""The paper's three models as data: cleaning, tokeniser, sizes, loss and schedule."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    arch: str
    embedding: int
    hidden: int
    """Recurrent units per direction."""
    longest_word: int | None
    """Cleaning drops longer words."""
    piece_stride: int | None
    """The step between a long word's pieces; None keeps words whole."""
    focal_gamma: float
    """0 is weighted cross-entropy."""
    schedule: Literal["one_cycle", "cosine"]
    learning_rate: float
    batch_size: int
    accumulation: int = 1
    mixed_precision: bool = True
    keep_best: Literal["f1", "loss"] = "f1"
    heads: int = 8
    dropout: float = 0.2
    epochs: int = 10
    patience: int = 3
    max_tokens: int = 256


RECIPES = {
    "bilstm": Recipe(
        "bilstm",
        embedding=256,
        hidden=512,
        longest_word=None,
        piece_stride=5,
        focal_gamma=0.0,
        schedule="one_cycle",
        learning_rate=1e-3,
        batch_size=16,
    ),
    "hybrid": Recipe(
        "hybrid",
        embedding=384,
        hidden=384,
        longest_word=49,
        piece_stride=3,
        focal_gamma=2.0,
        schedule="one_cycle",
        learning_rate=5e-4,
        batch_size=8,
        accumulation=2,
    ),
    "bigru": Recipe(
        "bigru",
        embedding=256,
        hidden=512,
        longest_word=50,
        piece_stride=None,
        focal_gamma=2.0,
        schedule="cosine",
        learning_rate=1e-3,
        batch_size=32,
        keep_best="loss",
    ),
}
GROUNDED = "grounded"
ARCHITECTURES = (GROUNDED, *RECIPES)

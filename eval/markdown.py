"""Figures as the Markdown tables that the docs hold."""

from collections.abc import Iterable, Sequence
from typing import Any

from halluspan.training.metrics import ItemScores


def with_interval(scores: ItemScores) -> str:
    low, high = scores.interval()
    return f"{scores.mean():.3f} ±{(high - low) / 2:.2f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any]) -> str:
        return (
            "| "
            + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
            + " |"
        )

    return "\n".join([f"### {title}\n", line(header), "|---" * len(header) + "|", *map(line, rows)]) + "\n\n"

"""What a run would cost, roughly, before anything is sent."""

import json
from collections.abc import Sequence

from autolabel.prompt import Request
from halluspan.console import note, print_table

Price = tuple[float, float]

# US dollars for a million tokens, in and out. The SDK holds no prices, so other models need --price.
_LIST_PRICES: dict[str, Price] = {"gpt-4o-mini": (0.15, 0.60)}
# Counting UTF-8 bytes and not characters allows for scripts that take more tokens.
_BYTES_PER_TOKEN = 4
_REPLY_OVERHEAD_TOKENS = 30
_BATCH_DISCOUNT = 0.5


def _tokens(text: str) -> int:
    return len(text.encode()) // _BYTES_PER_TOKEN


def tokens_sent(request: Request) -> int:
    return _tokens(json.dumps(request.body, ensure_ascii=False))


def print_estimate(
    requests: Sequence[Request], models: Sequence[str], price: Price | None, batch: bool
) -> None:
    table = []
    for model in dict.fromkeys(models):
        own = [request for request in requests if request.model == model]
        sent = sum(map(tokens_sent, own))
        # Quotes and their context together come to about the answer's length.
        received = sum(_tokens(request.record.answer) + _REPLY_OVERHEAD_TOKENS for request in own)
        cost = "unknown: pass --price IN OUT"
        if rates := price or _LIST_PRICES.get(model):
            dollars = (sent * rates[0] + received * rates[1]) / 1e6 * (_BATCH_DISCOUNT if batch else 1)
            cost = f"${dollars:,.4f}"
        table.append([model, len(own), sent, received, cost])
    print_table(["model", "requests", "tokens in", "tokens out", "estimated cost"], table)
    note("Nothing was sent. The estimate leaves out cached votes, and a reasoning model's hidden tokens.")

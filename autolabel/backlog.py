"""One model's requests that are still to run as batches, and how many of them may be enqueued at once."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from autolabel.cost import tokens_sent
from autolabel.prompt import Request


class Backlog:
    def __init__(self, requests: Sequence[Request], most_tokens: int) -> None:
        self._tokens = {request.key: tokens_sent(request) for request in requests}
        # Shortest first, so that a request too long for the account holds up no other.
        self._waiting = {each.key: each for each in sorted(requests, key=lambda each: self._tokens[each.key])}
        self._most_tokens = most_tokens

    def __len__(self) -> int:
        return len(self._waiting)

    def next_round(self) -> list[Request]:
        """As many as fit, and at least one: the count of tokens is only an estimate."""
        totals = accumulate(self._tokens[key] for key in self._waiting)
        fitting = sum(1 for _ in takewhile(lambda total: total <= self._most_tokens, totals))
        return list(self._waiting.values())[: max(fitting, 1)]

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._waiting.pop(key, None)

    def halve(self, refused: Iterable[str]) -> None:
        # An earlier run's batch may hold requests that this run does not know.
        sizes = [self._tokens.get(key, self._most_tokens) for key in refused]
        self._most_tokens = min(self._most_tokens, sum(sizes)) // 2

    def give_up(self) -> list[str]:
        keys = list(self._waiting)
        self._waiting.clear()
        return keys

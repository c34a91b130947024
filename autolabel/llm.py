"""Labelling by LLM votes: plan the requests, ask for those not yet answered, count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from autolabel.cache import Cache
from autolabel.prompt import Request
from autolabel.rows import Outcome
from autolabel.service import Service
from autolabel.votes import Vote, count_votes, read_vote
from halluspan.console import note
from halluspan.errors import require_extra
from halluspan.records.record import Record

# The newest "mini" in the SDK's list of chat models, which gives it no shutdown date.
DEFAULT_MODEL = "gpt-5.4-mini"
FORMER_DEFAULT_MODEL = "gpt-4o-mini"
DEFAULT_VOTES = 3


@dataclass(frozen=True)
class Panel:
    """Who votes, and how often each."""

    models: Sequence[str] = (DEFAULT_MODEL,)
    votes: int = DEFAULT_VOTES
    temperature: float | None = None

    def requests(self, record: Record) -> list[Request]:
        return [
            Request(record, model, vote, self.temperature)
            for model in dict.fromkeys(self.models)
            for vote in range(self.votes)
        ]


def unanswered(records: Sequence[Record], panel: Panel, cache: Cache, retry_failed: bool) -> list[Request]:
    """The distinct requests with no reply. A refusal or a broken reply is one, unless `retry_failed`."""
    requests = {request.key: request for record in records for request in panel.requests(record)}
    return [
        request
        for key, request in requests.items()
        if not (reply := cache.replies.get(key))
        or (retry_failed and read_vote(reply, request.record.answer).spans is None)
    ]


def point_to_former_votes(records: Sequence[Record], panel: Panel, cache: Cache) -> None:
    """A command that names no model would otherwise pay again, unawares, for rows that it has votes on."""
    former = replace(panel, models=[FORMER_DEFAULT_MODEL])
    submitted = {key for _, batch in cache.batches.items() for key in batch["keys"]}
    keys = {request.key for record in records for request in former.requests(record)}
    if paid := sum(key in submitted or bool(cache.replies.get(key)) for key in keys):
        note(
            f"warning: the default model is now {DEFAULT_MODEL}. The cache has {paid} votes of "
            f"{FORMER_DEFAULT_MODEL} on these rows; to use them, pass --model {FORMER_DEFAULT_MODEL}"
        )


def _ask(requests: Sequence[Request], service: Service, cache: Cache, batch: bool) -> dict[str, str]:
    require_extra("label", "openai")
    from autolabel.batch import ask_in_batches, open_batches
    from autolabel.direct import ask_directly

    if batch:
        return ask_in_batches(requests, service, cache)
    # What an earlier run submitted as a batch is paid for, so it is collected and not asked again.
    submitted = {key for keys in open_batches(requests, cache).values() for key in keys}
    failures = ask_directly([each for each in requests if each.key not in submitted], service, cache)
    return failures | ask_in_batches([each for each in requests if each.key in submitted], service, cache)


def label_with_llm(
    records: Sequence[Record],
    panel: Panel,
    service: Service,
    cache: Cache,
    batch: bool = False,
    retry_failed: bool = False,
) -> list[Outcome]:
    requests = unanswered(records, panel, cache, retry_failed)
    note(f"{len(records)} rows; {len(requests)} votes of {', '.join(panel.models)} are not in the cache.")
    failures = _ask(requests, service, cache, batch) if requests else {}

    def vote(request: Request) -> tuple[str, Vote]:
        reply = cache.replies.get(request.key)
        return request.model, read_vote(reply, request.record.answer) if reply else Vote(
            None, failures[request.key]
        )

    return [count_votes(record.answer, list(map(vote, panel.requests(record)))) for record in records]

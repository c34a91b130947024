"""Asking for votes through the Batch API: half the price, within a day."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from autolabel.backlog import Backlog
from autolabel.cache import Cache
from autolabel.prompt import Request
from autolabel.service import Service, describe_failure, do_not_retry_a_spent_quota
from autolabel.votes import reply_in
from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.storage import json_line

_MOST_REQUESTS = 50_000
_MOST_BYTES = 190_000_000
_ENDED = ("completed", "expired", "failed", "cancelled")


class _TooManyTokens(Exception):
    """The batch passed the account's limit on enqueued tokens, so none of it ran."""


def _input_files(requests: Sequence[Request]) -> Iterator[dict[str, bytes]]:
    """Each file's lines by key, within the API's limits."""
    lines: dict[str, bytes] = {}
    size = 0
    for request in requests:
        entry = {
            "custom_id": request.key,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": request.body,
        }
        line = json_line(entry).encode()
        if lines and (len(lines) == _MOST_REQUESTS or size + len(line) > _MOST_BYTES):
            yield lines
            lines, size = {}, 0
        lines[request.key] = line
        size += len(line)
    if lines:
        yield lines


def _submit(client: openai.OpenAI, requests: Sequence[Request], cache: Cache) -> None:
    """`requests` are for one model, since a batch may name only one."""
    for lines in _input_files(requests):
        file = client.files.create(file=("votes.jsonl", b"".join(lines.values())), purpose="batch")
        batch = client.batches.create(
            input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
        )
        cache.batches.put(batch.id, {"model": requests[0].model, "keys": list(lines)})
        note(f"Submitted batch {batch.id}: {len(lines)} requests. If you stop, a rerun collects it.")


def _wait(client: openai.OpenAI, batch_id: str, poll_seconds: float) -> openai.types.Batch:
    shown = None
    while (batch := client.batches.retrieve(batch_id)).status not in _ENDED:
        counts = batch.request_counts
        state = f"{batch.status}, {counts.completed}/{counts.total}" if counts else batch.status
        if state != shown:
            note(f"Batch {batch_id}: {state}")
            shown = state
        time.sleep(poll_seconds)
    return batch


def _result_lines(client: openai.OpenAI, batch: openai.types.Batch) -> Iterator[dict[str, Any]]:
    for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
        try:
            yield from map(
                json.loads, filter(bytes.strip, client.files.content(file_id).content.splitlines())
            )
        except ValueError as error:
            raise HalluspanError(f"batch {batch.id}: file {file_id} is not JSON Lines; run again") from error


def _collect(client: openai.OpenAI, batch_id: str, service: Service, cache: Cache) -> dict[str, str]:
    submitted = cache.batches.get(batch_id)
    try:
        batch = _wait(client, batch_id, service.poll_seconds)
        lines = list(_result_lines(client, batch))
    except openai.NotFoundError:
        cache.batches.remove(batch_id)
        return dict.fromkeys(submitted["keys"], f"the server no longer has batch {batch_id}")
    unanswered = dict.fromkeys(
        submitted["keys"], f"batch {batch_id} ended as {batch.status} without this vote"
    )
    errors = {}
    for line in lines:
        key, response = line.get("custom_id", ""), line.get("response") or {}
        if key not in unanswered:
            continue
        if reply := reply_in(response.get("body")):
            cache.replies.put(key, reply)
            del unanswered[key]
        else:
            errors[key] = (
                response.get("status_code"),
                line.get("error") or (response.get("body") or {}).get("error"),
            )
    # Only now may a failure end the run: what was paid for is cached, and the rest can be sent again.
    cache.batches.remove(batch_id)
    for error in (batch.errors.data or []) if batch.errors else []:
        if error.code == "token_limit_exceeded":
            raise _TooManyTokens(error.message)
        cause = describe_failure(None, error.model_dump(), submitted["model"])
        unanswered = dict.fromkeys(unanswered, f"batch {batch_id} {batch.status}: {cause}")
    return unanswered | {key: describe_failure(*error, submitted["model"]) for key, error in errors.items()}


def open_batches(requests: Sequence[Request], cache: Cache) -> dict[str, list[str]]:
    """The keys in each submitted, uncollected batch that holds any of `requests`."""
    keys = {request.key for request in requests}
    return {
        name: batch["keys"] for name, batch in cache.batches.items() if not keys.isdisjoint(batch["keys"])
    }


def _ask_in_rounds(
    client: openai.OpenAI, requests: Sequence[Request], service: Service, cache: Cache
) -> dict[str, str]:
    """The limit on enqueued tokens counts every unfinished batch, so a round waits for the one before."""
    failures: dict[str, str] = {}
    backlogs = {
        model: Backlog([request for request in requests if request.model == model], service.batch_tokens)
        for model in dict.fromkeys(request.model for request in requests)
    }
    while any(backlogs.values()):
        busy = {cache.batches.get(batch_id)["model"] for batch_id in open_batches(requests, cache)}
        for model, backlog in backlogs.items():
            if model not in busy:
                _submit(client, backlog.next_round(), cache)
        for batch_id, keys in open_batches(requests, cache).items():
            backlog = backlogs[cache.batches.get(batch_id)["model"]]
            try:
                failures |= _collect(client, batch_id, service, cache)
                backlog.remove(keys)
            except _TooManyTokens as error:
                if len(keys) > 1:
                    backlog.halve(keys)
                    note(f"Batch {batch_id} passed the account's limit on enqueued tokens; splitting it.")
                else:
                    cause = f"the account's limit on enqueued tokens leaves no room for this request: {error}"
                    failures |= dict.fromkeys(backlog.give_up(), cause)
    return failures


def ask_in_batches(requests: Sequence[Request], service: Service, cache: Cache) -> dict[str, str]:
    """Submit what is in no open batch, cache every reply, and return, by key, why the others got none."""
    if not requests:
        return {}
    http_client = openai.DefaultHttpxClient(event_hooks={"response": [do_not_retry_a_spent_quota]})
    try:
        with openai.OpenAI(**service.client_options(), http_client=http_client) as client:
            return _ask_in_rounds(client, requests, service, cache)
    except openai.NotFoundError as error:
        raise HalluspanError(
            "this server has no Batch API; leave out --batch, or check --base-url"
        ) from error
    except openai.APIStatusError as error:
        cause = describe_failure(error.status_code, error.body, requests[0].model)
        raise HalluspanError(f"the Batch API failed with {cause}. Run again to go on from here") from error
    except openai.APIConnectionError as error:
        raise HalluspanError(
            f"the Batch API cannot be reached: {error} Run again to go on from here"
        ) from error

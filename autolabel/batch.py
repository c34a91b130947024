"""Asking for votes through the Batch API: half the price, within a day."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from autolabel.cache import Cache
from autolabel.prompt import Request
from autolabel.service import Service, describe_failure
from autolabel.votes import reply_in
from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.storage import json_line

_MOST_REQUESTS = 50_000
_MOST_BYTES = 190_000_000
_ENDED = ("completed", "expired", "failed", "cancelled")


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
    # A batch may name only one model.
    for model in dict.fromkeys(request.model for request in requests):
        for lines in _input_files([request for request in requests if request.model == model]):
            file = client.files.create(file=("votes.jsonl", b"".join(lines.values())), purpose="batch")
            batch = client.batches.create(
                input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
            )
            cache.batches.put(batch.id, {"model": model, "keys": list(lines)})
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
        cause = describe_failure(None, error.model_dump(), submitted["model"])
        unanswered = dict.fromkeys(unanswered, f"batch {batch_id} {batch.status}: {cause}")
    return unanswered | {key: describe_failure(*error, submitted["model"]) for key, error in errors.items()}


def open_batches(requests: Sequence[Request], cache: Cache) -> dict[str, list[str]]:
    """The keys in each submitted, uncollected batch that holds any of `requests`."""
    keys = {request.key for request in requests}
    return {
        name: batch["keys"] for name, batch in cache.batches.items() if not keys.isdisjoint(batch["keys"])
    }


def ask_in_batches(requests: Sequence[Request], service: Service, cache: Cache) -> dict[str, str]:
    """Submit what is in no open batch, cache every reply, and return, by key, why the others got none."""
    if not requests:
        return {}
    submitted = {key for keys in open_batches(requests, cache).values() for key in keys}
    failures: dict[str, str] = {}
    try:
        with openai.OpenAI(**service.client_options()) as client:
            _submit(client, [request for request in requests if request.key not in submitted], cache)
            for batch_id in open_batches(requests, cache):
                failures |= _collect(client, batch_id, service, cache)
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
    return failures

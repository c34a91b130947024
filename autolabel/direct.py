"""Asking for votes now, many at a time. The SDK does the backing off."""

import asyncio
from collections.abc import Iterator, Sequence

import openai

from autolabel.cache import Cache
from autolabel.prompt import Request
from autolabel.service import Service, describe_failure, do_not_retry_a_spent_quota_async
from autolabel.votes import reply_in
from halluspan.console import progress
from halluspan.errors import HalluspanError

_OUTAGES_IN_A_ROW_BEFORE_STOPPING = 32


class _Asker:
    def __init__(self, service: Service, cache: Cache) -> None:
        http_client = openai.DefaultAsyncHttpxClient(
            event_hooks={"response": [do_not_retry_a_spent_quota_async]}
        )
        self.client = openai.AsyncOpenAI(**service.client_options(), http_client=http_client)
        self.failures: dict[str, str] = {}
        self._cache = cache
        self._outages_in_a_row = 0

    def _outage(self, cause: str) -> str:
        self._outages_in_a_row += 1
        if self._outages_in_a_row >= _OUTAGES_IN_A_ROW_BEFORE_STOPPING:
            raise HalluspanError(
                f"{self._outages_in_a_row} requests in a row to {self.client.base_url.host} failed, the last "
                f"with: {cause}. Run again to go on from here"
            )
        return cause

    async def _ask(self, request: Request) -> str | None:
        """Cache the reply, or return why there is none."""
        try:
            response = await self.client.chat.completions.with_raw_response.create(**request.body)
        except openai.APIStatusError as error:
            cause = describe_failure(error.status_code, error.body, request.model)
            # A row that is too long, say, tells nothing about the server's health.
            return self._outage(cause) if error.status_code == 429 or error.status_code >= 500 else cause
        except openai.APITimeoutError:
            return self._outage("timed out")
        except openai.APIConnectionError as error:
            return self._outage(f"cannot connect ({error.__cause__})")
        try:
            reply = reply_in(response.http_response.json())
        except ValueError:
            reply = None
        if reply is None:
            return self._outage("the server's response is not a chat completion")
        self._cache.replies.put(request.key, reply)
        self._outages_in_a_row = 0
        return None

    async def work(self, requests: Iterator[Request], finished: asyncio.Queue[None]) -> None:
        for request in requests:
            if failure := await self._ask(request):
                self.failures[request.key] = failure
            finished.put_nowait(None)


async def _show_progress(finished: asyncio.Queue[None], total: int) -> None:
    for _ in progress(range(total), "Votes"):
        await finished.get()


async def _ask_all(requests: Sequence[Request], service: Service, cache: Cache) -> dict[str, str]:
    asker, waiting, finished = _Asker(service, cache), iter(requests), asyncio.Queue[None]()
    try:
        async with asker.client, asyncio.TaskGroup() as tasks:
            tasks.create_task(_show_progress(finished, len(requests)))
            for _ in range(service.concurrency):
                tasks.create_task(asker.work(waiting, finished))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return asker.failures


def ask_directly(requests: Sequence[Request], service: Service, cache: Cache) -> dict[str, str]:
    """Cache each request's reply, and return, by key, why the others got none."""
    return asyncio.run(_ask_all(requests, service, cache)) if requests else {}

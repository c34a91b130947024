"""What a request passes on its way to the detector: the key, the queue, the size limit and parsing."""

import asyncio
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from halluspan.errors import HalluspanError
from halluspan.limits import check_probability

# An upload holds a place in the queue, so one that stalls must give it back.
_UPLOAD_SECONDS = 60
_RETRY_SECONDS = 1


def check_key(request: Request, key: str) -> None:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offered = (bearer.strip() if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", ""))
    if not any(secrets.compare_digest(each.encode(), key.encode()) for each in offered):
        raise HTTPException(
            401, "missing or wrong API key; send Authorization: Bearer KEY", {"WWW-Authenticate": "Bearer"}
        )


@dataclass
class Queue:
    """Used from the event loop alone, so it needs no lock."""

    size: int
    pending: int = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.pending >= self.size:
            raise HTTPException(
                503, "the queue is full; try again shortly", {"Retry-After": str(_RETRY_SECONDS)}
            )
        self.pending += 1
        try:
            yield
        finally:
            self.pending -= 1


async def read_body(request: Request, limit: int) -> bytearray:
    too_large = HTTPException(413, f"the body is over the limit of {limit:,} bytes (--max-body-bytes)")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            # A chunked body declares no length.
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"the body took over {_UPLOAD_SECONDS} seconds to arrive") from None
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut off") from None
    return body


def parse_json(body: bytearray) -> Any:
    try:
        return json.loads(body.decode("utf-8-sig"), parse_constant=_constant)
    except ValueError as error:
        raise HTTPException(400, f"the body is not valid JSON in UTF-8: {error}") from None


def threshold_of(in_url: str | None, records: list[Any]) -> float | None:
    """A request has one threshold, given in its URL or in every record."""
    try:
        default = None if in_url is None else float(in_url)
        own = (record.get("threshold") for record in records if isinstance(record, dict))
        thresholds = [default if each is None else each for each in own] or [default]
        for each in (default, *thresholds):
            check_probability("threshold", each)
    except (ValueError, OverflowError, HalluspanError):
        raise HTTPException(422, "threshold must be a number between 0 and 1") from None
    if len(set(thresholds)) > 1:
        raise HTTPException(422, "the records' thresholds differ; a request has one, such as ?threshold=0.7")
    return thresholds[0]


def _constant(name: str) -> float:
    """Infinities pass, because some LLM servers write them as logprobs."""
    if name == "NaN":
        raise ValueError("NaN is not a JSON value; send null")
    return float(name)

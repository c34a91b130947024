"""What `Detector.stream` and `Detector.astream` return."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, Self

from halluspan.errors import HalluspanError
from halluspan.result import Claim, Result
from halluspan.streaming.chunks import text_of
from halluspan.streaming.growing import GrowingAnswer


class _Stream:
    def __init__(self, answer: GrowingAnswer) -> None:
        self._answer = answer

    @property
    def text(self) -> str:
        """The answer so far, which the claims' offsets point into."""
        return self._answer.text

    @property
    def result(self) -> Result:
        """What `detect` gives for the whole answer."""
        if self._answer.result is None:
            raise HalluspanError("the stream has not reached its end, so there is no result")
        return self._answer.result


class ClaimStream(_Stream):
    def __init__(self, answer: GrowingAnswer, chunks: Iterable[Any]) -> None:
        if not isinstance(chunks, Iterable):
            raise HalluspanError("stream takes an iterable of chunks; for an async one, use astream")
        super().__init__(answer)
        self._claims = self._read(chunks)

    def _read(self, chunks: Iterable[Any]) -> Iterator[Claim]:
        for chunk in chunks:
            yield from self._answer.extend(text_of(chunk))
        yield from self._answer.finish()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Claim:
        return next(self._claims)


class AsyncClaimStream(_Stream):
    def __init__(self, answer: GrowingAnswer, chunks: AsyncIterable[Any]) -> None:
        if not isinstance(chunks, AsyncIterable):
            raise HalluspanError("astream takes an async iterable of chunks; for a plain one, use stream")
        super().__init__(answer)
        self._claims = self._read(chunks)

    async def _read(self, chunks: AsyncIterable[Any]) -> AsyncIterator[Claim]:
        async for chunk in chunks:
            async for claim in _in_a_thread(self._answer.extend(text_of(chunk))):
                yield claim
        async for claim in _in_a_thread(self._answer.finish()):
            yield claim

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Claim:
        return await anext(self._claims)


async def _in_a_thread(claims: Iterator[Claim]) -> AsyncIterator[Claim]:
    while claim := await asyncio.to_thread(lambda: next(claims, None)):
        yield claim

"""A request's turn on a thread, which ends early if its client goes or its time runs out."""

import asyncio
from collections.abc import Callable

from fastapi import HTTPException, Request, Response

from halluspan.interruption import request_scope


class Turns:
    def __init__(self, at_once: int, seconds: float) -> None:
        self._free, self._seconds = asyncio.Semaphore(at_once), seconds

    async def run(self, request: Request, work: Callable[[], Response]) -> Response:
        """The request's body must have been read. The wait for a turn counts towards its time."""
        with request_scope():
            turn, gone = asyncio.create_task(self._in_turn(work)), asyncio.create_task(_departure(request))
            try:
                done, _ = await asyncio.wait(
                    [turn, gone], timeout=self._seconds, return_when=asyncio.FIRST_COMPLETED
                )
            finally:
                turn.cancel()
                gone.cancel()
        if turn in done:
            return turn.result()
        if gone in done:
            raise HTTPException(408, "the client stopped waiting")
        raise HTTPException(
            504, f"the request took over {self._seconds:g} seconds (--request-timeout); send less at once"
        )

    async def _in_turn(self, work: Callable[[], Response]) -> Response:
        await self._free.acquire()
        thread = asyncio.create_task(asyncio.to_thread(work))
        # A thread outlives its request until the next checkpoint, and keeps its turn that long.
        thread.add_done_callback(self._end_turn)
        await asyncio.wait([thread])
        return thread.result()

    def _end_turn(self, thread: asyncio.Task[Response]) -> None:
        self._free.release()
        if not thread.cancelled():
            thread.exception()  # Or asyncio would log each interruption as an error that nobody saw.


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass

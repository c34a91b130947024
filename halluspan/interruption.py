"""Stopping work that nobody waits for any more. A thread cannot be killed, so the work has to ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from halluspan.errors import HalluspanError

_unwanted: ContextVar[Event | None] = ContextVar("unwanted", default=None)


class Interrupted(HalluspanError):
    """The request was abandoned or is late. This is no fault of a row, so a catch for those lets it pass."""


def checkpoint() -> None:
    """Raise Interrupted if the current request is over; outside a request, do nothing.

    A pool's threads do not inherit the request: run their work in a `contextvars.copy_context()`.
    """
    if (unwanted := _unwanted.get()) and unwanted.is_set():
        raise Interrupted("the request was abandoned, or passed its time limit")


@contextmanager
def request_scope() -> Iterator[Event]:
    """Work in this context stops at its next checkpoint once the event is set, as it is on leaving."""
    unwanted = Event()
    token = _unwanted.set(unwanted)
    try:
        yield unwanted
    finally:
        unwanted.set()
        _unwanted.reset(token)

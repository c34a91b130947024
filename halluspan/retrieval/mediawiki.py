"""Requests to a MediaWiki API that keep to its etiquette, and stop when it cannot be reached."""

import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx2

from halluspan.errors import HalluspanError
from halluspan.interruption import checkpoint

_TIMEOUT_SECONDS = 10.0
_ATTEMPTS = 3
_REQUESTS_AT_ONCE = 3
_FIRST_RETRY_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 65.0
_FAILURES_BEFORE_PAUSE = 3
_FIRST_PAUSE_SECONDS = 60.0
_MOST_DOUBLINGS = 4
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_BUSY_CODES = ("maxlag", "ratelimited", "cirrussearch-too-busy-error", "cirrussearch-backend-error")


@dataclass
class _Health:
    """Kept for each wiki, so that a language without one does not stop the others."""

    failures: int = 0
    paused_until: float = 0.0
    cause: str = ""


class _Unavailable(HalluspanError):
    """The wiki is down or busy, so the next request would fail too."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class MissingPage(HalluspanError):
    """It may have been deleted since a search found it."""


class MediaWiki:
    def __init__(self, contact: str) -> None:
        agent = f"halluspan/1 ({quote(contact, safe='@:/+<>;,?=& ') or 'no contact given'})"
        self._client = httpx2.Client(
            headers={"User-Agent": agent}, timeout=_TIMEOUT_SECONDS, follow_redirects=True
        )
        self._advice = "" if contact else "; set HALLUSPAN_CONTACT to your email address for a higher limit"
        self._slots = threading.Semaphore(_REQUESTS_AT_ONCE)
        self._health: dict[str, _Health] = {}

    def query(self, url: str, parameters: dict[str, Any]) -> Any:
        """The reply's member that is named after the action, which is `query` unless `parameters` has one."""
        health = self._health.setdefault(url, _Health())
        with self._slots:
            if (left := health.paused_until - time.monotonic()) > 0:
                raise HalluspanError(f"{health.cause}; not trying again for {left:.0f} s")
            try:
                reply = self._with_retries(url, parameters)
            except _Unavailable as error:
                health.failures, health.cause = health.failures + 1, str(error)
                doublings = health.failures - _FAILURES_BEFORE_PAUSE
                pause = _FIRST_PAUSE_SECONDS * 2 ** min(doublings, _MOST_DOUBLINGS) if doublings >= 0 else 0
                health.paused_until = time.monotonic() + max(pause, error.retry_after)
                raise
        health.failures = 0
        return reply

    def _with_retries(self, url: str, parameters: dict[str, Any]) -> Any:
        parameters = {"action": "query", "format": "json", "maxlag": 5, **parameters}
        for attempt in range(1, _ATTEMPTS + 1):
            checkpoint()
            response = self._get(url, parameters)
            body = _json_object(response)
            code = body["error"].get("code") if isinstance(body.get("error"), dict) else None
            if response.is_success and parameters["action"] in body:
                return body[parameters["action"]]
            if code == "missingtitle":
                raise MissingPage(code)
            cause = str(
                code or ("not a MediaWiki reply" if response.is_success else f"HTTP {response.status_code}")
            )
            if code and code not in _BUSY_CODES:
                raise HalluspanError(cause)
            asked_wait = _retry_after(response)
            if not (code or response.status_code in _BUSY_STATUSES):
                break
            if attempt == _ATTEMPTS or asked_wait > _LONGEST_WAIT_SECONDS:
                break
            _wait(asked_wait or _FIRST_RETRY_SECONDS * attempt)
        raise _Unavailable(cause + (self._advice if response.status_code in (403, 429) else ""), asked_wait)

    def _get(self, url: str, parameters: dict[str, Any]) -> httpx2.Response:
        try:
            return self._client.get(url, params=parameters)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _Unavailable(f"{type(error).__name__}: {error}") from error


def _wait(seconds: float) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        checkpoint()
        time.sleep(min(left, 0.25))


def _json_object(response: httpx2.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _retry_after(response: httpx2.Response) -> float:
    """The header holds seconds or a date."""
    value = response.headers.get("Retry-After", "")
    try:
        if value.isdecimal():
            return float(value)
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0.0)
    except (ValueError, TypeError):
        return 0.0

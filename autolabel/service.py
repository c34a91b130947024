"""The connection to an OpenAI-compatible server, and which of its failures end the run."""

import os
from dataclasses import dataclass
from typing import Any

import httpx2

from halluspan.errors import HalluspanError, require_extra

_SPENT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_hard_limit_reached",
    "billing_not_active",
    "usage_limit_exceeded",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
)
_NO_SUCH_MODEL = ("model_not_found", "model_deprecated", "model_decommissioned")


@dataclass(frozen=True)
class Service:
    base_url: str | None = None
    concurrency: int = 16
    retries: int = 5
    timeout: float = 120
    poll_seconds: float = 30
    batch_tokens: int = 2_000_000

    def client_options(self) -> dict[str, Any]:
        require_extra("label", "openai")
        base_url = self.base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise HalluspanError(
                "OPENAI_API_KEY is not set. Set it, name another server with --base-url, "
                "or label without a key with --teacher full"
            )
        if base_url and not base_url.lower().startswith(("http://", "https://")):
            raise HalluspanError(f"--base-url {base_url}: must start with http:// or https://")
        # The SDK insists on a key, although a local server needs none.
        return {
            "api_key": key or "none",
            "base_url": base_url,
            "max_retries": self.retries,
            "timeout": self.timeout,
        }


def do_not_retry_a_spent_quota(response: httpx2.Response) -> None:
    """The SDK waits out every 429, but this one does not pass by waiting."""
    if response.status_code == 429 and any(code.encode() in response.read() for code in _SPENT):
        response.headers["x-should-retry"] = "false"


async def do_not_retry_a_spent_quota_async(response: httpx2.Response) -> None:
    if response.status_code == 429:
        await response.aread()
        do_not_retry_a_spent_quota(response)


def describe_failure(status: int | None, error: Any, model: str) -> str:
    """Why one request failed. Raises if every further request would fail the same way."""
    details = error if isinstance(error, dict) else {"message": error}
    codes = (details.get("code"), details.get("type"))
    message = str(details.get("message") or "no reason given")
    if status == 401:
        # The server's own message may repeat the key.
        raise HalluspanError("the server rejected the API key; check OPENAI_API_KEY")
    if status == 402 or any(code in _SPENT for code in codes):
        raise HalluspanError(f"the account's quota is spent or its billing is off: {message}")
    if status in (404, 410) or any(code in _NO_SUCH_MODEL for code in codes):
        raise HalluspanError(
            f"the server has no model '{model}': it may have been retired. Choose another with --model, "
            f"or check --base-url. The server said: {message}"
        )
    if status == 403:
        raise HalluspanError(f"the API key may not use '{model}'; check it, or change --model: {message}")
    return f"{f'HTTP {status}' if status else details.get('code') or 'failed'}: {message}"

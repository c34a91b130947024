"""What programs write for programs, spelled out: timestamps, ISO durations and Python's dates."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import regex

from halluspan.evidence.json_units import key_words

_MOMENT_KEY = regex.compile(
    r"(?i)\b(?:at|time|timestamp|ts|date|created|updated|modified|expires|expiry|exp|iat|start|end|due|dt"
    r"|login|seen)$"
)
# In seconds or milliseconds, from 2001 to 2039.
_TIMESTAMP = regex.compile(r"(?P<seconds>(?:1\d|2[01])\d{8})(?:\d{3}|\.\d+)?")
_DURATION = regex.compile(
    r"P(?=T?\d)(?:(?P<years>\d+)Y)?(?:(?P<months>\d+)M)?(?:(?P<weeks>\d+)W)?(?:(?P<days>\d+)D)?"
    r"(?:T(?=\d)(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>[\d.]+)S)?)?"
)
_PYTHON_DATE = regex.compile(
    r"\b(?:datetime\.)?date(?:time)?\((\d{4}(?:, \d{1,6}){2,6})(?:, tzinfo=[\w.]+)?\)"
)
_DECIMAL = regex.compile(r"\bDecimal\(('[-\d.]+')\)")
_DEEPEST, _MOST_CENTS = 50, 10**15
_WITHOUT_CENTS = "bif clp djf gnf jpy kmf krw mga pyg rwf ugx vnd vuv xaf xof xpf"
_STRIPE_AMOUNT = regex.compile(r"(?:unit_)?amount(?:_\w+)?|(?:sub)?total")


def _python_date(match: regex.Match[str]) -> str:
    parts = zip(("'{}", "-{:02}", "-{:02}", " {:02}", ":{:02}"), map(int, match[1].split(", ")), strict=False)
    return "".join(form.format(part) for form, part in parts) + "'"


def without_calls(printed: str) -> str:
    """A query's rows as Python prints them, with literals for its dates and decimals."""
    return _DECIMAL.sub(r"\1", _PYTHON_DATE.sub(_python_date, printed))


def _field(key: Any, value: Any, record: Mapping[Any, Any], depth: int) -> Any:
    # Stripe names each record's kind, writes currencies in lower case, and gives money in cents.
    currency = record.get("currency") if "object" in record and type(value) is int else None
    if str(currency).islower() and str(currency) not in _WITHOUT_CENTS and _STRIPE_AMOUNT.fullmatch(str(key)):
        return f"{value / 100:.2f} ({value} cents)" if abs(value) < _MOST_CENTS else value
    stamp = isinstance(value, int | float | str) and _TIMESTAMP.fullmatch(str(value))
    if stamp and _MOMENT_KEY.search(key_words(key)):
        return f"{datetime.fromtimestamp(int(stamp['seconds']), UTC):%Y-%m-%d %H:%M} UTC ({value})"
    return spelled_out(value, depth + 1)


def spelled_out(data: Any, depth: int = 0) -> Any:
    """Of the same shape, so that paths hold. What is nested deeper than _DEEPEST stays as it is."""
    if depth > _DEEPEST:
        return data
    if isinstance(data, Mapping):
        return {key: _field(key, value, data, depth) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [spelled_out(each, depth + 1) for each in data]
    if isinstance(data, str) and (duration := _DURATION.fullmatch(data)):
        return (
            " ".join(
                f"{count} {unit[:-1] if count == '1' else unit}"
                for unit, count in duration.groupdict().items()
                if count
            )
            + f" ({data})"
        )
    return data

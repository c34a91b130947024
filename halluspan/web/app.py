"""The routes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from halluspan.detector import Detector
from halluspan.interruption import checkpoint
from halluspan.records.record import BadRecord
from halluspan.result import Result
from halluspan.web import schema
from halluspan.web.intake import Queue, check_key, parse_json, read_body, threshold_of
from halluspan.web.metrics import Metrics
from halluspan.web.turns import Turns
from halluspan.web.view import served_page, view_of

# Two, so that one long request does not hold up the rest; more would only starve the event loop.
_CHECKED_AT_ONCE = 2
_REFUSALS = {
    400: "The body is not valid JSON, or is nested too deeply.",
    401: "The server has an API key, and the request does not.",
    408: "The body arrived too slowly.",
    413: "The body has too many bytes or records.",
    422: "The record cannot be checked, the threshold is wrong, or the body is neither a record nor a list.",
    503: "The queue is full. Retry-After gives the seconds to wait.",
    504: "The request passed the server's time limit.",
}

Present = Callable[[Result | BadRecord], dict[str, Any]]


@dataclass(frozen=True)
class Settings:
    model_name: str
    api_key: str | None = field(repr=False)
    queue_size: int
    max_body_bytes: int
    max_records: int
    request_timeout: float = 600


def create_app(detector: Detector, settings: Settings) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(title="halluspan", version=version("halluspan"), docs_url=None, redoc_url=None)
    queue, turns = Queue(settings.queue_size), Turns(_CHECKED_AT_ONCE, settings.request_timeout)
    page = served_page(settings.model_name, settings.api_key is not None)
    metrics = Metrics(lambda: queue.pending)

    def admit(request: Request) -> None:
        if settings.api_key is not None:
            check_key(request, settings.api_key)

    async def respond(request: Request, present: Present) -> Response:
        def counted(outcome: Result | BadRecord) -> dict[str, Any]:
            metrics.count(outcome)
            return present(outcome)

        with metrics.request():
            admit(request)
            with queue.place():
                body, in_url = (
                    await read_body(request, settings.max_body_bytes),
                    request.query_params.get("threshold"),
                )
                return await turns.run(
                    request, lambda: _checked(detector, body, in_url, settings.max_records, counted)
                )

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return _json({"error": error.detail}, error.status_code, error.headers)

    @app.post(
        "/v1/detect",
        operation_id="detect",
        response_model=schema.Row | list[schema.Row | schema.ErrorRow],
        responses={code: {"model": schema.Refusal, "description": why} for code, why in _REFUSALS.items()},
    )
    async def detect(request: Request) -> Response:
        """A record gives a row. A list gives a list in the same order, with an error row for a bad record."""
        return await respond(request, lambda outcome: outcome.to_dict())

    @app.get("/health", operation_id="health")
    async def health() -> schema.Health:
        """Needs no key, and never waits in the queue."""
        return schema.Health(
            status="ok", model=settings.model_name, pending=queue.pending, queue_size=queue.size
        )

    @app.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def scrape(request: Request) -> Response:
        """For Prometheus. Needs the key if the server has one, and never waits in the queue."""
        admit(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page)

    @app.post("/_view", include_in_schema=False)
    async def view(request: Request) -> Response:
        return await respond(request, view_of)

    _describe_request(app, settings)
    return app


def _checked(
    detector: Detector, body: bytearray, threshold_in_url: str | None, max_records: int, present: Present
) -> Response:
    try:
        given = parse_json(body)
        records = given if isinstance(given, list) else [given]
        if len(records) > max_records:
            raise HTTPException(
                413,
                f"the list has {len(records):,} records, over the limit of {max_records:,} (--max-records)",
            )
        threshold = threshold_of(threshold_in_url, records)
        rows = list(map(present, detector.detect_many(_while_wanted(records), threshold=threshold)))
    except RecursionError:
        raise HTTPException(400, "the body is nested too deeply") from None
    if isinstance(given, list):
        return _json(rows)
    if "error" in rows[0]:
        raise HTTPException(422, rows[0]["error"].removeprefix("record 1: "))
    return _json(rows[0])


def _while_wanted(records: Iterable[Any]) -> Iterator[Any]:
    for record in records:
        checkpoint()
        yield record


def _json(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # An error may quote a lone surrogate, for which a backslash escape is also JSON's own.
    body = json.dumps(content, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


def _describe_request(app: FastAPI, settings: Settings) -> None:
    """The route reads its own body and key, so they are added to the document that FastAPI keeps."""
    document = app.openapi()
    operation, components = document["paths"]["/v1/detect"]["post"], document["components"]
    body = TypeAdapter[Any](schema.Record | list[schema.Record]).json_schema(
        ref_template="#/components/schemas/{model}"
    )
    components["schemas"] |= body.pop("$defs")
    body["anyOf"][1]["maxItems"] = settings.max_records
    operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    operation["parameters"] = [
        {
            "name": "threshold",
            "in": "query",
            "description": schema.THRESHOLD,
            "schema": {"type": "number", "minimum": 0, "maximum": 1},
        }
    ]
    operation["responses"]["503"]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    if settings.api_key is not None:
        components["securitySchemes"] = {
            "bearer": {"type": "http", "scheme": "bearer"},
            "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        }
        operation["security"] = [{name: []} for name in components["securitySchemes"]]
        document["paths"]["/metrics"]["get"]["security"] = operation["security"]

"""`halluspan serve`."""

import math
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

import typer

from halluspan.cli import options
from halluspan.cli.options import Device, Mode
from halluspan.console import note
from halluspan.errors import HalluspanError, require_extra
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    api_key: Annotated[
        str | None,
        typer.Option(envvar="HALLUSPAN_API_KEY", help="Require this key, as Authorization: Bearer KEY."),
    ] = None,
    queue_size: Annotated[
        int, typer.Option(min=1, help="Requests held at once, running or waiting; one more gets 503.")
    ] = 32,
    max_body_bytes: Annotated[int, typer.Option(min=1, help="Refuse a larger request.")] = 16_000_000,
    max_records: Annotated[int, typer.Option(min=1, help="Refuse a longer list.")] = 1000,
    request_timeout: Annotated[
        float, typer.Option(min=0.001, help="Seconds for a request to wait and be checked; then it gets 504.")
    ] = 600,
    model: options.ModelOption = "full",
    mode: options.ModeOption = Mode.default,
    threshold: options.ThresholdOption = None,
    index: options.IndexOption = None,
    wikipedia: options.WikipediaOption = False,
    backbone: options.BackboneOption = None,
    device: options.DeviceOption = Device.auto,
    max_answer_chars: options.MaxAnswerOption = MAX_ANSWER_CHARS,
    max_evidence_chars: options.MaxEvidenceOption = MAX_EVIDENCE_CHARS,
) -> None:
    """Serve POST /v1/detect, and a page for trying answers."""
    require_extra("serve", "fastapi", "prometheus_client", "uvicorn")
    import uvicorn

    from halluspan.detector import Detector
    from halluspan.web.app import Settings, create_app

    if api_key is not None and not (api_key and all("!" <= character <= "~" for character in api_key)):
        raise HalluspanError("the API key must be one or more ASCII characters, with no spaces")
    if not math.isfinite(request_timeout):
        raise HalluspanError("--request-timeout must be a number of seconds")
    # Before the model loads, so that a port in use is reported at once.
    with _listen(host, port) as listener:
        detector = Detector.load(
            model,
            mode=mode.value,
            threshold=threshold,
            index=index,
            wikipedia=wikipedia,
            backbone=backbone,
            device=device.value,
            max_answer_chars=max_answer_chars,
            max_evidence_chars=max_evidence_chars,
        )
        name = Path(model).resolve().name
        settings = Settings(name, api_key, queue_size, max_body_bytes, max_records, request_timeout)
        app = create_app(detector, settings)
        address, port = listener.getsockname()[:2]
        if api_key is None and not ip_address(address).is_loopback:
            note("warning: anyone who can reach this address can use the server; set HALLUSPAN_API_KEY")
        note(f"Serving {name} on http://{f'[{address}]' if ':' in address else address}:{port}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise HalluspanError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit this. Without it a reply's body waits for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

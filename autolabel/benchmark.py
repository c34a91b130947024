"""python -m autolabel.benchmark: how well quotes are placed, and what concurrency gains. Needs no key."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from autolabel.cache import open_cache
from autolabel.llm import Panel, label_with_llm
from autolabel.prompt import CONTEXT_WORDS, Quote
from autolabel.quotes import place_quotes
from autolabel.service import Service
from halluspan.console import print_table, run
from halluspan.errors import HalluspanError
from halluspan.records.labels import labels_of
from halluspan.records.record import Record
from halluspan.text.spans import Range, runs
from halluspan.text.words import split_words
from halluspan.training.workspace import DataOption, Workspace

_REPLY_SECONDS = 0.2
_SERIAL_REQUESTS = 25
_CONCURRENT_REQUESTS = 400


def _quote(answer: str, span: Range, context_words: int, copy: Callable[[str], str]) -> Quote:
    start, end = span
    words = split_words(answer)
    first = min(words[words[:, 0] < start, 0][::-1][:context_words], default=start)
    last = max(words[words[:, 1] > end, 1][:context_words], default=end)
    before, after = answer[first:start].strip(), answer[end:last].strip()
    return Quote(before=copy(before), quote=copy(answer[start:end]), after=copy(after))


def _placement(records: Sequence[Record], context_words: int, copy: Callable[[str], str]) -> list[object]:
    right = total = 0
    for record in records:
        spans = runs(labels.hard) if (labels := labels_of(record)) else []
        places = place_quotes(record.answer, [_quote(record.answer, s, context_words, copy) for s in spans])
        right += sum(place == span for place, span in zip(places, spans, strict=True))
        total += len(spans)
    return [total, right, f"{right / max(total, 1):.2%}"]


class _SlowLLM(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(_REPLY_SECONDS)
        body = json.dumps({"choices": [{"message": {"content": '{"spans": []}'}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def _slow_server() -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _SlowLLM) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def _rate(url: str, concurrency: int, count: int) -> float:
    """Votes a second, with the cache on disk and the counting included."""
    records = [Record(n, f"The tower was built in {1500 + n}.", "When was it built?") for n in range(count)]
    with TemporaryDirectory() as folder, open_cache(Path(folder, "cache.sqlite")) as cache:
        started = time.perf_counter()
        outcomes = label_with_llm(records, Panel(["loopback"], votes=1), Service(url, concurrency), cache)
        seconds = time.perf_counter() - started
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise HalluspanError(f"the benchmark's own server failed: {errors[0]}")
    return count / seconds


def main(data: DataOption = None) -> None:
    """Place val's gold spans from quotes, and time the labeller against a server that takes 200 ms."""
    records = Workspace.open(data).records("val")
    conditions: list[tuple[str, int, Callable[[str], str]]] = [
        (f"{CONTEXT_WORDS} words of context, as the prompt asks", CONTEXT_WORDS, str),
        ("the same, in lower case", CONTEXT_WORDS, str.lower),
        ("1 word of context", 1, str),
        ("no context", 0, str),
    ]
    table = [[name, *_placement(records, words, copy)] for name, words, copy in conditions]
    print_table(["quotes", "gold spans", "placed exactly", "share"], table)

    with _slow_server() as url:
        _rate(url, 1, 1)  # Imports the SDK, which would otherwise count against the serial rate.
        serial, concurrent = (
            _rate(url, 1, _SERIAL_REQUESTS),
            _rate(url, Service.concurrency, _CONCURRENT_REQUESTS),
        )
    print_table(
        ["concurrency", "votes a second", "times serial"],
        [[1, serial, 1.0], [Service.concurrency, concurrent, concurrent / serial]],
    )


if __name__ == "__main__":
    run(main)

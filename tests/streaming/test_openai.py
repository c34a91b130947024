import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from openai import AsyncOpenAI, OpenAI

from halluspan import Detector

EVIDENCE = "The bridge opened in 1931. It is 420 metres long."
PIECES = ["The bridge op", "ened in 19", "58. It is 420", " metres long."]
REQUEST = {"model": "any", "messages": [{"role": "user", "content": "When?"}], "stream": True}
CHAT = [
    {"choices": [{"index": 0, "delta": delta}]}
    for delta in [{"role": "assistant", "content": None}, *({"content": piece} for piece in PIECES), {}]
] + [{"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 4, "total_tokens": 5}}]
RESPONSES = [
    {"type": "response.created", "response": {"id": "r"}},
    {"type": "response.reasoning_summary_text.delta", "delta": "Let me see."},
    *({"type": "response.output_text.delta", "delta": piece} for piece in PIECES),
    {"type": "response.output_text.done", "text": "".join(PIECES)},
]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in [*map(json.dumps, CHAT if "chat" in self.path else RESPONSES), "[DONE]"]:
            self.wfile.write(f"data: {event}\n\n".encode())


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"base_url": f"http://127.0.0.1:{server.server_port}/v1", "api_key": "none"}
        server.shutdown()


def test_chat_and_responses_streams_give_what_their_text_does(detector, address):
    expected = list(detector.stream(PIECES, evidence=EVIDENCE))
    assert [claim.verdict for claim in expected] == ["contradicted", "supported"]
    with OpenAI(**address) as client:
        assert list(detector.stream(client.chat.completions.create(**REQUEST), evidence=EVIDENCE)) == expected
        events = client.responses.create(model="any", input="When?", stream=True)
        assert list(detector.stream(events, evidence=EVIDENCE)) == expected


def test_the_async_form_checks_outside_the_event_loop(detector, address, monkeypatch):
    expected, threads, detect_many = (
        list(detector.stream(PIECES, evidence=EVIDENCE)),
        set(),
        Detector.detect_many,
    )

    def noting(self, records):
        threads.add(threading.current_thread())
        return detect_many(self, records)

    async def read():
        async with AsyncOpenAI(**address) as client:
            stream = detector.astream(await client.chat.completions.create(**REQUEST), evidence=EVIDENCE)
            return [claim async for claim in stream], stream.result.answer

    monkeypatch.setattr(Detector, "detect_many", noting)
    assert asyncio.run(read()) == (expected, "".join(PIECES))
    assert threads
    assert threading.current_thread() not in threads

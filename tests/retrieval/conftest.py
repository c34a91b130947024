import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = {**dict(parse_qsl(url.query)), "path": url.path, "agent": self.headers["User-Agent"]}
        self.server.requests.append(request)
        trouble = self.server.troubles.pop(0) if self.server.troubles else None
        if trouble == "hang":
            self.server.stopping.wait()
        if trouble in ("hang", "drop"):
            return
        status, headers, body = trouble or (200, {}, self.server.answer(request))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class LoopbackWiki(ThreadingHTTPServer):
    """Answers as MediaWiki does, after one reply for each of `troubles`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{{lang}}/api.php"
        self.pages = {
            "Harlow Bridge": "It opened in 1931.",
            "Otter": "Otters sleep afloat.",
            "青石桥": "青石桥很长。",
        }
        self.requests, self.troubles, self.stopping = [], [], threading.Event()

    def answer(self, request):
        if request["action"] == "parse":
            title = request["page"]
            if self.pages.get(title) is None:
                return {"error": {"code": "missingtitle"}}
            html = f'<div class="mw-parser-output">{self.pages[title]}</div>'
            return {
                "parse": {"title": title, "text": html if request["formatversion"] == "2" else {"*": html}}
            }
        choices = [choice.split() for choice in request["srsearch"].split(" OR ")]
        titles = [
            title
            for title, text in self.pages.items()
            if any(all(word in f"{title} {text}".lower() for word in words) for words in choices)
        ]
        return {"query": {"search": [{"title": title} for title in titles[: int(request["srlimit"])]]}}


@pytest.fixture
def wiki(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HALLUSPAN_CONTACT", raising=False)
    with LoopbackWiki() as server:
        monkeypatch.setenv("HALLUSPAN_WIKIPEDIA_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()

"""A loopback server that speaks OpenAI's chat, file and batch routes, and a way to run the command."""

import json
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from halluspan.console import run
from halluspan.storage import write_jsonl


class Handler(BaseHTTPRequestHandler):
    def respond(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.posts[self.path] += 1
        if self.path == "/v1/chat/completions":
            self.respond(*server.answer(json.loads(body)))
        elif self.path == "/v1/files":
            lines = [json.loads(line) for line in body.splitlines() if line.startswith(b'{"custom_id"')]
            self.respond(200, {"id": server.store(lines)})
        elif self.path == "/v1/batches":
            self.respond(
                *server.batch_refusal or (200, server.start_batch(json.loads(body)["input_file_id"]))
            )
        else:
            self.respond(*server.error(404, None))

    def do_GET(self):
        _, _, kind, name, *_ = self.path.split("/")
        if kind == "files":
            self.respond(200, "".join(json.dumps(line) + "\n" for line in self.server.files[name]).encode())
        else:
            self.respond(*self.server.batch_state(name))

    def log_message(self, *args):
        pass


class FakeOpenAI(ThreadingHTTPServer):
    """`script(answer, model, times_asked_before)` gives each response: status, body and maybe headers."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda answer, model, before: self.quotes(answer.split()[-1])
        self.bodies, self.asked, self.files, self.batches = [], Counter(), {}, {}
        self.expire_after = self.batch_error = self.batch_refusal = None
        self.posts, self.enqueued, self.token_limit = Counter(), {}, float("inf")
        self.states_before_the_end = []
        self.release = threading.Event()
        self._lock = threading.Lock()

    @staticmethod
    def completion(content, finish_reason="stop", refusal=None):
        message = {"role": "assistant", "content": content, "refusal": refusal}
        return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}

    def quotes(self, *quotes, **options):
        spans = [{"before": "", "quote": quote, "after": ""} for quote in quotes]
        return self.completion(json.dumps({"spans": spans}), **options)

    @staticmethod
    def error(status, code, headers=None):
        return status, {"error": {"message": "It went wrong.", "type": "error", "code": code}}, headers

    def answer(self, body):
        answer = json.loads(body["messages"][-1]["content"])["answer"]
        with self._lock:
            self.bodies.append(body)
            before = self.asked[answer, body["model"]]
            self.asked[answer, body["model"]] += 1
        return self.script(answer, body["model"], before)

    def store(self, lines):
        self.files[name := f"file-{len(self.files)}"] = lines
        return name

    def start_batch(self, file):
        name, requests, output, errors = f"batch-{len(self.batches)}", self.files[file], [], []
        assert len({line["body"]["model"] for line in requests}) == 1
        tokens, error = sum(len(json.dumps(line["body"])) // 4 for line in requests), self.batch_error
        if tokens + sum(self.enqueued.values()) > self.token_limit:
            error = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
        if error:
            self.batches[name] = {"status": "failed", "errors": {"data": [error]}}
            return {"id": name, "status": "validating"}
        self.enqueued[name] = tokens
        for number, line in enumerate(requests):
            result = {"custom_id": line["custom_id"], "response": None, "error": None}
            if self.expire_after is not None and number >= self.expire_after:
                errors.append({**result, "error": {"code": "batch_expired", "message": "Not run in time."}})
                continue
            status, body, *_ = self.answer(line["body"])
            result["response"] = {"status_code": status, "body": body}
            (output if status == 200 else errors).append(result)
        self.batches[name] = {
            "status": "completed" if self.expire_after is None else "expired",
            "output_file_id": self.store(output[::-1]) if output else None,
            "error_file_id": self.store(errors) if errors else None,
        }
        return {"id": name, "status": "validating"}

    def batch_state(self, name):
        if self.states_before_the_end:
            return self.states_before_the_end.pop(0)
        self.enqueued.pop(name, None)
        return (200, {"id": name, **self.batches[name]}) if name in self.batches else self.error(404, None)


@pytest.fixture
def llm(monkeypatch):
    with FakeOpenAI() as server:
        # Also what a run without --base-url would reach.
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `python -m autolabel` in this process; gives its exit `code`, `out` and `err`."""
    from autolabel.__main__ import main

    def run_with(*arguments):
        monkeypatch.setattr("sys.argv", ["autolabel", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            run(main)
        printed = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=printed.out, err=printed.err)

    return run_with


@pytest.fixture
def label(llm, command, tmp_path):
    """Label answers or whole rows through `llm`, with one vote unless told otherwise; adds `rows`."""

    def label_with(rows, *options):
        source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
        write_jsonl(source, [{"answer": row} if isinstance(row, str) else row for row in rows])
        result = command(source, "-o", output, "--base-url", llm.url, "--votes", 1, "--poll", 0.01, *options)
        result.rows = [json.loads(line) for line in output.open()] if output.exists() else None
        return result

    return label_with

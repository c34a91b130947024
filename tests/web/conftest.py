import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from halluspan import Detector
from halluspan.cli.serve import _listen
from halluspan.web.app import Settings, create_app

BRIDGE = "The Harlow Bridge opened in 1931. It is 420 metres long and was designed by Ines Marlowe."


@pytest.fixture(scope="session")
def cases():
    return {
        "plain": {
            "answer": "The Harlow Bridge opened in 1958. It is 42,000 metres long.",
            "evidence": BRIDGE,
        },
        "markup": {
            "question": "<b>Hi</b>",
            "answer": "=1+1 <i>opened</i> in 1958 & </div>",
            "evidence": BRIDGE,
        },
        "script": {
            "answer": "<!--</script><img src=x> 1958",
            "evidence": "</script></body>{{ 1 }} <b>1931</b>",
        },
        "emoji": {
            "answer": "👩‍👩‍👧 Cafe\u0301\u200b news:\r\n\r\nthe Harlow Bridge opened in 1958 🌉",
            "evidence": BRIDGE,
        },
        "arabic": {
            "answer": "Harlow جسر افتتح في عام 1958 وهو طويل.",
            "evidence": "افتتح الجسر في عام 1931.",
        },
        "ungrounded": {"question": "Who built it?", "answer": "Tom Ashby built it in 1890."},
        "empty": {"answer": ""},
    }


@pytest.fixture(scope="session")
def detector():
    return Detector.load("fast")


@pytest.fixture(scope="session")
def serving(detector):
    """Runs the app in a thread, on a real socket."""

    @contextmanager
    def start(detector=detector, **changes):
        settings = {"api_key": None, "queue_size": 32, "max_body_bytes": 400_000, "max_records": 50} | changes
        server = uvicorn.Server(
            uvicorn.Config(create_app(detector, Settings("fast", **settings)), log_level="error")
        )
        with _listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join(60)

    return start


@pytest.fixture(scope="session")
def client(serving):
    with serving() as client:
        yield client


@pytest.fixture
def served_by_command():
    """`halluspan serve` as a user starts it, with its key in the environment."""
    command = [
        sys.executable,
        "-m",
        "halluspan",
        "serve",
        "--model",
        "fast",
        "--port",
        "0",
        "--threshold",
        "0.2",
    ]
    environment = os.environ | {"HALLUSPAN_API_KEY": "sesame"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


# Not for the session: while Playwright runs, no other test could start an event loop in this thread.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the page's policy, or a request to another site."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda sent: sent.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(sent.url)
    )
    yield page
    page.close()
    assert not faults

"""A real server in a process of its own, and the time that a request to it takes."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from halluspan.errors import HalluspanError


@contextmanager
def serving(model: str) -> Iterator[int]:
    command = [sys.executable, "-m", "halluspan", "serve", "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stderr or ():
                said += line
                if port := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    yield int(port[1])
                    return
            raise HalluspanError(f"the server did not start: {said}")
        finally:
            process.kill()


@contextmanager
def sent(port: int, body: str) -> Iterator[HTTPConnection]:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/v1/detect", body)
        yield connection


def seconds_for(port: int, body: str) -> float:
    start = time.perf_counter()
    with sent(port, body) as connection:
        response = connection.getresponse()
        if response.status != 200:
            raise HalluspanError(f"a request got {response.status}: {response.read().decode()}")
    return time.perf_counter() - start

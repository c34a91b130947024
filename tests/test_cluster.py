import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from halluspan import HalluspanError, errors
from halluspan.cli.main import app
from halluspan.cluster import DetectorWorker, _for_workers, _workers_that_fit

# The real command, with windows of about 400 of the rows below.
SMALL_WINDOWS = (
    "from halluspan import cluster; from halluspan.cli.main import main; "
    "cluster.WINDOW_BYTES_PER_WORKER = 300_000; main()"
)


def input_lines(count):
    for n in range(count):
        evidence = f"Bridge {n} opened in 1931. " + "It is painted green and carries a narrow road. " * 22
        row = {
            "id": n if n % 2 else f"r{n}",
            "answer": f"🌉 {n} opened in {1925 + n % 9}.",
            "evidence": evidence,
        }
        yield {3: "{broken", 4: '{"id": "no answer"}'}.get(n % 100, json.dumps(row)) + "\n"


def test_ray_streams_the_same_rows_though_workers_are_killed(tmp_path, python):
    """One test, because starting Ray is what takes the time."""
    for name in ("encoder.py", "preprocessing.py"):
        (tmp_path / name).write_text("raise SystemExit('the user\\'s own module was imported')")
    lines, output, log = list(input_lines(1000)), tmp_path / "stdout", tmp_path / "stderr"
    (tmp_path / "few.jsonl").write_text("".join(input_lines(6)))
    detect = ["detect", "--model", "fast"]
    # Ray would lower its workers' priority, which starves them on a busy machine.
    environment = os.environ | {"RAY_worker_niceness": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    command = [sys.executable, "-c", SMALL_WINDOWS, *detect, "--workers", "2", "--ray", "-"]
    with output.open("wb") as stdout, log.open("wb") as stderr:
        driver = psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            cwd=tmp_path,
            env=environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"},
        )

    def processes(title):
        found = []
        for child in driver.children(recursive=True):
            with suppress(psutil.Error):
                found += [child] * (title in " ".join(child.cmdline()))
        return found

    def wait_until(condition):
        deadline = time.monotonic() + 400
        while not condition():
            assert driver.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    try:
        driver.stdin.write("".join(lines[:600]).encode())
        driver.stdin.flush()
        # The input is still open, so a row now shows streaming.
        wait_until(lambda: output.stat().st_size)
        # The first worker can give a row before the second has started.
        wait_until(lambda: len(processes("ray::MapWorker")) >= 2)
        killed = processes("ray::MapWorker")
        assert len(killed) == 2
        for worker in killed:
            worker.kill()
        # They may have just finished their window, and then only the next one needs new workers.
        feeding = threading.Thread(target=driver.stdin.write, args=["".join(lines[600:]).encode()])
        feeding.start()
        wait_until(lambda: set(processes("ray::MapWorker")) - set(killed))

        assert not processes("dashboard/dashboard.py")
        listening = [
            ip_address(each.laddr.ip.removeprefix("::ffff:"))
            for process in [driver, *processes("gcs_server"), *processes("agent")]
            for each in process.net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
        assert listening and all(address.is_loopback for address in listening)

        # While the driver waits for input, its Ray stands in for a cluster that is already running.
        address = re.search(r"Ray on (127\.0\.0\.1:\d+)", log.read_text())[1]
        few = [sys.executable, "-m", "halluspan", *detect, "few.jsonl"]
        joined = subprocess.run(
            [*few, "--ray", address, "-o", "few.out"], cwd=tmp_path, env=environment, timeout=400
        )
        feeding.join()
        driver.stdin.close()
        assert driver.wait(400) == joined.returncode == 1
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*driver.children(recursive=True), driver]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    expected = python("-m", "halluspan", *detect, "-", input="".join(lines), code=1, cwd=tmp_path).stdout
    assert output.read_text() == expected and expected.count("\n") == 1000 and expected.count('"error"') == 20
    assert (tmp_path / "few.out").read_text() == "".join(expected.splitlines(True)[:6]).replace(
        "stdin:", "few.jsonl:"
    )


@pytest.mark.parametrize(
    ("words", "address", "files"),
    [
        ("a.jsonl", None, ["a.jsonl"]),
        ("a.jsonl --ray", "local", ["a.jsonl"]),
        ("--ray a.jsonl b", "local", ["a.jsonl", "b"]),
        ("--ray --workers 2 -", "local", ["-"]),
        ("--ray head:6379 a.jsonl", "head:6379", ["a.jsonl"]),
        ("a.jsonl --show --ray auto", "auto", ["a.jsonl"]),
        ("--ray=head:6379 a.jsonl", "head:6379", ["a.jsonl"]),
        ("--answer --ray", None, []),
        ("-- --ray", None, ["--ray"]),
    ],
)
def test_the_address_is_optional(words, address, files):
    given = get_command(app).commands["detect"].make_context("detect", words.split()).params
    assert (given["ray"], list(map(str, given["files"] or []))) == (address, files)
    assert given["answer"] in (None, "--ray")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--ray auto", "a Ray address and a file"),
        ("--ray missing.jsonl", "no such file"),
        ("./auto --ray=rows.jsonl", "no address"),
        ("./auto --ray ray://head:10001", "no address"),
        ("./auto --workers 2", "goes with --ray"),
    ],
)
def test_mistakes_are_explained(tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    Path("auto").write_text('{"answer": "a"}')
    error = CliRunner().invoke(app, ["detect", "--model=fast", *words.split()]).exception
    assert isinstance(error, HalluspanError) and cause in str(error)


def test_a_cluster_that_is_down_is_reported(python):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = python("-m", "halluspan", "detect", "--model=fast", "--answer=a", "--ray", address, code=1)
    assert f"cannot use Ray at '{address}'" in done.stderr and done.stdout == ""


def test_a_missing_extra_prints_its_install_command(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(HalluspanError, match=re.escape("pip install '.[ray]'")):
        get_command(app).main(["detect", "--model=fast", "--answer=a", "--ray"])


def test_a_worker_that_cannot_load_says_why():
    assert b"no model 'elsewhere'" in DetectorWorker({"model": "elsewhere"})({"chunk": b""})["chunk"]


def test_workers_get_absolute_paths_and_fit_in_memory():
    settings = _for_workers({"model": "mine", "index": Path("docs"), "device": "auto"}, uses_gpus=False)
    assert settings == {"model": Path("mine").resolve(), "index": Path("docs").resolve(), "device": "cpu"}
    resources = {"CPU": 16, "GPU": 2, "memory": 10e9}
    assert [_workers_that_fit(resources, *kind) for kind in ((0, 0), (1, 0), (1, 1))] == [16, 3, 2]

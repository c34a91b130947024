import json
import shutil
import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from halluspan import Detector
from halluspan.interruption import Interrupted, checkpoint, request_scope

STORED = Path(__file__).parents[1] / "stored_v1"
ROW = {"answer": "It opened in 1958.", "evidence": "It opened in 1931."}
HELD = ROW | {"id": "held"}


class Holding:
    """The real detector, which stays on a record with the id "held" until its request is over."""

    def __init__(self, detector):
        self.detector, self.seen, self.stopped, self.let_go = detector, [], [], threading.Event()

    def detect_many(self, records, **options):
        try:
            for record in records:
                self.seen.append(record.get("id"))
                if record.get("id") == "held":
                    self._hold()
                yield from self.detector.detect_many([record])
        except Interrupted:
            self.stopped.append(True)
            raise

    def _hold(self):
        try:
            while not self.let_go.is_set():
                checkpoint()
                time.sleep(0.01)
        except Interrupted:
            pass  # The server's own checkpoint has to stop the next record.


@pytest.fixture
def holding(detector):
    holding = Holding(detector)
    yield holding
    holding.let_go.set()


@contextmanager
def abandoned(client, records):
    body = json.dumps(records).encode()
    with socket.create_connection((client.base_url.host, client.base_url.port), 60) as connection:
        connection.sendall(
            b"POST /v1/detect HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(body) + body
        )
        yield


def test_abandoned_requests_stop_and_give_their_turns_back(serving, holding, wait_until, caplog):
    with serving(holding) as client:
        with ExitStack() as connections:
            for _ in range(2):
                connections.enter_context(abandoned(client, [HELD, ROW | {"id": "unwanted"}]))
            wait_until(lambda: holding.seen == ["held", "held"])
            with abandoned(client, [ROW | {"id": "waiting"}]):
                wait_until(lambda: client.get("/health").json()["pending"] == 3)
            wait_until(lambda: client.get("/health").json()["pending"] == 2)
        wait_until(lambda: len(holding.stopped) == 2)
        assert client.post("/v1/detect", json=ROW | {"id": "next"}).json()["spans"]
    assert holding.seen == ["held", "held", "next"] and not caplog.records


@pytest.mark.parametrize("route", ["/v1/detect", "/_view"])
def test_a_late_request_gets_504_and_its_work_stops(serving, holding, wait_until, route):
    with serving(holding, request_timeout=1) as client:
        response = client.post(route, json=[HELD, ROW])
        assert response.status_code == 504 and "--request-timeout" in response.json()["error"]
        wait_until(lambda: holding.stopped)
    assert None not in holding.seen


@pytest.fixture
def onnx_detector(tiny_deberta, tmp_path, monkeypatch):
    """The stored model, with its head widened to fit a DeBERTa, which ONNX Runtime runs."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    model = shutil.copytree(STORED / "model", tmp_path / "model")
    head = load_file(model / "head.safetensors")
    wider = {name: np.tile(head[name], 8) for name in head if name.endswith("hidden_weight")}
    save_file(head | wider, model / "head.safetensors")
    manifest = json.loads((model / "manifest.json").read_text())
    manifest["encoder"]["backbone"] = str(tiny_deberta)
    (model / "manifest.json").write_text(json.dumps(manifest))
    return Detector.load(model, device="cpu")


def test_the_encoders_threads_stop_between_passes(onnx_detector, monkeypatch):
    import onnxruntime

    run, passes = onnxruntime.InferenceSession.run, []
    answer = "It opened in 1958. " * 40
    with request_scope() as unwanted:

        def run_and_give_up(*arguments):
            passes.append(True)
            unwanted.set()
            return run(*arguments)

        monkeypatch.setattr(onnxruntime.InferenceSession, "run", run_and_give_up)
        with pytest.raises(Interrupted):
            onnx_detector.detect(answer, evidence=ROW["evidence"])
    assert len(passes) == 1
    assert onnx_detector.detect(answer, evidence=ROW["evidence"]).grounded and len(passes) > 2

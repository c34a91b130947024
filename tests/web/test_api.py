import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from halluspan import HalluspanError, errors
from halluspan.cli.main import app
from halluspan.web import intake, schema


def test_the_command_serves_the_rows_that_detect_writes(served_by_command, cases, tmp_path):
    records = [{"id": name, **case} for name, case in cases.items()]
    (tmp_path / "in.json").write_text(json.dumps(records))
    written = CliRunner().invoke(
        app, ["detect", str(tmp_path / "in.json"), "--model=fast", "--threshold=0.2"]
    )
    rows = [json.loads(line) for line in written.stdout.splitlines()]
    assert len(rows) == len(records) and rows[0]["spans"]

    client, key = served_by_command, {"Authorization": "Bearer sesame"}
    assert client.base_url.host == "127.0.0.1"
    assert client.post("/v1/detect", json=records).status_code == 401
    assert client.post("/v1/detect", json=records, headers=key).json() == rows
    assert client.post("/v1/detect", json=records[0], headers=key).json() == rows[0]


def test_a_bad_record_in_a_list_gives_an_error_row(client, cases):
    body = [
        cases["plain"],
        {"id": "x"},
        7,
        {"answer": "\ud800"},
        {"\ud800 a": 1, "\ud800_a": 2},
        cases["empty"],
    ]
    rows = client.post("/v1/detect", content=json.dumps(body)).json()
    assert [row["id"] for row in rows] == [1, "x", 3, 4, 5, 6]
    assert [set(row) == {"id", "error"} for row in rows] == [False, True, True, True, True, False]
    assert client.post("/v1/detect", json=[]).json() == []


def test_a_conversation_is_checked(client, detector, cases):
    plain = cases["plain"]
    messages = [
        {"role": "tool", "content": plain["evidence"]},
        {"role": "assistant", "content": plain["answer"]},
    ]
    row = client.post("/v1/detect", json={"messages": messages}).json()
    assert row["hard_labels"] and row == detector.detect(messages=messages).to_dict()


def test_a_threshold_holds_for_its_request_alone(client, cases):
    plain = cases["plain"]
    assert client.post("/v1/detect", json=plain | {"threshold": 1}).json()["spans"] == []
    assert [row["spans"] for row in client.post("/v1/detect?threshold=1", json=[plain] * 2).json()] == [
        [],
        [],
    ]
    assert client.post("/v1/detect", json=plain).json()["spans"]
    for query in ("high", "nan", "2", ""):
        assert client.post(f"/v1/detect?threshold={query}", json=plain).status_code == 422


def test_metrics_count_requests_and_answers(serving, cases):
    with serving(api_key="sesame") as client:
        assert client.get("/metrics").status_code == client.post("/v1/detect").status_code == 401
        client.headers["Authorization"] = "Bearer sesame"
        client.post("/v1/detect", json=[cases["plain"], cases["empty"], {}])
        families = text_string_to_metric_families(client.get("/metrics").text)
    values = {
        (each.name, *each.labels.values()): each.value for family in families for each in family.samples
    }
    expected = {
        ("halluspan_requests_total", "200"): 1,
        ("halluspan_requests_total", "401"): 1,
        ("halluspan_request_seconds_count",): 2,
        ("halluspan_answers_total", "flagged"): 1,
        ("halluspan_answers_total", "clean"): 1,
        ("halluspan_answers_total", "error"): 1,
        ("halluspan_answers_without_evidence_total",): 1,
        ("halluspan_score_count",): 2,
        ("halluspan_pending_requests",): 0,
    }
    assert {key: values[key] for key in expected} == expected


BAD_BODIES = {
    "threshold as text": (b'{"answer": "a", "threshold": "high"}', 422),
    "two thresholds": (b'[{"answer": "a", "threshold": 0.1}, {"answer": "a"}]', 422),
    "empty": (b"", 400),
    "cut off": (b'{"answer": "a"', 400),
    "not UTF-8": (b'{"answer": "\xff"}', 400),
    "NaN": (b'{"answer": "a", "model_output_tokens": ["a"], "model_output_logits": [NaN]}', 400),
    "endless number": (b'{"answer": "a", "id": ' + b"9" * 9000 + b"}", 400),
    "deep": (b"[" * 100_000 + b"]" * 100_000, 400),
    "deep evidence": (b'{"answer": "a", "evidence": ' + b"[" * 800 + b"]" * 800 + b"}", 422),
    "surrogate": (rb'{"answer": "\ud800"}', 422),
    "null": (b"null", 422),
    "text": (b'"an answer"', 422),
    "no answer": (b"{}", 422),
    "answer as a list": (b'{"answer": ["a"]}', 422),
    "logprobs as a number": (b'{"answer": "a", "logprobs": 3}', 422),
    "long answer": (b'{"answer": "' + b"a" * 100_001 + b'"}', 422),
    "long list": (json.dumps([{"answer": "a"}] * 51).encode(), 413),
    "large body": (b" " * 400_001, 413),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_bad_input_is_refused_with_its_cause(client, name):
    body, status = BAD_BODIES[name]
    response = client.post("/v1/detect", content=body)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert client.get("/health").json()["pending"] == 0


def test_a_chunked_body_is_counted_as_it_arrives(client):
    assert client.post("/v1/detect", content=iter([b" " * 100_000] * 5)).status_code == 413
    assert client.post("/v1/detect", content=iter([b'\xef\xbb\xbf{"answer"', b': "a"}'])).status_code == 200


def test_an_infinite_logprob_is_read(client):
    body = '{"answer": "in 1958", "logprobs": [{"token": "in 1958", "logprob": -Infinity}]}'
    assert client.post("/v1/detect", content=body).status_code == 200


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["role", "type", "text", "content", "token", "bytes", "logprob"]), inner
        )
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(
    st.text(max_size=20),
    st.dictionaries(st.sampled_from(list(schema.Record.model_fields)), VALUES, max_size=3),
)
def test_no_json_gives_a_server_error(client, answer, fields):
    response = client.post("/v1/detect", content=json.dumps({"answer": answer, **fields}))
    assert response.status_code in (200, 400, 422)


class Gated:
    """The real detector, held until the test lets it go."""

    def __init__(self, detector):
        self.detector, self.gate = detector, threading.Event()

    def detect_many(self, records, **options):
        assert self.gate.wait(120)
        return self.detector.detect_many(records, **options)


@pytest.mark.parametrize("queue_size", [8, 32])
def test_32_clients_each_get_their_own_result_or_503(serving, detector, wait_until, queue_size):
    records = [
        {"id": n, "answer": f"{'So ' * n}it opened in {1950 + n}.", "evidence": "It opened in 1931."}
        for n in range(32)
    ]
    gated = Gated(detector)
    with serving(gated, queue_size=queue_size) as client, ThreadPoolExecutor(32) as pool:
        sent = [pool.submit(client.post, "/v1/detect", json=record) for record in records]
        try:
            wait_until(lambda: client.get("/health").json()["pending"] == queue_size)
            wait_until(lambda: sum(each.done() for each in sent) == 32 - queue_size)
        finally:
            gated.gate.set()
        for _ in as_completed(sent):
            assert client.get("/health").status_code == 200
        assert client.post("/v1/detect", json=records[0]).status_code == 200
    responses = [each.result() for each in sent]
    assert sum(response.status_code == 200 for response in responses) == queue_size
    for response, expected in zip(responses, detector.detect_many(records), strict=True):
        if response.status_code == 200:
            assert response.json() == expected.to_dict()
        else:
            assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


@pytest.mark.parametrize("hangs_up", [True, False])
def test_an_unfinished_upload_gives_its_place_back(client, wait_until, monkeypatch, hangs_up):
    monkeypatch.setattr(intake, "_UPLOAD_SECONDS", 600 if hangs_up else 0.2)
    with socket.create_connection((client.base_url.host, client.base_url.port), 60) as connection:
        connection.sendall(b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n{")
        if hangs_up:
            wait_until(lambda: client.get("/health").json()["pending"] == 1)
        else:
            assert connection.recv(100).startswith(b"HTTP/1.1 408")
    wait_until(lambda: client.get("/health").json()["pending"] == 0)


def test_the_key_guards_detection_alone(serving):
    with serving(api_key="sesame") as client:
        for route in ("/v1/detect", "/_view"):
            for headers, status in [
                ({}, 401),
                ({"Authorization": "Bearer wrong"}, 401),
                ({"Authorization": "Bearer sésame".encode()}, 401),
                ({"Authorization": "bearer sesame"}, 200),
                ({"X-API-Key": "sesame"}, 200),
            ]:
                assert client.post(route, json={"answer": "a"}, headers=headers).status_code == status
        for route in ("/", "/health", "/openapi.json"):
            assert client.get(route).status_code == 200 and "sesame" not in client.get(route).text
        assert client.get("/openapi.json").json()["paths"]["/v1/detect"]["post"]["security"]


def test_openapi_describes_the_real_bodies(client):
    response = client.get("/openapi.json")
    operation, schemas = (
        response.json()["paths"]["/v1/detect"]["post"],
        response.json()["components"]["schemas"],
    )
    assert {part.partition('"')[0] for part in response.text.split("#/components/schemas/")[1:]} == set(
        schemas
    )
    single, listed = operation["requestBody"]["content"]["application/json"]["schema"]["anyOf"]
    assert listed["items"] == single == {"$ref": "#/components/schemas/Record"}
    assert set(operation["responses"]) == {"200", "400", "401", "408", "413", "422", "503", "504"}
    row = client.post("/v1/detect", json=schemas["Record"]["examples"][0]).json()
    assert row["spans"] and schema.Row(**row).model_dump(mode="json", exclude_unset=True) == row
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_the_command_explains_why_it_cannot_start(client, monkeypatch):
    def refusal(*arguments):
        error = CliRunner().invoke(app, ["serve", "--model=fast", *arguments]).exception
        assert isinstance(error, HalluspanError)
        return str(error)

    assert "cannot listen" in refusal("--port", str(client.base_url.port))
    assert "API key" in refusal("--api-key", "")
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    assert "pip install '.[serve]'" in refusal()

import json
import signal
import subprocess
import sys
import time

import pytest

from halluspan.records.names import OUTPUT_FIELDS

WRONG = {"id": "wrong", "answer": "It opened in 1958.", "evidence": "It opened in 1931."}
RIGHT = WRONG | {"id": "right", "answer": "It opened in 1931."}


def jsonl(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_of(text):
    return list(map(json.loads, text.splitlines()))


@pytest.fixture
def detect(python):
    return lambda *arguments, **options: python(
        "-m", "halluspan", "detect", "--model", "fast", *arguments, **options
    )


def test_one_answer_is_shown_as_text_without_control_codes(detect):
    shown = detect(
        "--answer", "[red]It\x1b[2J opened in 1958.", "--context", "[red]It\x1b[2J opened in 1931."
    ).stdout
    assert "[red]It\\x1b[2J opened in [[1958]]." in shown
    assert "evidence:" in shown
    assert "\x1b" not in shown


def test_a_bad_row_is_named_the_others_are_kept_and_its_exit_code_outranks_fail_over(detect):
    piped = "\n".join([json.dumps(WRONG), "{oops", json.dumps(RIGHT)])
    wrong, bad, right = rows_of(detect("-", "--fail-over", 0.5, input=piped, code=1).stdout)
    assert [*wrong, "error"] == list(OUTPUT_FIELDS)
    assert (wrong["hard_labels"], right["hard_labels"]) == ([[13, 17]], [])
    assert list(bad) == ["id", "error"]
    assert bad["error"].startswith("stdin:2: not valid JSON")


@pytest.mark.parametrize(("row", "code"), [(WRONG, 3), (RIGHT, 0)])
def test_fail_over(detect, row, code):
    assert len(rows_of(detect("-", "--fail-over", 0.5, input=json.dumps(row), code=code).stdout)) == 1


def test_evidence_is_joined_by_id_and_each_input_gets_its_file(detect, tmp_path):
    (tmp_path / "a.csv").write_text("Answers\n\nID; Response\n7;It opened in 1958.\n8;None\n")
    other = jsonl(tmp_path / "b.jsonl", RIGHT)
    evidence = jsonl(tmp_path / "evidence.jsonl", {"id": 7, "evidence": WRONG["evidence"]})
    done = detect(tmp_path / "a.csv", other, "--evidence", evidence, "--output-dir", tmp_path / "out")
    assert [row["grounded"] for row in rows_of((tmp_path / "out/a.jsonl").read_text())] == [True, False]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.jsonl", "b.jsonl"]
    assert "no row for 1 of the 2 ids" in done.stderr


def test_an_index_supplies_the_evidence(python, detect, tmp_path):
    (tmp_path / "bridge.md").write_text("# Harlow Bridge\n\nThe Harlow Bridge opened in 1931.")
    python("-m", "halluspan", "index", tmp_path / "bridge.md", "-o", tmp_path / "index")
    (row,) = rows_of(
        detect(
            "--answer", "The Harlow Bridge opened in 1958.", "--index", tmp_path / "index", "-o", "-"
        ).stdout
    )
    assert [(span["text"], "1931" in span["evidence"]) for span in row["spans"]] == [("1958", True)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "input files or --answer"),
        (["gone.csv"], "no such file"),
        (["in.jsonl", "-o", "in.jsonl"], "is an input"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(detect, tmp_path, arguments, message):
    file = jsonl(tmp_path / "in.jsonl", WRONG)
    assert message in detect(*arguments, cwd=tmp_path, code=1).stderr
    assert rows_of(file.read_text()) == [WRONG]


def test_a_killed_run_leaves_no_output_and_resumes(detect, tmp_path):
    file, output = (
        jsonl(tmp_path / "in.jsonl", *(WRONG | {"id": n} for n in range(1500))),
        tmp_path / "out.jsonl",
    )
    with subprocess.Popen(
        [sys.executable, "-m", "halluspan", "detect", "--model", "fast", file, "-o", output]
    ) as run:
        while run.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*.partial")):
            time.sleep(0.01)
        run.send_signal(signal.SIGSTOP)
        try:
            assert "another run is writing" in detect(file, "-o", output, code=1).stderr
        finally:
            run.kill()
    assert not output.exists()
    with next(tmp_path.glob(".*.partial")).open("a") as journal:
        journal.write('{"id": "cut sho')
    assert "Resuming" in detect(file, "-o", output).stderr
    assert [row["id"] for row in rows_of(output.read_text())] == list(range(1500))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_help_and_the_fast_model_never_import_torch(python):
    script = "import sys, halluspan, halluspan.cli.main; halluspan.Detector.load('fast').detect('In 1958.')"
    script += "; print(*sys.modules)"
    assert not {"torch", "transformers", "onnxruntime"} & set(python("-c", script).stdout.split())

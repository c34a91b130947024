import pytest

from halluspan.cli.index import index

WRONG = {"answer": "The bridge opened in 1958.", "evidence": "The bridge opened in 1931."}
RIGHT = WRONG | {"answer": WRONG["evidence"]}
INVENTED = WRONG | {"evidence": []}
CHAT = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "tool", "content": "[]"},
        {"role": "assistant", "content": WRONG["answer"]},
    ]
}


def last_line(done):
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize("options", [[], ["--show"], ["-o", "out.jsonl"], ["--html", "out.html"]])
def test_a_missing_evidence_is_an_error_and_every_run_ends_with_the_counts(run_on, options):
    done = run_on([RIGHT, INVENTED, WRONG, {}, CHAT], "--require-evidence", *options)
    assert (done.exit_code, last_line(done)) == (1, "5 rows: 1 flagged, 2 without evidence, 3 errors")
    assert "in.jsonl:2: the answer has no evidence" in done.stderr


def test_without_the_option_it_is_only_counted(run_on):
    done = run_on([INVENTED], "--fail-over=1")
    assert (done.exit_code, last_line(done)) == (0, "1 row: 0 flagged, 1 without evidence, 0 errors")


def test_evidence_from_an_index_will_do(run_on, tmp_path):
    (tmp_path / "bridge.md").write_text(WRONG["evidence"])
    index([tmp_path / "bridge.md"], tmp_path / "index")
    done = run_on([INVENTED, CHAT], "--require-evidence", "--index=index")
    assert done.exit_code == 0
    assert [row["spans"][0]["sources"][0]["id"] for row in done.rows] == [str(tmp_path / "bridge.md")] * 2


@pytest.mark.parametrize("line", [[], ["--fail-over=0.5"]])
@pytest.mark.parametrize(("share", "code"), [(0.3, 0), (0.29, 3)])
def test_a_share_of_the_answers_may_fail(run_on, line, share, code):
    done = run_on([WRONG] * 3 + [RIGHT] * 7, f"--max-failed={share}", *line)
    assert (done.exit_code, last_line(done)) == (code, "10 rows: 3 flagged, 0 without evidence, 0 errors")


@pytest.mark.parametrize("rows", [[], [RIGHT, {}]])
def test_neither_an_error_nor_an_empty_file_is_excused(run_on, rows):
    assert run_on(rows, "--max-failed=1").exit_code == 1

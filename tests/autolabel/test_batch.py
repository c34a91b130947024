import pytest

from autolabel import batch

ANSWERS = [f"{'Very ' * n}old: {1500 + n}" for n in range(5)]
SPANS = [[[len(answer) - 4, len(answer)]] for answer in ANSWERS]


def spans(result):
    return [row.get("hard_labels") for row in result.rows]


def test_results_out_of_order_reach_their_rows(llm, label, monkeypatch):
    monkeypatch.setattr(batch, "_MOST_REQUESTS", 3)
    llm.states_before_the_end = [
        (200, {"status": "in_progress", "request_counts": {"completed": 1, "total": 3}})
    ]
    result = label(ANSWERS, "--batch", "--model", "a", "--model", "b")
    assert result.code == 0 and spans(result) == SPANS and "in_progress, 1/3" in result.err
    assert len(llm.batches) == 4
    assert label(ANSWERS, "--model", "a", "--model", "b").rows == result.rows and len(llm.bodies) == 10


def test_an_expired_batch_keeps_what_finished_and_the_rerun_sends_the_rest(llm, label):
    llm.expire_after = 2
    result = label(ANSWERS, "--batch")
    assert result.code == 1 and spans(result) == [*SPANS[:2], None, None, None]
    assert "batch_expired" in result.rows[2]["error"]
    llm.expire_after = None
    assert spans(label(ANSWERS, "--batch")) == SPANS and len(llm.bodies) == 5


def test_a_failed_or_refused_line_is_an_error(llm, label):
    llm.script = lambda answer, *_: (
        llm.error(500, None) if "1500" in answer else llm.completion(None, refusal="No.")
    )
    first, second = label(ANSWERS[:2], "--batch").rows
    assert "HTTP 500" in first["error"] and "refused" in second["error"]


@pytest.mark.parametrize("options", [["--batch"], []])
def test_a_submitted_batch_is_collected_and_not_paid_for_twice(llm, label, options):
    llm.states_before_the_end = [llm.error(503, None)]
    assert label(ANSWERS, "--batch", "--retries", 0).rows is None
    assert spans(label(ANSWERS, *options)) == SPANS
    assert len(llm.batches) == 1 and len(llm.bodies) == 5


def test_a_batch_that_the_server_lost_is_sent_again(llm, label):
    llm.states_before_the_end = [llm.error(404, None)]
    assert "no longer has" in label(ANSWERS, "--batch").rows[0]["error"]
    assert spans(label(ANSWERS, "--batch")) == SPANS


def test_a_batch_for_a_retired_model_names_the_option(llm, label):
    llm.batch_error = {"code": "model_not_found", "message": "No such model."}
    result = label(ANSWERS, "--batch")
    assert result.code == 1 and "--model" in result.err


def statuses(llm):
    return [state["status"] for state in llm.batches.values()]


def test_batches_wait_their_turn_under_the_limit_on_enqueued_tokens(llm, label):
    llm.token_limit = 1000
    assert spans(label(ANSWERS, "--batch", "--batch-tokens", 1000)) == SPANS
    assert len(llm.batches) > 1 and set(statuses(llm)) == {"completed"}


def test_a_batch_over_the_limit_is_split_and_nothing_is_asked_twice(llm, label):
    llm.token_limit = 1000
    result = label(ANSWERS, "--batch")
    assert result.code == 0 and spans(result) == SPANS and len(llm.bodies) == 5
    assert statuses(llm)[0] == "failed"


def test_a_rerun_splits_the_refused_batch_that_it_collects(llm, label):
    llm.token_limit, llm.states_before_the_end = 1000, [llm.error(503, None)]
    assert label(ANSWERS, "--batch", "--retries", 0).rows is None
    assert spans(label(ANSWERS[:4], "--batch")) == SPANS[:4] and len(llm.bodies) == 4


def test_a_request_over_the_limit_fails_alone(llm, label):
    llm.token_limit = 1000
    result = label(["Long. " * 1000, *ANSWERS], "--batch")
    assert spans(result) == [None, *SPANS] and "enqueued tokens" in result.rows[0]["error"]


def test_a_queue_that_others_have_filled_ends_the_splitting(llm, label):
    llm.token_limit = 0
    result = label(ANSWERS, "--batch")
    assert result.code == 1 and all("no room" in row["error"] for row in result.rows)
    assert len(llm.batches) <= 4


def test_a_billing_refusal_of_a_batch_is_not_tried_again(llm, label):
    llm.batch_refusal = llm.error(429, "credit_balance_exhausted")
    result = label(ANSWERS, "--batch", "--retries", 1)
    assert "quota" in result.err and llm.posts["/v1/batches"] == 1

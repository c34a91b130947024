"""What the driver and a worker do with bad rows, without starting Ray."""

import json
import pickle

from halluspan.cluster import Cluster, DetectorWorker
from halluspan.records.record import read_records


def test_a_bad_row_costs_only_itself(tmp_path):
    good, deep = json.dumps({"answer": "Hi"}), '{"answer": "Hi", "x": ' + "[" * 600 + "]" * 600 + "}"
    (file := tmp_path / "in.jsonl").write_text(
        "\n".join([good, "{oops", json.dumps({"answer": "x" * 99}), deep, good])
    )
    settings = {"model": "fast", "max_answer_chars": 9}
    [chunk] = Cluster(settings, 1, False, 64)._window(read_records(file))
    rows = [each.to_dict() for each in pickle.loads(DetectorWorker(settings)(chunk)["chunk"])]
    assert "score" in rows[0] and "score" in rows[4]
    assert "in.jsonl:2: " in rows[1]["error"] and "in.jsonl:3: " in rows[2]["error"]
    # Newer Pythons can pickle it.
    assert "score" in rows[3] or "in.jsonl:4: the row is nested too deeply" in rows[3]["error"]

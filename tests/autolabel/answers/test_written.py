import re

import pytest

from autolabel.answers.__main__ import versions, written
from halluspan.training.workspace import SAMPLE


@pytest.mark.parametrize("folder", ["written", "subtle", "applied", "retold"])
def test_no_template_leaves_its_syntax_in_an_answer(folder):
    rows = [row for item in written(SAMPLE, folder) for row in versions(item, (0, 1))]
    assert len(rows) > 200
    assert [row["id"] for row in rows if re.search(r"\|[rcu]:|\{\{", row["answer"])] == []
    assert not any(row["hard_labels"] for row in rows[::2])

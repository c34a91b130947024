"""Model-written pairs on val's evidence, which paraphrase more freely than any rule can.

Each line of `written/*.jsonl` names a val record and a character range of its evidence, so no evidence is
stored here. Its text holds the change as `{{right|wrong}}`; a null question stands for the record's own.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from autolabel.synthetic.pair import Pair, mark
from halluspan.records.record import Record

_CHANGE = re.compile(r"\{\{([^{}|]*)\|([^{}|]+)\}\}")


def written_pairs(val: Sequence[Record]) -> Iterator[tuple[str, Pair]]:
    """The language and pair of every line whose record is in `val`."""
    by_id = {record.id: record for record in val if record.evidence}
    for file in sorted(Path(__file__).with_name("written").glob("*.jsonl")):
        for line in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            record = by_id.get(line["source"])
            if record and (evidence := record.evidence[0][slice(*line["evidence"])]):
                right = _CHANGE.sub(r"\1", line["text"])
                wrong = _CHANGE.sub(lambda match: mark(match[2]), line["text"])
                question = record.question if line["question"] is None else line["question"]
                yield (
                    line["lang"],
                    Pair(right, wrong, line["change"], "written", (evidence,), question, record.question),
                )

"""python -m autolabel.answers"""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated, Any

import typer

from autolabel.answers.altered import altered, misplaced
from autolabel.answers.folders import templates_in
from autolabel.answers.formulas import worked
from autolabel.answers.linked import linked
from autolabel.answers.listings import listings
from autolabel.answers.lookalikes import lookalikes
from autolabel.answers.misworked import misworked
from autolabel.answers.templates import fallible_slots, filled
from halluspan.console import note, run
from halluspan.records.record import Record, parse_record
from halluspan.storage import stamp, write_jsonl
from halluspan.training.real_answers import real_answers
from halluspan.training.workspace import DataOption, RunsOption, Workspace

Item = dict[str, Any]
# By folder, the sets of its answers that bring their evidence, and of those on a public source.
_SETS = {
    "written": ("written", "rewritten"),
    "subtle": ("subtle", "subtle_public"),
    "applied": ("applied", "applied_public"),
    "retold": ("retold", "retold_public"),
}
# The share of an answer's slots that are wrong in each of its versions. Most of every answer stays right.
_WRONG_SHARES = (0.0, 0.2, 0.35, 0.2)
_SUBTLE_SHARES = (0.0, 0.1, 0.3, 0.1, 0.0, 0.2)
_APPLIED_SHARES = (0.0, 0.15, 0.0, 0.3, 0.15)
# A lookalike has few slots, so any share makes much of it wrong.
_LOOKALIKE_SHARES = (0.0, 0.0, 0.2, 0.3, 0.45)
_LOOKALIKES_PER_LISTING = 2


@cache
def _public_answers(data: Path) -> list[Record]:
    present = (name for name in ("ragtruth", "bump", "summedits") if (data / name).is_dir())
    return [record for name in present for record in real_answers(data, name)]


def written(data: Path, folder: str = "written") -> Iterator[Item]:
    """An answer on a public source holds only its name, and is left out where the set is missing."""
    public = {record.fields["source"]: record for record in _public_answers(data)}
    own_set, public_set = _SETS[folder]
    for name, item in templates_in(folder):
        if "source" not in item:
            # Several answers may share their evidence, and must be held out together.
            source = name if folder == "written" else repr(item["evidence"])[:200]
            yield item | {"id": name, "source": source, "task": own_set}
        elif record := public.get(item["source"]):
            given = {"question": record.question, "evidence": record.fields["evidence"]}
            yield item | given | {"id": name, "task": public_set}


def versions(item: Item, shares: tuple[float, ...]) -> Iterator[Item]:
    """Seeded by the item alone, so that a new item changes no other. The slots take turns to be wrong."""
    random = Random(sha256(item["answer"].encode()).digest())
    slots = fallible_slots(item["answer"])
    random.shuffle(slots)
    for number, share in enumerate(shares):
        count = max(round(share * len(slots)), share > 0)
        labelled = filled(item["answer"], slots[:count], random)
        yield stamp("generated-answers", 1) | item | labelled | {"id": f"{item['id']}-{number}"}
        slots = slots[count:] + slots[:count]


def main(
    data: DataOption = None,
    runs: RunsOption = None,
    count: Annotated[
        int, typer.Option("--listings", min=0, help="How many; lookalikes are twice that.")
    ] = 1500,
    seed: Annotated[int, typer.Option(help="The same seed and data give the same file.")] = 0,
) -> None:
    """Write RUNS/answers.jsonl: whole answers for the support judge to learn from."""
    workspace, random = Workspace.open(data, runs), Random(seed)
    rows = [row for item in written(workspace.data) for row in versions(item, _WRONG_SHARES)]
    for number, item in enumerate(islice(listings(random), count)):
        named = item | {"id": f"listing-{number}", "source": f"listing-{number}", "task": "listings"}
        rows += versions(named, (random.choice(_WRONG_SHARES),))
    for number, item in enumerate(islice(lookalikes(random), _LOOKALIKES_PER_LISTING * count)):
        named = item | {"id": f"lookalike-{number}", "source": f"lookalike-{number}", "task": "lookalikes"}
        rows += versions(named, (random.choice(_LOOKALIKE_SHARES),))
    for folder, shares in (
        ("subtle", _SUBTLE_SHARES),
        ("applied", _APPLIED_SHARES),
        ("retold", _APPLIED_SHARES),
    ):
        rows += [row for item in written(workspace.data, folder) for row in versions(item, shares)]
    summaries = [parse_record(row, 1) for row in rows if "_public" in row["task"] and not row["question"]]
    sums = list(worked())
    changed = [*altered(_public_answers(workspace.data), Random(seed)), *misplaced(summaries, Random(seed))]
    rows += [stamp("generated-answers", 1) | item for item in (*changed, *sums, *misworked(sums), *linked())]
    write_jsonl(workspace.runs / "answers.jsonl", rows)
    note(f"Wrote {len(rows)} answers to {workspace.runs / 'answers.jsonl'}.")


if __name__ == "__main__":
    run(main)

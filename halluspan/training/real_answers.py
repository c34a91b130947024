"""Public sets of real answers, which others labelled, as ordinary labelled records.

Besides its labels, a record's fields hold its `task`, the `source` that it shares with other answers, and
`hallucinated`. Where a set says so, `contradicted` and `unsupported` hold ranges. A set without spans has
only `hallucinated`.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from halluspan.errors import HalluspanError
from halluspan.records.labels import Labels
from halluspan.records.record import Record, parse_record
from halluspan.text.spans import Range, mask_of, runs

Fields = dict[str, Any]
_RAGTRUTH_SPLITS = ("dev", "test", "spare")
# These articles are in RAGTruth's test split.
_BUMP_LEFT_OUT = {141, 184, 590, 626}
_SPAN_TYPES = ("contradicted", "unsupported")
_D2T_DOMAINS = ("d2t-football", "d2t-gsmarena", "d2t-openweather")
# The phones' labels mark nearly every answer, where other labellers mark a fifth.
_QUINTD_DOMAINS = ("ice_hockey", "wikidata")


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _lines(paths: Iterable[Path]) -> Iterator[Fields]:
    for path in sorted(paths):
        with path.open(encoding="utf-8") as file:
            yield from (json.loads(line) for line in file if line.strip())


def _split_on(pattern: str, text: str) -> list[str]:
    return [passage.strip() for passage in re.split(pattern, text) if passage.strip()]


def _changed(before: str, after: str) -> list[Range]:
    """The words of `after` that differ; for a deletion, the word after it."""
    old, new = (list(re.finditer(r"\w+", text)) for text in (before, after))
    edits = SequenceMatcher(None, [w[0].lower() for w in old], [w[0].lower() for w in new], autojunk=False)
    changed = [(min(a, len(new) - 1), b) for kind, _, _, a, b in edits.get_opcodes() if kind != "equal"]
    return [(new[first].start(), new[max(stop - 1, first)].end()) for first, stop in changed]


def _typed(answer: str, annotations: Iterable[Fields]) -> dict[str, list[Range]]:
    """The spans of `d2t` and `quintd`. The few that do not slice their text exactly are left out."""
    exact = [
        each for each in annotations if answer.startswith(each["text"], each["start"]) and each["start"] >= 0
    ]
    return {
        name: [(each["start"], each["start"] + len(each["text"])) for each in exact if each["type"] == number]
        for number, name in enumerate(_SPAN_TYPES)
    }


def _ragtruth(folder: Path) -> Iterator[Fields]:
    sources = {row["source_id"]: row for row in _lines([folder / "source_info.jsonl"])}
    for row in _lines([folder / "response.jsonl"]):
        source = sources[row["source_id"]]
        given: Fields = {"evidence": source["source_info"]}
        if source["task_type"] == "QA":
            passages = _split_on(r"(?:^|\n)passage \d+:", source["source_info"]["passages"])
            given = {"question": source["source_info"]["question"], "evidence": passages}
        third = _RAGTRUTH_SPLITS[int(sha256(row["source_id"].encode()).hexdigest(), 16) % 3]
        spans = [
            ((each["start"], each["end"]), each["label_type"].endswith("Conflict")) for each in row["labels"]
        ]
        yield given | {
            "id": row["id"],
            "source": row["source_id"],
            "split": "train" if row["split"] == "train" else third,
            "task": source["task_type"],
            "model": row["model"],
            "answer": row["response"],
            "hard_labels": [place for place, _ in spans],
            "contradicted": [place for place, is_conflict in spans if is_conflict],
            "unsupported": [place for place, is_conflict in spans if not is_conflict],
        }


def _d2t(folder: Path) -> Iterator[Fields]:
    """The labels are the votes of four models, which agree more than its crowd workers do."""
    inputs = {domain: _json(folder / "inputs/d2t-eval" / domain / "test.json") for domain in _D2T_DOMAINS}
    inputs["d2t-openweather"] = inputs["d2t-openweather"]["forecasts"]

    def key(row: Fields) -> str:
        return f"{row['dataset']}-{row['example_idx']}-{row['setup_id'].replace('.', '-')}"

    votes: dict[str, list[Any]] = defaultdict(list)
    for row in _lines(folder.glob("annotations/model/**/annotations.jsonl")):
        votes[key(row)] += [row["annotations"]] * (row["split"] == "test")
    for row in (
        row for row in _lines(folder.glob("outputs/**/*.jsonl")) if row["split"] == "test" and votes[key(row)]
    ):
        answer = row["output"]
        typed = [_typed(answer, each) for each in votes[key(row)]]
        against, lacking = (
            np.array([mask_of(len(answer), each[name]) for each in typed]) for name in _SPAN_TYPES
        )
        yield Labels.from_soft((against | lacking).mean(0)).as_fields() | {
            "id": key(row),
            "source": f"{row['dataset']}-{row['example_idx']}",
            "task": row["dataset"],
            "answer": answer,
            "evidence": inputs[row["dataset"]][int(row["example_idx"])],
            "contradicted": runs(against.sum(0) > lacking.sum(0)),
            "unsupported": runs(lacking.sum(0) > against.sum(0)),
        }


def _quintd(folder: Path) -> Iterator[Fields]:
    folder /= "data/quintd-1"
    outputs = {
        (domain, path.stem): _json(path)["generated"]
        for domain in _QUINTD_DOMAINS
        for path in folder.glob(f"outputs/test/{domain}/default/*.json")
    }
    for row in (
        row for row in _lines(folder.glob("annotations/gpt-4/*.jsonl")) if row["dataset"] in _QUINTD_DOMAINS
    ):
        generated = outputs[row["dataset"], row["model"]][int(row["table_idx"])]
        evidence, typed = (
            generated["in"].split("```")[1].strip(),
            _typed(generated["out"], row["annotations"]),
        )
        with suppress(ValueError, SyntaxError):
            evidence = ast.literal_eval(evidence)
        yield typed | {
            "id": f"{row['dataset']}-{row['table_idx']}-{row['model']}",
            "source": f"{row['dataset']}-{row['table_idx']}",
            "task": row["dataset"],
            "answer": generated["out"],
            "evidence": evidence,
            "hard_labels": typed["contradicted"] + typed["unsupported"],
        }


def _summedits(folder: Path) -> Iterator[Fields]:
    for path in sorted(folder.glob("data/summedits/*.json")):
        for row in _json(path):
            yield {
                "id": row["id"],
                "source": sha256(row["doc"].encode()).hexdigest()[:12],
                "task": path.stem,
                "answer": row["summary"],
                "evidence": row["doc"],
                "hallucinated": not row["label"],
                # An edit may be harmless, so these only say where the error is not.
                "suspect": _changed(row["original_summary"], row["summary"]),
            }


def _bump(folder: Path) -> Iterator[Fields]:
    for path in sorted(folder.glob("data/task*_dataset.json")):
        for row in (row for row in _json(path) if int(row["article_id"]) not in _BUMP_LEFT_OUT):
            changed = _changed(row["reference_summary"], row["edited_summary"])
            for side, spans in [("reference", []), ("edited", changed)][: 1 + bool(changed)]:
                yield {
                    "id": f"{path.stem}-{row['id']}-{side}",
                    "source": row["article_id"],
                    "answer": row[f"{side}_summary"],
                    "evidence": row["article"],
                    "hard_labels": spans,
                }


def _wice(folder: Path) -> Iterator[Fields]:
    for row in _lines(folder.glob("data/non_supported_tokens/*.jsonl")):
        spans, done = [], 0
        for token, is_wrong in zip(row["claim_tokens"], row["non_supported_spans"], strict=True):
            if (start := row["claim"].find(token, done)) >= 0:
                done = start + len(token)
                spans += [(start, done)] * is_wrong
        yield {
            "id": row["meta"]["id"],
            "source": row["meta"]["id"].partition("-")[0],
            "answer": row["claim"],
            "evidence": "\n".join(row["evidence"]),
            "hard_labels": spans,
            "unsupported": spans,
        }


def _citecheck(folder: Path) -> Iterator[Fields]:
    for split in ("dev", "test"):
        for row in _lines([folder / f"dataset/{split}.jsonl"]):
            yield {
                "id": row["idx"],
                "source": sha256(row["query"].encode()).hexdigest()[:12],
                "split": split,
                "lang": "zh",
                "question": row["query"],
                "answer": row["statement"],
                "evidence": _split_on(r"(?:^|\s)\[\d+\] ", row["quote"]),
                "hallucinated": not row["label"],
            }


READERS: dict[str, Callable[[Path], Iterator[Fields]]] = {
    "ragtruth": _ragtruth,
    "d2t": _d2t,
    "quintd": _quintd,
    "summedits": _summedits,
    "bump": _bump,
    "wice": _wice,
    "citecheck": _citecheck,
}


def real_answers(data: Path, name: str, split: str = "train") -> list[Record]:
    """One split of the set in `data`/`name`. A set that has none of ours is all "train"."""
    if not (data / name).is_dir():
        raise HalluspanError(f"{data / name}: no such folder; run `make data`")
    try:
        rows = [row for row in READERS[name](data / name) if row.get("split", "train") == split]
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise HalluspanError(
            f"{data / name}: not laid out as published ({error!r}); run `make data` again"
        ) from error
    for row in rows:
        defaults = {"task": name, "lang": "en", "hallucinated": bool(row.get("hard_labels"))}
        row |= defaults | row | {key: f"{name}-{row[key]}" for key in ("id", "source")}
    return [parse_record(row, row["id"]) for row in rows]

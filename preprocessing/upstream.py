"""From the shapes in which the evidence and FakeSumm are published to the JSON Lines that we read."""

import re
import tarfile
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.records.rows import read_rows

Splits = dict[str, list[dict[str, Any]]]

_CONTEXT_FILE = re.compile(
    r"(?:^|/)data/context/[a-z]+-(val\.v2|tst\.v1)_perplexity-sonar-pro/([^/]+)\.context\.txt$"
)
_SPLIT_OF_RELEASE = {"val.v2": "val", "tst.v1": "test"}
# By the article's hash, so that an article with several summaries stays in one split. The tenth is spare.
_SPLIT_OF_DIGIT = (*["train"] * 6, "dev", "test", "test", None)


def evidence_splits(archive: Path) -> Splits:
    splits: Splits = {split: [] for split in _SPLIT_OF_RELEASE.values()}
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (match := _CONTEXT_FILE.search(member.name)):
                text = tar.extractfile(member).read().decode()  # type: ignore[union-attr]
                splits[_SPLIT_OF_RELEASE[match[1]]].append({"id": match[2], "evidence": text.strip()})
    for split, rows in splits.items():
        if not rows:
            raise HalluspanError(f"{archive}: holds no evidence for the {split} split")
        rows.sort(key=lambda row: row["id"])
    return splits


def fakesumm_splits(file_of_error_type: Mapping[str, Path]) -> Splits:
    splits: Splits = {split: [] for split in _SPLIT_OF_DIGIT if split}
    for error_type, file in file_of_error_type.items():
        for row in read_rows(file, ["article"]):
            fields = row.checked_fields()
            if not isinstance(fields.get("article"), str):
                raise HalluspanError(f"{row.where}: no article in this row")
            if split := _SPLIT_OF_DIGIT[int(sha256(fields["article"].encode()).hexdigest(), 16) % 10]:
                splits[split].append({**fields, "incorrectness_type": error_type})
    return splits

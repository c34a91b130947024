"""Where the stages find their data and hand their files to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import typer

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.records.record import Record, read_evidence, read_good_records, with_evidence
from halluspan.records.rows import data_files
from halluspan.training.splits import Splits, question_key

DATA = Path("data")
DOWNLOADS = DATA / "downloads"
SAMPLE = DATA / "sample"

DataOption = Annotated[
    Path | None, typer.Option(help="Data folder. Default: data/downloads if it is there, else data/sample.")
]
RunsOption = Annotated[
    Path | None,
    typer.Option(help="Folder for what the stages write. Default: data/runs/<data folder's name>."),
]


@dataclass(frozen=True)
class Workspace:
    """`data` holds mushroom/{val,train,test}/ and evidence/SPLIT.jsonl; `runs` takes every stage's output."""

    data: Path
    runs: Path

    @classmethod
    def open(cls, data: Path | None = None, runs: Path | None = None) -> Self:
        data = data or (DOWNLOADS if (DOWNLOADS / "mushroom/val").is_dir() else SAMPLE)
        if not (data / "mushroom").is_dir():
            raise HalluspanError(f"{data}: no mushroom folder in it; run from the checkout, or pass --data")
        workspace = cls(data, runs or DATA / "runs" / data.resolve().name)
        if workspace.is_sample:
            note(f"Using the model-written sample in {data}; `make data` fetches the real data.")
        else:
            note(f"Using the data in {data}.")
        return workspace

    @property
    def is_sample(self) -> bool:
        return self.data.resolve().parts[-2:] == SAMPLE.parts

    @property
    def activations(self) -> Path:
        return self.runs / "activations.sqlite"

    @property
    def splits_file(self) -> Path:
        return self.runs / "splits.json"

    def splits(self, val: Sequence[Record]) -> Splits:
        """The stored splits, made on first use."""
        if not self.splits_file.exists():
            Splits.make(val).save(self.splits_file)
        splits = Splits.load(self.splits_file)
        if set(splits.questions) != set(map(question_key, val)):
            raise HalluspanError(
                f"{self.splits_file} is for other questions; run python -m preprocessing.splits"
            )
        return splits

    def files(self, split: str) -> list[Path]:
        folder = self.data / "mushroom" / split
        if not folder.is_dir():
            raise HalluspanError(f"{folder}: no such folder; run `make data`")
        return data_files(folder)

    def records(self, split: str) -> list[Record]:
        """A split's records, joined with its evidence file if there is one."""
        evidence_file = self.data / "evidence" / f"{split}.jsonl"
        evidence = read_evidence(evidence_file) if evidence_file.exists() else {}
        return [
            with_evidence(record, evidence.get(str(record.id), ()))
            for file in self.files(split)
            for record in read_good_records(file)
        ]

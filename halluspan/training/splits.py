"""Which questions are held out together. Stored once, so that every stage holds out the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from halluspan.errors import HalluspanError
from halluspan.records.record import Record
from halluspan.storage import read_stamped, stamp, write_json
from halluspan.text.matching import terms

Part = Literal["train", "dev", "held_out"]
_VERSION = 1
_DEV_EVERY = 9


class Scheme(StrEnum):
    folds = "folds"
    paper = "paper"


def question_key(record: Record) -> str:
    """A synthetic row names the question it came from. A row with no question stands for itself."""
    text = record.fields.get("source_question") or record.question or record.answer
    return sha256(" ".join(terms(str(text))).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Splits:
    """`questions` are dealt in turn into `count` folds. The paper's 80/10/10 is the first of ten folds."""

    scheme: Scheme
    count: int
    questions: list[str]

    @classmethod
    def make(
        cls, records: Sequence[Record], scheme: Scheme = Scheme.folds, count: int = 5, seed: int = 0
    ) -> Self:
        langs = {question_key(record): record.lang for record in records}
        count = 10 if scheme is Scheme.paper else count
        if len(langs) < max(count, 4):
            raise HalluspanError(f"{len(langs)} different questions are too few for {count} folds")
        # Dealing one language after another gives each fold its share of each.
        return cls(
            scheme, count, sorted(langs, key=lambda q: (langs[q], sha256(f"{seed}{q}".encode()).digest()))
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = read_stamped(path, "splits", _VERSION)
        return cls(Scheme(stored["scheme"]), stored["count"], stored["questions"])

    def save(self, path: Path) -> None:
        write_json(path, stamp("splits", _VERSION) | vars(self))

    @property
    def digest(self) -> str:
        return sha256(repr((self.scheme.value, self.count, self.questions)).encode()).hexdigest()[:16]

    @property
    def folds(self) -> range:
        return range(1 if self.scheme is Scheme.paper else self.count)

    def parts(self, records: Sequence[Record], fold: int) -> list[Part]:
        """Each record's part while `fold` is held out. `dev`, a ninth of the rest, is for early stopping."""
        rest = [question for at, question in enumerate(self.questions) if at % self.count != fold]
        part_of: dict[str, Part] = dict.fromkeys(self.questions, "held_out")
        part_of.update(dict.fromkeys(rest, "train"))
        part_of.update(dict.fromkeys(rest[fold % min(len(rest), _DEV_EVERY) :: _DEV_EVERY], "dev"))
        # A question from outside val is held out once too, so that it gets an out-of-fold probability.
        return [
            part_of.get(key, "held_out" if int(key, 16) % self.count == fold else "train")
            for key in map(question_key, records)
        ]

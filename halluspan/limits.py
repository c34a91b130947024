"""How much text one record may hold, and what a probability may be."""

from dataclasses import dataclass
from numbers import Real

from halluspan.errors import HalluspanError

MAX_ANSWER_CHARS = 100_000
MAX_EVIDENCE_CHARS = 2_000_000


def check_probability(name: str, value: object) -> None:
    """None stands for the default."""
    if value is not None and (
        isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= 1)
    ):
        raise HalluspanError(f"{name} must be a number between 0 and 1, not {value!r}")


@dataclass(frozen=True)
class Limits:
    answer: int = MAX_ANSWER_CHARS
    evidence: int = MAX_EVIDENCE_CHARS

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if not isinstance(limit, Real):
                raise HalluspanError(f"max_{name}_chars must be a number, not {limit!r}")

    def check(self, answer: str, question: str, evidence: tuple[str, ...]) -> None:
        for name, size, limit, option in (
            ("answer", len(answer), self.answer, "--max-answer-chars"),
            ("question", len(question), self.answer, "--max-answer-chars"),
            ("evidence", sum(map(len, evidence)), self.evidence, "--max-evidence-chars"),
        ):
            if size > limit:
                raise HalluspanError(
                    f"the {name} has {size:,} characters, over the limit of {limit:,} ({option})"
                )

"""When to check an answer that is still arriving. Only its text decides, never the chunks or the clock."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from halluspan.components import find
from halluspan.errors import HalluspanError
from halluspan.limits import Limits
from halluspan.records.record import BadRecord, Record
from halluspan.result import Claim, Result
from halluspan.streaming.settled import pauses, settled_claims, settled_text

# What a check costs besides reading its text, in characters.
_OVERHEAD = 300
# So that the few checks that can be paid for do not all go to the opening claims.
_GROWTH = 2.5
# Looking for claims reads all the text so far, so in a long answer the looks thin out.
_LOOK_GROWTH = 1.005


class GrowingAnswer:
    """Each check reads the evidence and the answer so far, since a claim is judged in its context.

    Unless `eager`, an early check is made only if it costs as much as all before it together. The early ones
    then cost at most twice the final one.
    """

    def __init__(
        self,
        record: Record,
        detect_many: Callable[[list[Record]], Iterator[Result | BadRecord]],
        segmenter: str,
        limits: Limits,
        eager: bool,
    ) -> None:
        limits.check("", record.question, record.evidence)
        self._record, self._detect_many = replace(record, where="the stream"), detect_many
        self._segment, self._limits, self._eager = find("segmenter", segmenter), limits, eager
        self._fixed_cost = _OVERHEAD + len(record.question) + sum(map(len, record.evidence))
        self._spent = self._given_up_to = self._next_look = 0
        self.text = ""
        self.result: Result | None = None

    def extend(self, piece: str) -> Iterator[Claim]:
        start = len(self.text)
        self.text += piece
        self._limits.check(self.text, "", ())
        for pause in pauses(self.text, start):
            if pause >= self._next_look:
                self._next_look = int(pause * _LOOK_GROWTH)
                yield from self._newly_settled(self.text[:pause])

    def finish(self) -> Iterator[Claim]:
        self.result = self._checked(self.text)
        yield from (claim for claim in self.result.claims if claim.end > self._given_up_to)

    def _newly_settled(self, text: str) -> Iterator[Claim]:
        segments = self._segment(text)
        settled = settled_claims(text, segments)
        if not settled or settled[-1].end <= self._given_up_to:
            return
        # The assistant's thinking comes before the first claim, and costs next to nothing.
        opening, size = settled[0].start, settled[-1].end - settled[0].start
        if not self._eager:
            if self._fixed_cost + size < self._spent:
                return
            self._spent += self._fixed_cost + size
            self._next_look = opening + max(int(size * _GROWTH), self._spent - self._fixed_cost)
        result = self._checked(settled_text(text, settled[-1], segments.claims[len(settled)]))
        for claim, expected in zip(result.claims, settled, strict=False):
            if (claim.start, claim.end) != expected[:2]:
                return
            if claim.end > self._given_up_to:
                self._given_up_to = claim.end
                yield claim

    def _checked(self, text: str) -> Result:
        [outcome] = self._detect_many([replace(self._record, answer=text)])
        if isinstance(outcome, BadRecord):
            raise HalluspanError(outcome.error)
        return outcome

"""The support judge's value reader: arithmetic is for amounts, and the rest is compared whole."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.text.lexicon import Lexicon
from halluspan.text.rewritten import Edit
from halluspan.text.spans import Range
from halluspan.text.values import Value
from halluspan.values.clocks import in_other_zones, in_parts, other_dates, wrong_weekdays
from halluspan.values.codes import code_statuses
from halluspan.values.facts import STATUSES
from halluspan.values.in_context import UNSOUND, ClaimValues, in_rounds
from halluspan.values.restated import restated
from halluspan.values.setting import Placed, settings
from halluspan.values.strict import StrictFacts


class _StrictValues(ClaimValues[StrictFacts]):
    @cached_property
    def _codes(self) -> dict[Range, str]:
        return dict(code_statuses(self.setting.claim.text, self.setting.around, self.setting.asked))

    @cached_property
    def _parts(self) -> Counter[Range]:
        """A date or an address in digits has several numbers at one place."""
        return Counter(value.place for value in self.setting.claim.numbers)

    def _may_follow(self, value: Value, status: str) -> bool:
        is_amount = self._parts[value.place] == 1 and not any(a <= value.place[0] < b for a, b in self._codes)
        lost_minus = status == "conflict" and any(
            fact.written == value.written and fact.sign < 0 for fact, *_ in self.setting.best.figures
        )
        is_misscaled = status == "conflict" and self.setting.around.misreads_cell(self.setting.claim, value)
        return is_amount and not (lost_minus or is_misscaled) and super()._may_follow(value, status)

    def _placed(self) -> dict[Range, str]:
        """The worst of a date's parts holds. Its weekday is not written, so it does not count."""
        claim = self.setting.claim
        unwritten = {
            at for at, name in enumerate(claim.names) if name.kind == "weekdays" and name.place in self._parts
        }
        named = (each for at, each in enumerate(self.setting.names_and_times()) if at not in unwritten)
        return dict(sorted([*self._placed_numbers(), *named], key=lambda each: STATUSES.index(each[1])))

    def statuses(self) -> Iterator[Placed]:
        _, claim, _, around, _ = self.setting
        found = list(super().statuses())
        yield from found
        unsound = [place for place, status in found if status in (*UNSOUND, "rounded")]
        for (start, end), status in self._codes.items():
            if status == "stated":
                yield from ((place, status) for place in unsound if start <= place[0] < end)
            elif status == "conflict":
                yield (start, end), status
        doubted = {place for place, status in dict(found).items() if status != "stated"}
        worked = (*in_other_zones(claim, around), *in_parts(claim, around))
        yield from (each for each in worked if each[0] in doubted)
        yield from wrong_weekdays(claim, around)
        lacking = {start for (start, _), status in found if status in UNSOUND}
        yield from (each for each in other_dates(claim, around) if each[0][0] in lacking)

    def restated(self) -> list[Edit]:
        sound = (value for value, status in self._numbers if status in ("stated", "elsewhere", "rounded"))
        return restated(self.setting, (value for value in sound if self._parts[value.place] == 1))


@component("value_reader", "values.v4")
def with_values(doc: Doc, lexicon: Lexicon) -> Doc:
    claims = list(map(_StrictValues, settings(doc, lexicon, StrictFacts)))
    values = in_rounds(doc, claims)
    return replace(doc, values=values, restated=[edit for claim in claims for edit in claim.restated()])

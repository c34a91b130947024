"""Overviews of JSON listings, in which only the record tells a right sentence from a wrong one.

Right and wrong choices come from the same phrases (listings.toml); the record is drawn at random.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
SLOT = re.compile(r"\{\{([^|]*)\|.*?\}\}", re.DOTALL)
Span = tuple[int, int]  # opening and closing time, in minutes


def _alternatives(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _alternatives(inner) for key, inner in value.items()}
    return [part.strip() for part in re.split(r"[|\n]", value) if part.strip()]


TEXT = _alternatives(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))


@dataclass
class Fact:
    """An attribute or an opinion. Each pair of phrases is (denial or complaint, assertion or praise)."""

    value: bool | None  # None: the record does not say
    noun: tuple[str, str]
    clause: tuple[str, str] = ("", "")
    twist: str = ""  # the right noun with a wrong detail: paid for free, another waiter


def slot(right: str, c: str = "", u: str = "") -> str:
    wrong = [f"|{label}:{text}" for label, text in (("c", c), ("u", u)) if text]
    return "{{" + right + "".join(wrong) + "}}" if wrong else right


def take(facts: list[Fact], value: bool | None, count: int = 1) -> list[Fact]:
    """Use facts up: one that came twice would give an error away without the record."""
    found = [fact for fact in facts if fact.value is value][:count]
    facts[:] = [fact for fact in facts if fact not in found]
    return found


class Listing:
    """One record and its overview. Each topic adds its fields to the record and returns its sentences."""

    def __init__(self, random: Random) -> None:
        self.random, self.pick = random, random.choice
        self.kind = TEXT["kinds"][self.pick(TEXT["kind_draw"])]
        self.name = f"{self.pick(TEXT['names'])} {self.pick(self.kind['names'])}"
        self.noun = self.pick(self.kind["nouns"])
        self.style = self.pick(["Camel", "camel", "snake", "snake"])
        self.comma, self.to = self.pick([",", ",", ""]), self.pick(["to", "through"])
        self.clock, self.things = self.pick(TEXT["clocks"]), self.shuffled(self.kind["things"])
        self.record: dict[str, Any] = {}

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def shuffled(self, values: list[Any]) -> list[Any]:
        return self.random.sample(values, len(values))

    def key(self, names: list[str]) -> str:
        words = self.pick(names).split()
        camel = "".join(word[0].upper() + word[1:] for word in words)
        styles = {"Camel": camel, "camel": words[0].lower() + camel[len(words[0]) :]}
        return styles.get(self.style, "_".join(words).lower())

    def put(self, field: str, value: Any) -> None:
        self.record[self.key(TEXT["keys"][field])] = value

    def say(self, phrases: str | list[str], **values: Any) -> str:
        it = self.pick(["it", "it", f"the {self.noun}", f"the {self.noun}", self.name])
        phrase = self.pick(TEXT["say"][phrases] if isinstance(phrases, str) else phrases)
        people = self.pick(self.kind["people"])
        common = {"it": it, "It": it[0].upper() + it[1:], "people": people, "People": people.capitalize()}
        return phrase.format(name=self.name, noun=self.noun, **common, **values)

    def join(self, items: list[str], word: str = "and") -> str:
        last = f"{self.comma * (len(items) > 2)} {word} "
        return last.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

    def series(self, phrases: str | list[str], facts: list[Fact], value: bool, most: int = 3) -> str:
        """A sentence that lists facts of one value; an error swaps an item or slips one in."""
        items = []
        for fact in take(facts, value, self.random.randint(1, most)):
            c = "".join(other.noun[value] for other in take(facts, not value, self.chance(0.35)))
            u = "".join(other.noun[value] for other in take(facts, None, self.chance(0.55)))
            items.append(slot(fact.noun[value], c or fact.twist, u))
        if len(items) > 1 and self.chance(0.4):
            for extra in take(facts, self.pick([None, not value])):
                text, at = extra.noun[value] + ", ", self.random.randrange(len(items) - 1)
                items[at] = (slot("", u=text) if extra.value is None else slot("", c=text)) + items[at]
        return self.say(phrases, all=self.join(items), any=self.join(items, "or")) if items else ""

    def clause(self, phrases: str, facts: list[Fact]) -> str:
        for fact in take(facts, value := self.chance(0.5)):
            u = "".join(self.pick(other.clause) for other in take(facts, None))
            return self.say(phrases, x=slot(fact.clause[value], fact.clause[not value], u))
        return ""

    def identity(self) -> list[str]:
        categories = self.shuffled(self.kind["categories"])
        listed = categories[: self.random.randint(1, 3)]
        self.put("categories", self.pick([listed, ", ".join(listed)]))
        facts = [Fact(name in listed or None, (name, name)) for name in categories]
        city, elsewhere = self.random.sample(TEXT["cities"], 2)
        street = f"{self.random.randint(2, 2400)} {self.pick(TEXT['streets'])}"
        opening = self.say("product")
        if "portable" not in self.kind:
            place = {self.key(["address", "street"]): street, self.key(["city", "town"]): city}
            self.record |= place if self.chance(0.6) else {self.key(["location"]): place}
            opening = self.say("opening", street=street, city=slot(city, elsewhere * self.chance(0.15)))
        opening = re.sub(r"\ba (?=[aeio])", "an ", opening)
        return [opening, self.series("categories", facts, True) if self.chance(0.35) else ""]

    def attributes(self) -> list[str]:
        fields: dict[str, Any] = {}
        facts, count = [], self.random.randint(7, 10)
        spelling = self.pick([(False, True)] * 5 + [("no", "yes")])
        for index, name in enumerate(self.shuffled(self.kind["attributes"])):
            text = TEXT["attributes"][name]
            value = self.pick([True] * 4 + [False] * 3 + [None] * 2) if index < count else None
            noun, (price, other) = self.pick(text["nouns"]), self.shuffled(["free", "paid"])
            shown = None if value is None else ("no", price)[value] if "priced" in text else spelling[value]
            if index < count:
                fields[self.key(text["keys"])] = shown
            no, yes = (self.say(text.get(side, f"clause_{side}"), x=noun) for side in ("no", "yes"))
            priced = "priced" in text and self.chance(0.7)
            twist = f"{other} {noun}" if priced and value else ""
            facts.append(Fact(value, (noun, f"{price} {noun}" if priced else noun), (no, yes), twist))
        # Nulls and missing keys are mixed, so that both get asserted and denied.
        facts = self.shuffled(facts)
        said = [self.clause("clause", facts) if self.chance(0.5) else ""]
        has, lacks = self.series("has", facts, True), self.series("lacks", facts, False)
        if has and lacks and self.chance(0.5):
            said.append(f"{has}, {self.say('but')} {lacks}.")
        else:
            said += [has and f"{has}.", lacks and f"{self.say('however' if has else ['{It}'])} {lacks}."]
        known = take(facts, self.chance(0.5))
        for fact in take(facts, None, self.chance(0.35)):
            c = "".join(self.say("unknown", x=other.noun[0]) for other in known)
            u = self.say("clause", x=self.pick(fact.clause))
            said.append(slot(f"(({self.say('unknown', x=fact.noun[0])}))", c, u))
        said += [self.group(name, fields) for name in self.kind["groups"] if self.chance(0.75)]
        self.record |= {self.key(TEXT["keys"]["attributes"]): fields} if self.chance(0.8) else fields
        return said

    def group(self, name: str, fields: dict[str, Any]) -> str:
        text, null = TEXT["groups"][name], self.chance(0.2)
        members = self.shuffled(list(text["members"]))
        values = {key: self.pick([True] * 3 + [False] * 4 + [None]) for key in members[: 0 if null else 5]}
        fields[self.key(text["keys"])] = {self.key([key]): value for key, value in values.items()} or None
        nouns = {key: self.pick(text["members"][key]) for key in self.shuffled(members)}
        facts = [Fact(values.get(key), (noun, noun)) for key, noun in nouns.items()]
        unknown, side = self.say("unknown", x=self.pick(text["topic"])), self.pick(["yes", "yes", "no"])
        if null:
            guess = self.join([*nouns.values()][: self.random.randint(1, 2)], "or" if side == "no" else "and")
            return slot(self.pick(["", f"(({unknown}))"]), u=self.say(text[side], all=guess, any=guess))
        said = self.series(text[side], facts, side == "yes")
        if said and self.chance(0.2):
            return slot(SLOT.sub(r"\1", said), unknown)
        return f"{said} {self.series(text['no'], facts, False) * (side == 'yes' and self.chance(0.3))}"

    def time(self, minutes: int) -> str:
        hour, minute = divmod(minutes % 1440, 60)
        if minutes % 720 == 0 and self.to == "to":
            return "noon" if hour else "midnight"
        half = "AM" if hour < 12 else "PM"
        text = self.clock.format(h=hour % 12 or 12, m=minute, P=half, p=half.lower())
        return text.replace(":00", "") if self.comma else text

    def days(self, first: int, last: int) -> str:
        a, b = DAYS[first], DAYS[last]
        plain = [f"on {a}", f"on {a}s"] if a == b else [f"{a} {self.to} {b}", f"from {a} {self.to} {b}"]
        plain = [f"on {a} and {b}", f"on {a}s and {b}s"] if last == first + 1 else plain
        return self.pick(plain + TEXT["days"].get(f"{first}-{last}", []))

    def opening(self, days: str, span: Span, other: Span | None = None) -> str:
        """Days with their times, one of which is a slot if other times are given."""
        times, end = [self.time(minutes) for minutes in span], self.chance(0.6)
        if other:
            wrong = other[end] if other[end] != span[end] else span[end] + self.pick([-60, -30, 30, 60, 120])
            times[end] = slot(times[end], self.time(wrong))
        hours = f"from {times[0]} to {times[1]}"
        return f"{days} {hours}" if self.comma or "from" in days else f"{hours} {days}"

    def hours(self) -> list[str]:
        if "hours" not in self.kind:
            return []
        start, end = (
            int(hour) * 60 + self.pick([0, 0, 30]) for hour in self.pick(self.kind["hours"]).split()
        )
        usual, spelling = (start, end), self.pick(TEXT["spellings"])
        week: list[Span | None] = [usual] * 7
        for _ in range(self.pick([0, 0, 1, 1, 1, 2, 2])):
            other = (start + self.pick([0, 0, 0, -60, 60, 120]), end + self.pick([-120, -60, 30, 60, 120]))
            changed = self.pick([[5, 6], [5, 6], [4, 5], [5], [6], [6], [0], [self.random.randrange(7)]])
            new = None if self.chance(0.4) else other
            week = [new if day in changed else span for day, span in enumerate(week)]
        starts = [day for day in range(7) if day == 0 or week[day] != week[day - 1]]
        runs = [(a, b - 1, span) for a, b in zip(starts, [*starts[1:], 7], strict=True) if (span := week[a])]
        plain = self.join([self.opening(self.days(a, b), span) for a, b, span in runs])
        if self.chance(0.12):
            self.put("hours", None)
            unknown = f"(({self.say('unknown', x=self.say('hours_topic'))}))"
            return [slot(self.pick(["", unknown]), u=self.say("hours", x=plain))]
        short, gaps, table = self.chance(0.25), self.chance(0.7), {}
        for day, span in zip(DAYS, week, strict=True):
            if span or not gaps:
                text = span and spelling.format(*divmod(span[0], 60), *divmod(span[1] % 1440, 60))
                table[day[:3].lower() if short else day] = text or "closed"
        self.put("hours", table)
        first, last, main = max(runs, key=lambda run: run[1] - run[0])
        # The commonest real error: the main hours stretched over days that do not keep them.
        wider = [
            (a, b) for a, b in [(0, 6), (0, 6), (0, 5), (0, 4), (1, 6)] if set(week[a : b + 1]) != {main}
        ]
        if wider and self.chance(0.35):
            told = slot(plain, self.opening(self.days(*self.pick(wider)), main))
        elif wider and self.chance(0.35):
            told = self.opening(slot(self.days(first, last), self.days(*self.pick(wider))), main, usual)
        elif self.chance(0.04):
            return [slot(self.say("hours", x=plain), self.say("unknown", x=self.say("hours_topic")))]
        else:
            told = self.join([self.opening(self.days(a, b), s, self.pick(runs)[2]) for a, b, s in runs])
        closed = self.join([f"{day}s" for day, span in zip(DAYS, week, strict=True) if not span])
        shut = self.say("closed", x=DAYS[self.pick([day for day in (0, 1, 2, 5, 6, 6) if week[day]])] + "s")
        daily = self.say("daily")
        tail = slot(self.say("closed", x=closed), self.pick([shut, daily])) if closed else slot(daily, shut)
        if self.chance(0.15):
            return [tail]
        return [self.say("hours", x=told), tail * bool(closed and self.chance(0.6))]

    def reviews(self) -> list[str]:
        # A complaint about one waiter half supports one about the staff, so a record has only one of the two.
        skipped = self.pick(["staff", "person"])
        topics = [(TEXT["aspects"][name], "") for name in self.kind["aspects"] if name != skipped]
        topics += [(TEXT["aspects"][self.kind["thing_aspect"][0]], thing) for thing in self.things[:4]]
        mood = self.pick([[5, 5, 4], [5, 5, 4, 3], [5, 4, 3, 2, 1], [5, 4, 2, 1], [1, 1, 2, 3]])
        stars = [self.pick(mood) for _ in range(self.pick([1, 2, 2, 3, 3, 3, 3]))]
        opinions: list[tuple[int, bool | None]] = []
        for index, given in enumerate(stars):
            values = [True, False] if given == 3 else [given > 3] * self.pick([1, 2, 2, 3])
            opinions += [(index, value) for value in values]
        opinions += [(-1, None)] * len(topics)
        facts, texts = [], [[self.say(self.pick([f"aside_{given}", "aside"]))] for given in stars]
        for (text, thing), (index, value) in zip(self.shuffled(topics), opinions, strict=False):
            x, other = self.random.sample(text["details"], 2) if "details" in text else (thing, thing)
            bad, good = self.pick(text["complaint"]), self.pick(text["praise"])
            noun = (bad.format(x=x), good.format(x=x))
            clause = (f"{self.say('complained')} {noun[0]}", f"{self.say('praised')} {noun[1]}")
            twist = (good if value else bad).format(x=other)
            facts.append(Fact(value, noun, clause, twist if twist not in noun else ""))
            if value is not None:
                texts[index].insert(0, self.say(text["good" if value else "bad"], x=x))
        keys = [self.key(TEXT["keys"][field]) for field in ("review_stars", "review_date", "review_text")]
        dates = [
            "{}-{:02}-{:02}".format(*map(self.random.randint, (2015, 1, 1), (2025, 12, 28))) for _ in stars
        ]
        rows = zip(map(self.pick([int, float]), stars), dates, (" ".join(t[:3]) for t in texts), strict=True)
        self.put("reviews", [dict(zip(keys, row, strict=True)) for row in rows])
        facts = self.shuffled(facts)
        said = [self.clause("one_review", facts) if self.chance(0.6) else ""]
        said += [self.series("praise", facts, True), self.series("complaints", facts, False)]
        said += [self.clause("other_review", facts) if any(said) else ""]
        # Only clear cases get a verdict: whether 4 and 3 stars are "mixed" is a matter of taste.
        high, low = sum(given > 3 for given in stars), sum(given < 3 for given in stars)
        tone = "mixed" if high and low else {high: "positive", low: "negative"}.get(len(stars))
        if tone and len(stars) > 1 and self.chance(0.6):
            wrong = self.pick([other for other in ("mixed", "positive", "negative") if other != tone])
            said.insert(0, self.say("tone", x=slot(self.say(tone), self.say(wrong))))
        return [self.rating(stars), *said]

    def rating(self, stars: list[int]) -> str:
        mean = (sum(stars) / len(stars) * 2 + self.random.uniform(2.5, 5)) / 3
        self.overall = round(mean * 2) / 2 if self.chance(0.7) else round(mean, 1)
        self.put("rating", self.overall)
        wrong = self.pick([other for other in [*stars, *stars, 3.5, 4.5] if abs(other - self.overall) >= 0.5])
        form, count = self.pick(["{:g}", "{:.1f}"]).format, self.random.randint(8, 480)
        basis = self.say("basis", x=count)
        if counted := self.chance(0.3):
            self.put("count", count)
        basis = basis if counted else slot("", u=basis * self.chance(0.4))
        said = self.say("rating", x=slot(form(self.overall), form(wrong) * self.chance(0.5)), basis=basis)
        return said * self.chance(0.8)

    def extras(self) -> list[str]:
        """What assistants like to make up, held by the record about half of the time."""
        text = TEXT["extras"][self.pick(self.kind["extras"])]
        value, other = self.random.sample(text["values"], 2)
        said = [slot("", u=self.say(text["say"], x=value))]
        if self.chance(0.4):
            self.record[self.key(text["keys"])] = int(value) if value.isdigit() else value
            said = [self.say(text["say"], x=slot(value, other))]
        if "offer" in self.kind and self.chance(0.4):
            self.record[self.key(self.kind["offer_keys"])] = offered = self.things[4:7]
            facts = [Fact(thing in offered or None, (thing, thing)) for thing in self.things[4:]]
            said.append(self.series(self.kind["offer"], facts, True))
        return said

    def answer(self) -> str:
        opening = self.identity()
        parts = self.shuffled([self.attributes() + self.extras(), self.hours()])
        parts.insert(self.pick([0, 2, 2, 2]), self.reviews())
        verdict = "good" if self.overall >= 4 else "poor" if self.overall <= 2.5 else "fair"
        closing = [self.say(f"closing_{verdict}")] * self.chance(0.65)
        blocks = [re.sub(" +", " ", " ".join(part)).strip() for part in [opening, *parts, closing]]
        # An added sentence brings its own space, and cannot open a block.
        blocks = [re.sub(r" \{\{\|u:(?=[^|]*?\.\}\})", "{{|u: ", block) for block in blocks]
        blocks = [re.sub(r"^(\{\{\|u:[^|]*?\.\}\})+ ?", "", block) for block in blocks]
        head, *rest = filter(None, blocks)
        gaps = self.pick([[" "], [" ", "\n\n"], [" ", "\n\n"], ["\n\n"], ["\n- "], [" "], ["\n* "]])
        text = head + "".join(
            ("\n\n" if [b] == closing and gaps != [" "] else self.pick(gaps)) + b for b in rest
        )
        return f"(({self.say('lead_in')}))\n\n" * self.chance(0.25) + text


def listings(random: Random) -> Iterator[dict[str, Any]]:
    """Endless training items: a record, and an answer template whose first choices are right."""
    while True:
        listing = Listing(random)
        answer = listing.answer()
        slots = list(SLOT.finditer(answer))
        if len(slots) < 6 or not 80 <= len(SLOT.sub(r"\1", answer).split()) <= 150:
            continue
        for surplus in sorted(listing.shuffled(slots)[12:], key=lambda match: -match.start()):
            answer = answer[: surplus.start()] + surplus[1] + answer[surplus.end() :]
        fields = list(listing.record.items())
        fields = listing.shuffled(fields) if listing.chance(0.5) else fields
        evidence = {listing.key(TEXT["keys"]["name"]): listing.name, **dict(fields)}
        yield {"lang": "en", "question": listing.say("question"), "evidence": evidence, "answer": answer}

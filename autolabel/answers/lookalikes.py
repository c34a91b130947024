"""Answers about a few things that look alike, where every wrong value is one that the evidence holds.

Only reading whose value it is tells right from wrong. Phrases are in lookalikes.toml.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from autolabel.answers.listings import slot

_TEXT = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_POOLS = _TEXT.pop("pools")
_RANGE = re.compile(r"(\d+)\.\.(\d+)/(\d+)")
_YEARS = range(1800, 2030)
Value = str | bool


@dataclass(frozen=True)
class Field:
    noun: str
    header: str
    values: str
    predicates: str
    denials: str = ""

    @classmethod
    def parse(cls, line: str) -> "Field":
        noun, *rest = line.split("; ")
        return cls(noun.replace("~", ""), noun.rpartition("~")[2], *rest)

    def drawn(self, random: Random, count: int) -> list[Value]:
        if self.denials:
            return [*random.sample([True, False, *(random.random() < 0.5 for _ in range(count - 2))], count)]
        if found := _RANGE.search(self.values):
            numbers = random.sample(range(*map(int, found.groups())), count)
            return [_RANGE.sub(str(number), self.values) for number in numbers]
        return random.sample(_POOLS.get(self.values, self.values).split("|"), count)

    @property
    def adds_up(self) -> bool:
        found = _RANGE.search(self.values)
        return bool(found and int(found[2]) not in _YEARS and "port" not in self.noun)


def _typed(value: Value) -> Value | int:
    return int(value) if isinstance(value, str) and value.isdigit() else value


class Lookalikes:
    """`facts` lacks some of the fields, so that "the documents don't say" is sometimes right."""

    def __init__(self, random: Random, lang: str) -> None:
        self.random, self.words = random, _TEXT[lang]
        self.space, self.stop = self.words.get("space", " "), self.words["stop"]
        pool, self.title, self.pronouns, *lines = random.choice(self.words["domains"])
        self.names = random.sample(_POOLS[pool].split("|"), random.choice([2, 2, 3, 3, 4]))
        self.lacking, *self.fields = map(Field.parse, random.sample(lines, random.choice([3, 4, 4])))
        self.facts = {
            (name, field): value
            for field in self.fields
            for name, value in zip(self.names, field.drawn(random, len(self.names)), strict=True)
        }

    def pick(self, alternatives: str) -> str:
        return self.random.choice(alternatives.split("|"))

    def say(self, phrases: str, **values: str) -> str:
        return self.pick(self.words[phrases]).format(**values)

    def some(self, values: list[Any], least: int = 1) -> list[Any]:
        return self.random.sample(values, self.random.randint(least, len(values)))

    def predicate(self, field: Field, value: Value) -> str:
        return self.pick(field.denials if value is False else field.predicates).format(v=value)

    def rival(self, name: str, field: Field) -> Value:
        values = [self.facts[other, field] for other in self.names]
        return self.random.choice([value for value in values if value != self.facts[name, field]])

    def fallible(self, name: str, field: Field) -> str:
        value, rival = self.facts[name, field], self.rival(name, field)
        if field.denials:
            return slot(self.predicate(field, value), self.predicate(field, rival))
        return self.predicate(field, slot(str(value), str(rival)))

    def cell(self, value: Value) -> str:
        return value if isinstance(value, str) else self.words["yes" if value else "no"].split("|")[0]

    def paragraph(self, name: str, predicates: list[str]) -> str:
        sentences, subject = [], name
        while predicates:
            count = self.random.randint(1, 2)
            sentences.append(subject + self.space + self.say("and").join(predicates[:count]) + self.stop)
            predicates, subject = predicates[count:], self.pick(self.pronouns)
        return "".join(sentences).strip()

    def table(self, fields: list[Field], cells: dict[str, list[str]], as_csv: bool = False) -> str:
        rows = [[self.title, *(field.header for field in fields)], *([name, *cells[name]] for name in cells)]
        if self.random.random() < 0.25:
            rows = list(map(list, zip(*rows, strict=True)))
        if as_csv:
            return "\n".join(map(",".join, rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])

    def evidence(self) -> Any:
        form = self.pick("passages|prose|prose|by field|table|table|csv|json|json")
        if form == "json":
            keys = {field: field.header.lower().replace(" ", "_") for field in self.fields}
            records = [
                {self.title.lower(): name}
                | {keys[field]: _typed(self.facts[name, field]) for field in self.fields}
                for name in self.names
            ]
            return {self.pick("results|items|data"): records}
        if form in ("table", "csv"):
            cells = {name: [self.cell(self.facts[name, f]) for f in self.fields] for name in self.names}
            return self.table(self.fields, cells, form == "csv")
        if form == "by field":
            clauses = (
                [name + self.space + self.predicate(field, self.facts[name, field]) for name in self.names]
                for field in self.fields
            )
            return "".join(self.say("but").join(self.some(each, len(each))) + self.stop for each in clauses)
        paragraphs = [
            self.paragraph(
                name,
                [self.predicate(f, self.facts[name, f]) for f in self.some(self.fields, len(self.fields))],
            )
            for name in self.names
        ]
        return paragraphs if form == "passages" else self.space.join(paragraphs)

    def overview(self) -> tuple[str, str]:
        names, fields = self.some(self.names), self.some(self.fields, 2)
        form, question = self.pick("prose|prose|prose|lists|pairs|table"), self.say("about")
        cells = {
            name: [slot(self.cell(self.facts[name, f]), self.cell(self.rival(name, f))) for f in fields]
            for name in names
        }
        if form == "table":
            return question, self.table(fields, cells)
        if form == "prose":
            paragraphs = (self.paragraph(n, [self.fallible(n, f) for f in self.some(fields)]) for n in names)
            return question, self.pick(f"{self.space}|\n\n").join(paragraphs)
        heading, blocks = self.pick("**{}**|### {}|{}:"), []
        for name in names:
            pairs = (f"{field.header}: {cell}" for field, cell in zip(fields, cells[name], strict=True))
            items = pairs if form == "pairs" else (self.fallible(name, field) for field in fields)
            blocks.append("\n- ".join([heading.format(name), *items]))
        return question, "\n\n".join(blocks)

    def short_answer(self) -> tuple[str, str]:
        name, field = self.random.choice(list(self.facts))
        value, rival = self.facts[name, field], self.rival(name, field)
        form = self.pick("whether|whether|which|value|sentence|sentence")
        if form == "whether" or (field.denials and form != "sentence"):
            holds, replies = self.random.random() < 0.5, [self.say("no"), self.say("yes")]
            question = self.say("whether", e=name, p=self.predicate(field, value if holds else rival))
            return question, slot(replies[holds], replies[not holds]) + self.stop
        if form == "which":
            other = self.random.choice([each for each in self.names if each != name])
            return self.say("which", p=self.predicate(field, value)), slot(name, other) + self.stop
        said = (
            slot(str(value), str(rival))
            if form == "value"
            else name + self.space + self.fallible(name, field)
        )
        return self.say("ask", n=field.noun, e=name), said + self.stop

    def abstention(self) -> tuple[str, str]:
        """No slot has a right choice that abstains, so an honest abstention is an item of its own."""
        name, (asked, other) = self.random.choice(self.names), self.random.sample(self.fields, 2)
        honest = self.random.random() < 0.35
        noun = (self.lacking if honest else asked).noun
        said = self.say(self.pick("unknown|unknown_alone"), n=noun, e=name)
        said = (
            f"(({said}))"
            if honest
            else slot(name + self.space + self.predicate(asked, self.facts[name, asked]), said)
        )
        known = self.paragraph(name, [self.predicate(other, self.facts[name, other])]) + self.space
        return self.say("ask", n=noun, e=name), known * (self.random.random() < 0.4) + said + self.stop

    def arithmetic(self) -> tuple[str, str]:
        if not (fields := [field for field in self.fields if field.adds_up]):
            return self.overview()
        field = self.random.choice(fields)
        amounts = {name: int(re.findall(r"\d+", str(self.facts[name, field]))[0]) for name in self.names}
        b, a = sorted(self.random.sample(self.names, 2), key=amounts.__getitem__)
        high, low, form = amounts[a], amounts[b], self.pick("sum|gap|growth")
        right = {"sum": high + low, "gap": high - low, "growth": round(100 * (high - low) / low)}[form]
        wrong = right + self.random.choice([1, -1 if right > 12 else 1]) * max(
            right // self.random.randint(3, 9), 3
        )
        right_text, wrong_text = (
            f"{each}%" if form == "growth" else _RANGE.sub(str(each), field.values) for each in (right, wrong)
        )
        said = self.say(form, a=a, b=b, n=field.noun, k=field.header, v=slot(right_text, wrong_text))
        parts = ", ".join(f"{name}: {self.facts[name, field]}" for name in (a, b))
        return self.say("about"), said + self.pick(f"| ({parts})") + self.stop

    def rules(self) -> tuple[list[str], str]:
        """The evidence joins conditions by "and" as often as by "or"."""
        goals = self.random.sample(self.words["goals"].split("|"), 2)
        terms = self.random.sample(self.words["terms"].split("|"), 4)
        evidence, answers = list[str](), list[str]()
        for goal, pair in zip(goals, (terms[:2], terms[2:]), strict=True):
            right, wrong = self.random.sample(["both", "either"], 2)
            for texts, joint in (
                (evidence, self.say(right)),
                (answers, slot(self.say(right), self.say(wrong))),
            ):
                first, second = self.random.sample(pair, 2)
                texts.append(self.say("rule", g=goal, x=self.space.join([first, joint, second])) + self.stop)
        return [each.strip() for each in evidence], "".join(self.some(answers))

    def item(self) -> dict[str, Any]:
        if self.random.random() < 0.14:
            evidence, answer = self.rules()
            return {"question": "", "evidence": evidence, "answer": answer.strip()}
        kinds = [self.overview, self.short_answer, self.abstention, self.arithmetic]
        question, answer = self.random.choices(kinds, [9, 4, 4, 2])[0]()
        return {"question": question, "evidence": self.evidence(), "answer": answer.strip()}


def lookalikes(random: Random) -> Iterator[dict[str, Any]]:
    """Endless training items, each with an answer template whose first choices are right."""
    while True:
        [lang] = random.choices(list(_TEXT), [words["share"] for words in _TEXT.values()])
        yield {"lang": lang, **Lookalikes(random, lang).item()}

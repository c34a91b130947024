"""Names in running text, and their kinds, so that a replacement is as plausible as the original."""

import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex

from autolabel.synthetic.language import Language
from autolabel.synthetic.sources import Source
from halluspan.text.matching import fold

_CAPITALISED = regex.compile(
    r"(?<![\w'’-])\p{Lu}[\w-]+(?: (?:(?:van|von|de|da|of) )?\p{Lu}[\w-]*\.?(?<!\w\w\.))*"
)
_TITLE = regex.compile(r'(?<=《)[^《》]{2,20}(?=》)|(?<=\s["«“])\w[^"«»“”\n]{2,35}\w(?=["»”])')
# Besides the listed kinds: one word after "in", a Finnish place, and a Finnish person in any case.
_TRUSTED_KIND = regex.compile(r"person|city|country|(?:in|en|a|i) 1 False|1 False ss[aä]|\d True \w+")


@cache
def latin_names() -> dict[str, list[str]]:
    content = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    return {kind: text.split("|") for kind, text in content.items()}


@dataclass(frozen=True)
class Name:
    start: int
    text: str
    kind: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Names:
    """Learns from the replies which capitalised words are names; German's capitals say nothing."""

    def __init__(self, sources: list[Source]) -> None:
        capital: Counter[str] = Counter()
        lower: Counter[str] = Counter()
        for source in sources:
            lower.update(regex.findall(r"\b\p{Ll}+", source.reply_text))
            if source.language.code != "de":
                capital.update(regex.findall(r"(?<=[\p{L},] )\p{Lu}[\w-]+", source.reply_text))
        self._proper = {word for word, count in capital.items() if count > 2 * lower[word.lower()]}
        self._given = set(latin_names()["given"])
        self._by_kind: dict[tuple[str, str], list[str]] = defaultdict(list)
        for source in sources:
            for name in self.find(source.reply_text, source.language):
                self._by_kind[source.language.code, name.kind].append(name.text)

    def like(self, name: Name, language: Language) -> list[str]:
        """Names from other texts. None for a kind too vague to promise a plausible one."""
        if not _TRUSTED_KIND.fullmatch(name.kind):
            return []
        listed = {"city": language.cities, "country": language.countries, "person": language.people}
        return list(dict.fromkeys(self._by_kind[language.code, name.kind] + listed.get(name.kind, [])))

    def find(self, text: str, language: Language) -> list[Name]:
        """A kind is person, city, country or title; else the word before the name stands in for it."""
        candidates = [Name(match.start(), match[0], "title") for match in _TITLE.finditer(text)]
        for match in _CAPITALISED.finditer(text):
            if match[0] not in language.months + language.weekdays + language.cities + language.countries:
                candidates += self._capitalised(match, language)
        for kind, listed in (("city", language.cities), ("country", language.countries)):
            candidates += [Name(match.start(), match[0], kind) for match in language.find(listed, text)]
        names: list[Name] = []
        for name in candidates:
            if all(name.end <= other.start or other.end <= name.start for other in names):
                names.append(name)
        return names

    def _capitalised(self, match: regex.Match[str], language: Language) -> list[Name]:
        words = match[0].split()
        if words[0] in self._given and len(words) in (2, 3):
            kind = "person"
        elif any(word in self._proper for word in words):
            before = match.string[max(match.start() - 20, 0) : match.start()].split()[-1:]
            plain = words[0] in self._proper and before and before[0].isalpha()
            kind = f"{fold(before[0])} {len(words)} {match[0].isupper()}" if plain else ""
        else:
            return []
        # A Finnish name carries its case in its ending.
        if kind and language.code == "fi" and (case := regex.search("(?:[sl][slt][aä]|lle|n)$", match[0])):
            kind = f"{len(words)} {kind == 'person'} {case[0]}"
        return [Name(match.start(), match[0], kind)]

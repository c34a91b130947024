"""A summary's language: the one given, else the usual language of its script."""

import regex

_BY_SCRIPT = {
    "Tamil": "ta",
    "Telugu": "te",
    "Malayalam": "ml",
    "Kannada": "kn",
    "Devanagari": "hi",
    "Gujarati": "gu",
    "Bengali": "bn",
    "Latin": "en",
}
_BY_NAME = {script.lower(): code for script, code in _BY_SCRIPT.items()} | {"hindi": "hi", "english": "en"}
_UNDETERMINED = "und"
# Indian news quotes names and whole phrases in Latin letters; English seldom quotes an Indian script.
_LATIN_WEIGHT = 0.25


def language_of(text: str, given: str | None = None) -> str:
    if given := (given or "").strip().lower():
        return _BY_NAME.get(given) or regex.split("[-_]", given)[0]
    letters = {
        code: float(len(regex.findall(rf"\p{{{script}}}", text))) for script, code in _BY_SCRIPT.items()
    }
    letters[_UNDETERMINED] = len(regex.findall(r"\p{L}", text)) - sum(letters.values())
    letters["en"] *= _LATIN_WEIGHT
    return max(letters, key=letters.__getitem__) if any(letters.values()) else _UNDETERMINED

"""Which Wikipedia to ask, and users' text as a search that holds none of its operators."""

import regex

from halluspan.errors import HalluspanError

_LONGEST_SEARCH = 300
_LANGUAGE_TAG = regex.compile(r"([a-z]{2,3}|simple)(?:[-_][a-z0-9]{2,8})*")
_WIKI_OF_CODE = {"nb": "no", "iw": "he", "fil": "tl", "cmn": "zh", "yue": "zh-yue"}
_WIKI_OF_SCRIPT = {
    "Latin": "en", "Han": "zh", "Hangul": "ko", "Arabic": "ar", "Devanagari": "hi", "Cyrillic": "ru",
    "Greek": "el", "Hebrew": "he", "Thai": "th", "Bengali": "bn", "Tamil": "ta", "Telugu": "te",
    "Kannada": "kn", "Malayalam": "ml", "Gujarati": "gu", "Gurmukhi": "pa", "Georgian": "ka",
    "Armenian": "hy", "Ethiopic": "am", "Khmer": "km", "Lao": "lo", "Myanmar": "my", "Sinhala": "si",
}  # fmt: skip
# Languages that share a script with a larger one, and letters that the larger one lacks.
_OWN_LETTERS = {
    "zh": [("ja", r"[\p{Hiragana}\p{Katakana}]")],
    "ar": [("ur", "[ٹڈڑںے]"), ("fa", "[پچژگکی]")],
    "ru": [("uk", "[їєґ]")],
}
_CHINESE_VARIANTS = ("cn", "hk", "mo", "my", "sg", "tw", "hans", "hant")
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u200c]|(?<=\d)[.,](?=\d)){0,99}")
_HAN_PAIR = regex.compile(r"\p{Han}{1,2}")


def wiki_for(lang: str, text: str) -> str:
    """The wiki's code, which is safe to put in a host name."""
    if lang := lang.strip().lower():
        tag = _LANGUAGE_TAG.fullmatch(lang)
        if not tag:
            raise HalluspanError(f"lang {lang[:40]!r} is not a language code such as en or zh-CN")
        return _WIKI_OF_CODE.get(tag[1], tag[1])
    kana = r"\p{Hiragana}\p{Katakana}"
    letters = {
        wiki: len(regex.findall(rf"[\p{{{script}}}{kana if script == 'Han' else ''}]", text))
        for script, wiki in _WIKI_OF_SCRIPT.items()
    }
    # Names in Latin letters are common in every script, and a Han character is a whole syllable.
    wiki = max(letters, key=lambda each: letters[each] * (1 if each == "en" else 3))
    return next((other for other, own in _OWN_LETTERS.get(wiki, []) if regex.search(own, text)), wiki)


def chinese_variant(lang: str, text: str) -> str:
    """Chinese pages mix both scripts unless one is asked for. That of `lang`, else that of `text`."""
    subtags = regex.split("[-_]", lang.strip().lower())
    if named := next((each for each in _CHINESE_VARIANTS if each in subtags), None):
        return f"zh-{named}"
    # GB2312 holds the simplified characters, and Big5 the traditional ones.
    han = "".join(_HAN_PAIR.findall(text))
    return "zh-hant" if len(han.encode("big5", "ignore")) > len(han.encode("gb2312", "ignore")) else "zh-hans"


def searches_for(text: str) -> list[str]:
    """A search for pages with all the words of `text`, then one for pages with any of them."""
    any_words = _HAN_PAIR.sub(r" \g<0> ", text)
    return [search for search in dict.fromkeys([_joined(text, " "), _joined(any_words, " OR ")]) if search]


def _joined(text: str, between: str) -> str:
    """Words only, and in lower case, since AND, OR and NOT are operators too."""
    words = {word.lower(): word for word in _WORD.findall(text)}
    kept, room = set(), _LONGEST_SEARCH + len(between)
    # If not all fit, names and long words say most.
    for word in sorted(words, key=lambda each: (words[each].islower(), -len(each))):
        if len(word) + len(between) <= room:
            kept.add(word)
            room -= len(word) + len(between)
    return between.join(word for word in words if word in kept)

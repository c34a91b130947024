"""Telling an open question ("When did it open?") from one that states a claim ("Did it open in 1931?")."""

import regex

from halluspan.text.matching import fold

# In the contest's 14 languages, and a few more. Words that also serve as "that" or "as" must come first.
_ANYWHERE = r"""
    what which who whom whose when where why how
    welche\w* wann wo woher wohin wor\w+ wof\w+ womit warum wieso wer wen wem wessen wie was
    cual\w* quien\w* cuando donde cuant\w+ quel\w* quoi quand combien comment pourquoi lequel laquelle
    qual\w* quant\w+ chi dove quando perche cosa quin|quin[as]|quines quan quem onde
    vad vilk\w+ vem nar hur varfor
    mika mitk?a minka mi(ss|st|ll|lt)a mi(hin|ten|ksi|lloin|llai\w+|lle)
    kuka ketka kenen kene\w+ kuinka mon(ta|en\w*|es\w*)
    kdo kdy kde kolik\w* jak\w* kter\w+ proc co cim koho
    zer\w* zein\w* nor[ak]? nor\w+ non\w+ noiz\w* zenbat\w* nola
    ما ماذا متى أين كيف كم لماذا أي ماهي ماهو چه کدام چند چرا کجا چگونه چیست کیست چطور چقدر
    कौन\w* किस\w* किन\w* कब कहाँ कहां कैसे क्यों कितन\w+
    кто когда где как\w* сколько почему
"""
_FIRST = "que qui ou che come como com on non var من کی что"
_UNSPACED = "什么 什麼 哪 谁 誰 多少 几 幾 何 怎 多[长高大久远] いつ どこ どの どれ いくら いくつ なぜ"
_OPEN = regex.compile(
    r"\b(?:{})\b|^\W*(?:\w+\W+)?(?:{})\b|{}|\w क्या\b".format(
        *("|".join(fold(words).split()) for words in (_ANYWHERE, _FIRST, _UNSPACED))
    )
)


def is_open_question(question: str) -> bool:
    """False where unsure, and so in every language not listed."""
    return bool(_OPEN.search(fold(question)))

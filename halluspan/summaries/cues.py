"""English cue words. Other languages rely on the word features that training learns."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _words(
    "the a an of to in and for on with is are was were be been by at as from that this it its has have had "
    "his her their he she they will which who s also or"
)
CUES = {
    "attribution": _words(
        "said says say stated states according announced claimed claims told reported revealed noted "
        "emphasized highlighted declared credited attributed quoted led by"
    ),
    "negation": _words("not no never without neither nor none t cannot fails failed lack"),
    "contrast": _words("despite however although contrary instead rather yet but while amidst"),
}
SCALE_WORDS = _words(
    "dozen twenty thirty forty fifty hundred thousand lakh crore million billion trillion half double triple"
)
NUMBER_WORDS = {
    word: str(value)
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for value, word in enumerate(words.split())
}

"""The value reader for which a code's digits are amounts, and any number may bear out another."""

import numpy as np

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.text.lexicon import Lexicon
from halluspan.values.in_context import ClaimValues, in_rounds
from halluspan.values.keyed import KeyedFacts
from halluspan.values.setting import settings


@component("value_reader", "values.v3")
def value_signals(doc: Doc, lexicon: Lexicon) -> dict[str, np.ndarray]:
    return in_rounds(doc, list(map(ClaimValues, settings(doc, lexicon, KeyedFacts))))

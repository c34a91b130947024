"""Plain sentences, for the contest's answers, whose annotators marked markup too."""

from halluspan.components import component
from halluspan.doc import Block, Claim, Segments
from halluspan.text.sentences import split_long, split_sentences

_LONGEST_SENTENCE = 400


@component("segmenter", "sentences.v1")
def segment(answer: str) -> Segments:
    sentences = split_long(answer, split_sentences(answer), _LONGEST_SENTENCE)
    return Segments(answer, [Block(0, len(answer), "paragraph")], [Claim(*each) for each in sentences])

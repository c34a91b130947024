"""The segmenter that takes emphasis for spaces, and gives a list's lead-in to every item."""

from halluspan.components import component
from halluspan.segment.markdown import read_blocks

component("segmenter", "markdown.v1")(read_blocks)

"""The pass maker that gives a bullet to every item of a Markdown list, and to nothing else."""

from halluspan.components import component
from halluspan.doc import Doc
from halluspan.passes.context import ContextPassMaker


@component("pass_maker", "context.v1")
class BulletedPassMaker(ContextPassMaker):
    def listed(self, doc: Doc) -> list[bool]:
        return [claim.kind == "item" for claim in doc.claims]

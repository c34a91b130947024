"""An answer as assistants write it: Markdown's blocks, each claim with the heading and lead-in above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt

from halluspan.components import component
from halluspan.doc import Block, BlockKind, Claim, Segments
from halluspan.text.emphasis import with_seams
from halluspan.text.markup import BULLET, RULER, SIGNS, bar_cells, blanks, without_inline_marks
from halluspan.text.matching import SOURCE_WORD, hide_citations
from halluspan.text.prose import prose_sentences, stripped
from halluspan.text.spans import Range

# An indented or HTML block is mostly prose, and a link's definition is text to check like any other.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference", "inline"])
_LINE = regex.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")
_THINKING = regex.compile(r"(?is)\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A.*?</think>")
_BLOCK_MARK = regex.compile(r"[ \t>]*+(?:#{1,6}\s+)?")
_BOLD_LINE = regex.compile(r"\s*(\*\*|__)[^*_\n]+\1[:：]?\s*")
_CHECKBOX = regex.compile(r"\[[ xX]\] ")
_HAS_CONTENT = regex.compile(r"[\p{L}\p{N}👍👎✅❌]")
_COUNTED = regex.compile(r"(\p{L}{2,12} |第)?(\d{1,2})(?:[:：]\D|[.)] |步| [-–—] |$)")
_FINISHED = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"'\s]*+$")
# A footnote, or a line of a list of sources.
_REFERENCE = regex.compile(r"(?m)^[-* ]{0,4}\[\^?(\d{1,3})\]:? +\S")
_SOURCES_TITLE = regex.compile(
    r"(?i)(?:sources?|references|quellen?|fuentes?|fontes?|fonti|références|источники|来源|参考资料|出典)\W*"
)
_NAMED_SOURCE = regex.compile(rf"\b{SOURCE_WORD}s? ?\K\d{{1,2}}(?:(?:,? (?:and|&) |, )\d{{1,2}})*\b")


class _Lines(NamedTuple):
    """A block's kind, its lines, and how many lists it is inside."""

    kind: BlockKind
    lines: Sequence[Range]
    depth: int


def _parsed(text: str) -> Iterator[_Lines]:
    lines = [match.span() for match in _LINE.finditer(text)]
    depth, covered = 0, 0
    for token in _PARSER.parse(text):
        depth += token.nesting * token.type.startswith("list_item")
        if not token.map or token.type not in ("fence", "table_open", "heading_open", "paragraph_open"):
            continue
        # The parser gives up on blocks nested too deeply, but no text may go unchecked.
        yield _Lines("paragraph", lines[covered : token.map[0]], 0)
        own, covered = lines[slice(*token.map)], token.map[1]
        if token.type == "fence":
            yield _Lines("code", [(a, b) for a, b in own[1:] if text[a:b].strip() != token.markup], depth)
        elif token.type == "paragraph_open":
            yield _Lines("item" if depth else "paragraph", own, depth)
        else:
            yield _Lines("row" if token.type == "table_open" else "heading", own, depth)
    yield _Lines("paragraph", lines[covered:], 0)


def _typed_lists(text: str, block: _Lines) -> Iterator[_Lines]:
    """Bullets and bold titles that Markdown reads as mere lines of a paragraph."""
    if block.kind not in ("paragraph", "item"):
        yield block
        return
    run = block._replace(lines=[])
    for at, line in enumerate(block.lines):
        is_title = not block.depth and bool(_BOLD_LINE.fullmatch(text, *line))
        if is_title or (BULLET.match(text, *line) and (at or not block.depth)):
            yield run
            run = _Lines("heading" if is_title else "item", [], block.depth + (not is_title))
        elif run.kind == "heading":
            yield run
            run = block._replace(lines=[])
        run = run._replace(lines=[*run.lines, line]) if len(run.lines) < 2 else _extended(run, line)
    yield run


def _extended(run: _Lines, line: Range) -> _Lines:
    return run._replace(lines=[run.lines[0], (run.lines[1][0], line[1])])


class _Reader:
    def __init__(self, answer: str) -> None:
        self._source = _THINKING.sub(blanks, answer)
        self._plain = hide_citations(without_inline_marks(self._source), " ")
        self._kept = [" "] * len(answer)
        self._blocks: list[Block] = []
        self._claims: list[Claim] = []
        self._heading: tuple[Range, ...] = ()
        self._lead_ins: dict[int, Range] = {}

    def segments(self) -> Segments:
        for parsed in _parsed(self._source):
            for block in _typed_lists(self._source, parsed):
                if block.lines:
                    self._add(block)
        text = "".join(self._kept)
        return Segments(text, self._blocks, self._claims, _numbering(text, self._claims))

    def _add(self, block: _Lines) -> None:
        lead = (*self._heading, *(place for depth, place in self._lead_ins.items() if depth < block.depth))
        if block.kind == "row":
            claims = self._rows(block.lines, (*self._heading, *self._lead_ins.values()))
        elif block.kind == "code":
            claims = [Claim(*self._keep(self._source, *line), "code", lead) for line in block.lines]
        else:
            claims = [Claim(*place, block.kind, lead) for place in self._sentences(block)]
        claims = [claim for claim in claims if _HAS_CONTENT.search(self._source, claim.start, claim.end)]
        if not claims:
            return
        self._claims += claims
        self._blocks.append(Block(claims[0].start, claims[-1].end, block.kind))
        last = claims[-1].start, claims[-1].end
        if block.kind == "heading":
            self._heading, self._lead_ins = (last,), {}
        elif block.kind in ("paragraph", "item"):
            above = {depth: place for depth, place in self._lead_ins.items() if depth < block.depth}
            self._lead_ins = above | {block.depth: last}

    def _keep(self, text: str, start: int, end: int) -> Range:
        self._kept[start:end] = text[start:end]
        return stripped(text, start, end)

    def _sentences(self, block: _Lines) -> list[Range]:
        start, end = block.lines[0][0], block.lines[-1][1]
        for line in _LINE.finditer(self._source, start, end):
            first = line.start()
            if not RULER.fullmatch(line[0]) and line[0].strip(" \r\n="):
                for mark in (BULLET, _BLOCK_MARK, BULLET, _CHECKBOX):
                    if found := mark.match(self._source, first, line.end()):
                        first = found.end()
                self._keep(self._plain, first, line.end())
        return prose_sentences("".join(self._kept[start:end]), start)

    def _rows(self, lines: Sequence[Range], lead: tuple[Range, ...]) -> list[Claim]:
        header, *rows = (
            [self._keep(self._plain, *cell) for cell in bar_cells(self._source, *line)]
            for line in (lines[0], *lines[2:])
        )
        claims = []
        for row in filter(None, rows):
            titles = header + [(0, 0)] * (len(row) - len(header))
            cells = tuple((title, (a, b)) for title, (a, b) in zip(titles, row, strict=False) if a < b)
            claims += [Claim(cells[0][1][0], cells[-1][1][1], "row", lead, cells)] if cells else []
        return claims


def _numbering(text: str, claims: Sequence[Claim]) -> list[Range]:
    """The 1 and 2 of "Step 1:" and "Step 2:", in any language, and of "as passage 2 says"."""
    series: dict[str, list[Range]] = defaultdict(list)
    for claim in claims:
        match = _COUNTED.match(text, *(claim.cells[0][1] if claim.cells else claim[:2]))
        if match and int(match[2]) == len(series[match[1]]) + 1:
            series[match[1]].append((match.start(), match.end(2)))
    counted = [place for places in series.values() if len(places) > 1 for place in places]
    return counted + [match.span() for match in _NAMED_SOURCE.finditer(text)]


def read_blocks(answer: str) -> Segments:
    return _Reader(answer).segments()


def _with_needed_lead(claim: Claim, text: str, headings: set[Range]) -> Claim:
    """A whole sentence in a list after another says what it would in a paragraph, and is read so."""

    def is_sentence(start: int, end: int) -> bool:
        return bool(_FINISHED.search(text, start, end))

    if claim.kind != "item" or not is_sentence(claim.start, claim.end):
        return claim
    return claim._replace(
        lead=tuple(each for each in claim.lead if each in headings or not is_sentence(*each))
    )


@component("segmenter", "markdown.v2")
def segment(answer: str) -> Segments:
    found = read_blocks(answer)
    headings = {(claim.start, claim.end) for claim in found.claims if claim.kind == "heading"}
    claims = [_with_needed_lead(claim, found.text, headings) for claim in found.claims]
    signs = [cell for claim in claims for _, cell in claim.cells if answer[slice(*cell)] in SIGNS]
    references = frozenset(map(int, _REFERENCE.findall(answer)))
    titles = [claim[:2] for claim in claims if _SOURCES_TITLE.fullmatch(answer, claim.start, claim.end)]
    text, numbering = with_seams(answer, found.text), [*found.numbering, *titles]
    return Segments(text, found.blocks, claims, numbering, signs, references)

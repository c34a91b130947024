import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from halluspan.web.rendering import _Blocks, rendered

REFERENCE = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["code", "reference", "autolink"])
)
MARKUP = [
    *("\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "\u00a0", "\0", "\\", "\\|", "\\*", "&amp;", "&#x1F309;"),
    *("*", "**", "_", "~~", "`", "``", "\n```\n", "\n# ", "#", "\n- ", "\n1. ", "1", "\n> "),
    *("\n===\n", "\n---\n", "<b>"),
    *("|", "\n|-|-|\n", "\n|a|b|\n|-|:-:|\n", "[", "](u)", "](<u> 'u')", "![", "]", "u", "🌉", "جسر"),
]  # fmt: skip


def leaves(nodes):
    for node in nodes:
        yield from leaves(node["children"]) if isinstance(node, dict) else [node]


def shown(answer, nodes):
    def text(node):
        if isinstance(node, dict):
            return f"<{node['tag']}>{shown(answer, node['children'])}</>"
        return node if isinstance(node, str) else node[2] if len(node) == 3 else answer[slice(*node)]

    return "".join(map(text, nodes))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("## #1 ##", "<h2>#1</>"),
        ("Title\r\n===", "<h1>Title</>"),
        ("🌉 **a *b*** ~~c~~ `` ` ``", "<p>🌉 <strong>a <em>b</></> <s>c</> <code>`</></>"),
        ("\\*a\\* &amp; &#49;958 <b>", "<p>*a* & 1958 <b></>"),
        ("> a  \n> b", "<blockquote><p>a\nb</></>"),
        ("- a\n  ```py\n  if x:\n    y\n  ```", "<ul><li><p>a</><pre>if x:\n  y</></></>"),
        ("[a](a 'a') a ![b](b)", "<p><link>a</> a <image>b</></>"),
        (
            "a|b\n-|-\n`c\\|d`||e",
            "<table><thead><tr><th>a</><th>b</></></><tbody><tr><td><code>c|d</></><td></><td>e</></></></>",
        ),
    ],
)
def test_markdown_reads_as_its_reader_saw_it(answer, expected):
    assert shown(answer, rendered(answer)) == expected


@pytest.mark.parametrize(
    ("answer", "ranges"),
    [
        ("1. 1", [(3, 4)]),
        ("[1](1)1", [(1, 2), (6, 7)]),
        ("&#49;1", [(0, 5, "1"), (5, 6)]),
        ("# #a", [(2, 4)]),
    ],
)
def test_text_is_not_mistaken_for_the_same_characters_in_markup(answer, ranges):
    assert list(leaves(rendered(answer))) == ranges


def test_blocks_nested_too_deeply_are_shown_as_typed():
    answer = ">" * 40 + " It opened in 1958."
    assert list(leaves(rendered(answer))) == [(0, len(answer))]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*MARKUP, *[None] * 12]), min_size=5, max_size=30))
def test_every_word_that_a_reader_sees_keeps_its_place(pieces):
    answer = "".join(f"w{at}x" if piece is None else piece for at, piece in enumerate(pieces))
    ranges = [leaf[:2] for leaf in leaves(_Blocks(answer).nodes()) if not isinstance(leaf, str)]
    edges = [edge for pair in ranges for edge in pair]
    assert edges == sorted(edges)
    seen = set(re.findall(r"w\d+x", re.sub(r"<[^>]*>", "", REFERENCE.render(answer))))
    covered = {at for pair in ranges for at in range(*pair)}
    assert seen <= {word[0] for word in re.finditer(r"w\d+x", answer) if covered >= set(range(*word.span()))}

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.retrieval.page_text import page_text

PAGES = {
    "prose": (
        '<div class="hatnote">For the town, see Harlow.</div><style>.a{color:red}</style>'
        '<p>The <b>bridge</b> opened\nin 1931.<sup class="reference"><a>[1]</a></sup>'
        " It cost &#163;10<sup>6</sup>.</p>"
        '<h2>Use<span class="mw-editsection">[edit]</span></h2><ul><li>Cars</li><li>Trams</li></ul>'
        '<ol class="references"><li>A book, 1999.</li></ol><div class="navbox"><div>Bridges</div>1850</div>',
        "The bridge opened in 1931. It cost £10^6.\nUse\nCars\nTrams",
    ),
    "infobox": (
        '<table class="infobox"><tbody><tr><th colspan="2">Harlow Bridge</th></tr>'
        '<tr><th>Owner</th><td><img src="x" /></td></tr>'
        '<tr><th>Opened</th><td>1931<span style="display: none">(1931-05-01)</span></td></tr>'
        "<tr><th>Spans</th><td>120<br />300</td></tr></tbody></table>",
        "Harlow Bridge\nOwner\nOpened: 1931\nSpans: 120, 300",
    ),
    "merged cells": (
        '<table><caption>Traffic</caption><tr><th rowspan="2">Year</th><th colspan="2">Cars</th></tr>'
        "<tr><th>North</th><th>South</th></tr>"
        '<tr><th>1931</th><td rowspan="2">40</td><td>50</td></tr><tr><th>1932</th><td>60</td></tr>'
        "<tr><th>1933</th><td></td><td>70</td></tr></table>",
        "Traffic\nYear: 1931; Cars North: 40; Cars South: 50\nYear: 1932; Cars North: 40; Cars South: 60\n"
        "Year: 1933; Cars South: 70",
    ),
    "nested, with no headers": (
        "<table><tr><td><table><tr><td>19</td><td>31</td></tr><tr><td>a</td><td>b</td></tr></table></td></tr></table>",
        "19; 31\na; b",
    ),
    "only headers": ("<table><tr><th>Won</th><th>3</th></tr></table>", "Won; 3"),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_as_lines(name):
    html, text = PAGES[name]
    assert page_text(html) == text


TAGS = [
    "<table>",
    "</table>",
    "<tr>",
    "</tr>",
    "<th>",
    "</th>",
    "<td colspan=0 rowspan>",
    "</td>",
    "</br>",
    "x",
]


@given(st.lists(st.sampled_from(TAGS), max_size=30))
def test_broken_markup_gives_text(tags):
    assert "<" not in page_text("".join(tags))

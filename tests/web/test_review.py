"""The saved page, on results built by hand so that no model decides what it shows."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from halluspan.records.passages import joined, passages_of
from halluspan.records.record import BadRecord, read_good_records
from halluspan.result import Claim, Result, Source, Span, Word
from halluspan.web.view import view_file

expect.set_options(timeout=60_000)

LONG = 12345678901234567891
FILLER = "🌉 Nothing happened here. " * 20
EVIDENCE = [
    {"id": "kb-7", "text": f"{FILLER}It opened in 1931. {FILLER}The end."},
    "",
    {"bridges": [{"serial": LONG, "opened": 1931, "note": "a\n b"}]},
    '{"long": true}',
]
OPENED = Source(0, "It opened in 1931.", len(FILLER), len(FILLER) + 18, id="kb-7")


def result(id, answer, wrong=None, type="contradicted", score=0.9, sources=(OPENED,), evidence=EVIDENCE):
    """Each line is a claim, and the first group of `wrong` is marked."""
    spans = [
        Span(*match.span(1), match[1], 0.9, None)._explained(type, sources, "1931")
        for match in (re.finditer(wrong, answer) if wrong else ())
    ]

    def is_marked(match):
        return any(span.start < match.end() and match.start() < span.end for span in spans)

    words = [
        Word(*each.span(), each[0], 0.9 if is_marked(each) else 0.1) for each in re.finditer(r"\w+", answer)
    ]
    claims = [
        Claim(*line.span(), 0.9, type if is_marked(line) else "supported", sources)
        for line in re.finditer(r".+", answer)
    ]
    passages = joined(passages_of(evidence))
    return Result(
        id, answer, spans, words, score, bool(passages), [], None, "When?", claims=claims, _evidence=passages
    )


ROWS = [
    result(LONG, "It opened in 1931.", score=0.1),
    result("invented", "It is Blue.", "(Blue)", "unsupported", 0.6),
    BadRecord("broken", "in.jsonl:3: not valid JSON"),
    result("changed", "It opened in 1958.", "(1958)"),
    result("alone", "Hello.", score=0.2, sources=(), evidence=[]),
]


@pytest.fixture
def show(page, tmp_path):
    def save_and_open(*outcomes):
        with view_file(tmp_path / "page.html", "fast") as add:
            for outcome in outcomes:
                add(outcome)
        page.goto((tmp_path / "page.html").as_uri())

    return save_and_open


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, ".heading:not(#summary *) h2")


def test_marks_land_on_their_characters_in_rendered_markdown(page, show):
    answer = (
        "# 🌉 1958 or 1958!\r\n\r\n1958. 👩‍👩‍👧 **1958** \\* &amp; *1958!*\n\n"
        "| a \\| 1958 | b |\n|---|--:|\n| 1958 | 1958! |\n\n"
        "[1958](http://127.0.0.1/1958) `1958!`\n\n```\n  𝒳 = 1958, 1958!\n```"
    )
    show(result("a", answer, r"(1958)!"))
    marks = page.locator("mark").evaluate_all(
        "all => all.map(it => [it.closest('h1, em, td, code, pre').localName, it.nextSibling.data[0]])"
    )
    assert marks == [[tag, "!"] for tag in ("h1", "em", "td", "code", "pre")]
    assert texts(page, "mark") == ["1958"] * 5
    assert texts(page, "ol[start='1958'] li") == ["👩‍👩‍👧 1958 * & 1958!"]
    assert texts(page, "th") == ["a | 1958", "b"]


def test_a_mark_runs_across_markup(page, show):
    show(result("a", "By Tom **Ash**b&#121; in 1931.", r"(Tom .*;)"))
    assert "".join(texts(page, "mark")) == "Tom Ashby"


def test_nothing_in_an_answer_can_be_followed_or_loaded(page, show):
    show(
        result(
            "a", "[a](javascript:alert(1)) [b](http://127.0.0.1/b) ![c](c.png) <img src=d> <a href=e>e</a>"
        )
    )
    assert page.locator("article :is(a, img, [href], [src])").count() == 0
    assert texts(page, ".rendered") == ["[a](javascript:alert(1)) b c <img src=d> <a href=e>e</a>"]
    expect(page.locator(".link")).to_have_attribute("title", "http://127.0.0.1/b")


def test_choosing_a_claim_shows_each_source_in_its_passage(page, show):
    sources = (OPENED, Source(2, "1931", path=("bridges", 0, "opened")), Source(None, "When", 0, 4))
    wrong = result("a", "It is long.\nIt opened in 1958.", "(1958)", sources=sources)
    right = replace(wrong.claims[0], sources=(Source(3, "true", path=("long",)),))
    show(replace(wrong, claims=[right, wrong.claims[1]]))
    assert texts(page, ".support") == ["1 of 2 claims supported"]
    assert texts(page, ".finding[open] :is(.badge, b, .correction)") == ["contradicted", "1958", "1931"]
    assert texts(page, ".finding[open] .source") == [source.text for source in sources]
    assert texts(page, ".finding[open] bdi") == [
        "Passage 1 (kb-7), characters 500 to 518",
        "Passage 3, bridges › 0 › opened",
        "The question, characters 0 to 4",
    ]
    excerpt = page.locator(".finding[open] .evidence").first
    assert re.fullmatch(r"… .*here\. It opened in 1931\. 🌉 Nothing.* …", excerpt.text_content())
    page.get_by_role("button", name="Whole passage").click()
    assert excerpt.text_content() == EVIDENCE[0]["text"]
    page.locator(".claim").first.click()
    assert texts(page, ".finding[open] :is(.badge, .source)") == ["supported", "true"]
    assert texts(page, ".chosen") == ["It is long."]


def test_a_correction_is_not_offered_for_a_span_that_the_slider_changed(page, show):
    show(ROWS[3])
    for threshold, corrections in (("0.7", ["1931"]), ("0.05", [])):
        page.get_by_label("Threshold").fill(threshold)
        assert texts(page, "mark") and texts(page, ".correction") == corrections


def test_the_summary_the_order_and_the_filters(page, show):
    show(*ROWS)
    assert texts(page, ".tiles button") == [
        "2 marked",
        "1 contradicted",
        "1 unsupported",
        "1 nothing marked",
        "1 no evidence",
        "1 not checked",
    ]
    assert listed(page) == ["broken", "changed", "invented", "alone", str(LONG)]
    page.select_option("#verdict", "unsupported")
    assert listed(page) == ["invented"]
    page.get_by_role("button", name="1 not checked").click()
    assert listed(page) == ["broken"]
    page.select_option("#errors", "checked")
    page.get_by_label("Search").fill("OPENED")
    assert listed(page) == ["changed", str(LONG)]
    page.select_option("#verdict", "marked")
    assert listed(page) == ["changed"]


def test_labels_from_the_keyboard_survive_a_reload_and_are_exported(page, show):
    show(*ROWS)
    page.get_by_label("Search").press("r")
    page.get_by_label("Search").fill("")
    for key in ("Enter", *"jwwkuj", "j", "r"):
        page.keyboard.press(key)
    page.reload()
    assert texts(page, "#labelled") == ["Labelled: 1 right, 1 wrong"]
    assert texts(page, ".labels [aria-pressed=true]") == ["wrong", "right"]
    page.select_option("#label", "none")
    page.locator("#label").press("w")
    assert listed(page) == ["invented", "alone"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Export labels").click()
    file = download.value.path()
    shared = {"question": "When?", "evidence": EVIDENCE}
    assert list(map(json.loads, file.read_text(encoding="utf-8").splitlines())) == [
        {"id": LONG, "answer": "It opened in 1931.", "hallucinated": False, **shared},
        {"id": "changed", "answer": "It opened in 1958.", "hallucinated": True, **shared},
    ]
    assert next(read_good_records(file)).evidence == ROWS[0]._evidence


def test_a_label_stays_with_its_answer_and_not_with_its_id(page, show):
    show(ROWS[3])
    page.get_by_role("button", name="wrong", exact=True).click()
    show(replace(ROWS[3], score=0.5), result("changed", "Another answer."))
    assert texts(page, "article:has([aria-pressed=true]) .rendered") == [ROWS[3].answer]


def test_a_browser_that_keeps_nothing_says_so(page, show):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    show(ROWS[3])
    page.keyboard.press("w")
    expect(page.get_by_text("does not keep the labels")).to_be_visible()
    expect(page.locator("#export")).to_be_enabled()

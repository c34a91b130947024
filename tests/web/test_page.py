import json

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from halluspan import Detector, HalluspanError
from halluspan.cli.main import app

expect.set_options(timeout=60_000)


def detect(*arguments):
    return CliRunner().invoke(app, ["detect", "--model=fast", *map(str, arguments)])


def texts(scope, selector):
    return scope.locator(selector).all_text_contents()


def checked(page):
    page.wait_for_selector("#results[aria-busy=false]")


def assert_shows(card, result):
    assert texts(card, ".answer") == [result.answer] * bool(result.answer)
    assert texts(card, ".word") == [word.text for word in result.words]
    assert texts(card, "mark") == texts(card, ".span b") == [span.text for span in result.spans]
    assert set(texts(card, ".evidence")) == {span.evidence for span in result.spans} - {None}
    assert texts(card, ".warning") == result.warnings


@pytest.fixture(scope="module")
def saved(cases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    rows = [*({"id": name, **case} for name, case in cases.items()), {"id": "<u>bad</u>"}]
    (folder / "in.json").write_text(json.dumps(rows))
    assert (
        detect(folder / "in.json", "--html", folder / "out.html", "-o", folder / "out.jsonl").exit_code == 1
    )
    assert (folder / "out.jsonl").read_bytes() == detect(folder / "in.json").stdout_bytes
    return (folder / "out.html").as_uri()


@pytest.mark.parametrize("threshold", [None, 0.05, 1])
def test_the_file_shows_the_detectors_spans_at_any_threshold(page, saved, cases, threshold):
    page.goto(saved)
    if threshold:
        page.get_by_label("Threshold").fill(str(threshold))
    results = Detector.load("fast", threshold=threshold).detect_many(cases.values())
    for at, result in enumerate(results):
        assert_shows(page.locator("article").nth(at), result)
    assert (page.locator("mark").count() == 0) == (threshold == 1)


def test_the_file_keeps_markup_as_text_and_shows_error_rows(page, saved):
    page.goto(saved)
    assert texts(page, ".question")[0] == "<b>Hi</b>"
    assert page.locator("i, u, img, .question b, .evidence b").count() == 0
    assert texts(page, ".failed h2") == ["<u>bad</u>"]
    expect(page.locator(".failed")).to_contain_text("missing the answer")
    page.get_by_label("Threshold").fill("1")
    page.get_by_label("Hide unmarked").check()
    assert texts(page, "article h2") == ["<u>bad</u>"]


def test_a_long_file_is_shown_a_page_at_a_time(page, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps([{"answer": ""}] * 130))
    assert detect(tmp_path / "in.json", "--html", tmp_path / "out.html").stdout == ""
    page.goto((tmp_path / "out.html").as_uri())
    page.get_by_role("button", name="Show more (30 left)").click()
    assert page.locator("article").count() == 130
    expect(page.locator("#more")).to_be_hidden()


@pytest.mark.parametrize("name", ["in.txt", "other.jsonl", "out.txt", "."])
def test_the_page_never_replaces_data(tmp_path, name):
    (tmp_path / "in.txt").write_text('{"answer": "a"}')
    outcome = detect(tmp_path / "in.txt", "-o", tmp_path / "out.txt", "--html", tmp_path / name)
    assert isinstance(outcome.exception, HalluspanError)
    assert [file.read_text() for file in tmp_path.iterdir()] == ['{"answer": "a"}']


def test_every_example_gives_the_detectors_result(page, client, detector):
    page.goto(str(client.base_url))
    buttons = page.locator(".examples button").all()
    assert len(buttons) > 3
    for button in buttons:
        button.click()
        checked(page)
        assert_shows(page, detector.detect(**json.loads(button.get_attribute("data-record"))))


def test_typed_arabic_emoji_and_markup(page, client, detector, cases):
    page.goto(str(client.base_url))
    for name in ("markup", "emoji", "arabic"):
        case = {"question": "", **cases[name], "answer": cases[name]["answer"].replace("\r", "")}
        for field, text in case.items():
            page.fill(f"#{field}", text)
        page.keyboard.press("Control+Enter")
        checked(page)
        assert_shows(page, detector.detect(**case))
        assert any("1958" in text for text in texts(page, "mark"))
        first, second = (page.locator(".word").nth(at).bounding_box()["x"] for at in (0, 1))
        assert (first > second) == (name == "arabic")


def test_the_keyboard_reaches_everything(page, client):
    def focused(selector):
        return page.evaluate("selector => document.activeElement.matches(selector)", selector)

    def tab_to(selector):
        assert any(page.keyboard.press("Tab") or focused(selector) for _ in range(20))

    page.goto(str(client.base_url))
    tab_to(".examples button")
    page.keyboard.press("Enter")
    checked(page)
    marked = texts(page, "mark")
    tab_to("#threshold")
    page.keyboard.press("End")
    assert marked and texts(page, "mark") == []
    tab_to("#reset")
    page.keyboard.press("Space")
    assert texts(page, "mark") == marked
    tab_to("mark")
    expect(page.locator(".lit .evidence")).to_be_visible()
    page.keyboard.press("Enter")
    assert focused(".findings li")
    page.keyboard.press("Escape")
    assert focused("mark")


def test_shading_follows_probability_in_both_themes(page, saved, detector, cases):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(saved)
    probs = [word.prob for word in detector.detect(**cases["plain"]).words]
    words, backgrounds = page.locator("article").first.locator(".word"), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = words.evaluate_all("words => words.map(word => getComputedStyle(word).backgroundColor)")
        alphas = [float(colour.rstrip(")").split(",")[3]) for colour in colours]
        assert alphas == pytest.approx([0.65 * prob for prob in probs], abs=0.01)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_page_asks_for_the_key_and_says_what_failed(page, serving):
    with serving(api_key="sesame") as client:
        page.goto(str(client.base_url))
        page.fill("#answer", "It opened in 1958.")
        for key, shown in (("wrong", "wrong API key"), ("sesame", "It opened in 1958.")):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("#results")).to_contain_text(shown)

import json
import re
import socket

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


def squeezed(pieces):
    return re.sub(r"[\s*|-]", "", "".join(pieces))


def assert_shows(card, result):
    assert squeezed(texts(card, ".rendered")) == squeezed(result.answer)
    assert squeezed(texts(card, ".word")) == squeezed(word.text for word in result.words)
    assert squeezed(texts(card, "mark")) == squeezed(span.text for span in result.spans)
    assert set(texts(card, ".span b")) == {span.text for span in result.spans}
    assert texts(card, ".card .warning:not(#unkept), :scope > .warning") == result.warnings


def open_in_order(page, url):
    page.goto(url)
    page.select_option("#order", "file")


def fill(page, answer, evidence="", question=""):
    page.fill("#question", question)
    page.get_by_label("Passage 1", exact=True).fill(evidence)
    page.fill("#answer", answer)


def check(page, answer, evidence="", question=""):
    fill(page, answer, evidence, question)
    page.keyboard.press("Control+Enter")
    checked(page)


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
    open_in_order(page, saved)
    if threshold:
        page.get_by_label("Threshold").fill(str(threshold))
    results = Detector.load("fast", threshold=threshold).detect_many(cases.values())
    for at, result in enumerate(results):
        assert_shows(page.locator("article").nth(at), result)
    assert (page.locator("mark").count() == 0) == (threshold == 1)


def test_the_file_keeps_markup_as_text_and_shows_error_rows(page, saved):
    open_in_order(page, saved)
    assert texts(page, ".question")[0] == "<b>Hi</b>"
    for summary in page.locator(".passages summary").all():
        summary.click()
    expect(page.locator(".passages").nth(2)).to_contain_text("</script></body>{{ 1 }} <b>1931</b>")
    assert page.locator("i, u, img, .question b, .evidence b").count() == 0
    assert texts(page, ".failed h2") == ["<u>bad</u>"]
    expect(page.locator(".failed")).to_contain_text("missing the answer")


def test_a_long_file_is_shown_a_page_at_a_time(page, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps([{"answer": ""}] * 40))
    assert detect(tmp_path / "in.json", "--html", tmp_path / "out.html").stdout == ""
    page.goto((tmp_path / "out.html").as_uri())
    page.get_by_role("button", name="Show more (15 left)").click()
    assert page.locator("article").count() == 40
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
        check(page, **case)
        assert_shows(page, detector.detect(**case))
        assert any("1958" in text for text in texts(page, "mark"))
        first, second = (page.locator(".word").nth(at).bounding_box()["x"] for at in (0, 1))
        assert (first > second) == (name == "arabic")


def test_the_keyboard_reaches_everything(page, client):
    def focused(selector):
        return page.evaluate("selector => document.activeElement.matches(selector)", selector)

    def tab_to(selector):
        assert any(page.keyboard.press("Tab") or focused(selector) for _ in range(30))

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
    tab_to(".claim")
    page.keyboard.press("Enter")
    assert focused(".finding[open] summary")
    expect(page.locator(".finding[open] .source").first).to_contain_text("Jørn Utzon")
    page.keyboard.press("Escape")
    assert focused(".claim")


def test_shading_follows_probability_in_both_themes(page, saved, detector, cases):
    page.set_viewport_size({"width": 360, "height": 700})
    open_in_order(page, saved)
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


@pytest.fixture
def served(page, client):
    page.goto(str(client.base_url))
    return page


def test_passages_are_entered_one_by_one(served):
    fill(served, "The Harlow Bridge opened in 1958.", "Cats sleep a lot.")
    for number, text in ((2, "Rain is wet."), (3, "The Harlow Bridge opened in 1931.")):
        served.get_by_role("button", name="Add a passage").click()
        served.keyboard.insert_text(text)
        expect(served.get_by_label(f"Passage {number}", exact=True)).to_have_value(text)
    served.get_by_role("button", name="Remove Passage 1").click()
    served.get_by_role("button", name="Check").click()
    checked(served)
    assert texts(served, ".finding[open] figcaption")[0] == "Passage 2, characters 0 to 33"


def test_each_block_runs_in_its_own_direction(served):
    names = "Microsoft Corporation أسسها Bill Gates و Paul Allen."
    check(
        served, f"{names}\n\nThe word جسر means a bridge.\n\n- Bill Gates\n- ولد في Seattle\n\n```\nجسر\n```"
    )
    directions = served.locator("#answer, .rendered :is(p, pre)").evaluate_all(
        "blocks => blocks.map(block => getComputedStyle(block).direction)"
    )
    assert directions == ["rtl", "rtl", "ltr", "rtl", "rtl", "ltr"]


def test_the_result_comes_into_view_on_a_phone(served):
    served.set_viewport_size({"width": 360, "height": 640})
    served.get_by_role("button", name="Markdown").click()
    expect(served.locator(".rendered")).to_be_in_viewport(ratio=0.9)
    assert served.evaluate("document.documentElement.scrollWidth") <= 360


def test_typed_text_outlasts_examples_and_reloads(served):
    fill(served, "My answer", "My passage", "My question")
    served.reload()
    expect(served.locator("#answer")).to_have_value("My answer")
    for example in ("Wrong", "Right"):
        served.get_by_role("button", name=example).click()
        checked(served)
    served.reload()
    served.get_by_role("button", name="Restore my text").click()
    values = served.locator("textarea").evaluate_all("boxes => boxes.map(box => box.value)")
    assert values == ["My question", "My answer", "My passage"]
    expect(served.locator("#restore")).to_be_hidden()


@pytest.mark.parametrize("box", ["#answer", "#passages textarea"])
def test_an_edit_makes_the_result_out_of_date(served, box):
    check(served, "It opened in 1958.", "It opened in 1931.")
    notice = served.get_by_text("Out of date")
    expect(notice).to_be_hidden()
    served.locator(box).press("x")
    expect(notice).to_be_visible()
    served.keyboard.press("Control+Enter")
    checked(served)
    expect(notice).to_be_hidden()


def test_a_server_that_hangs_meets_a_time_limit_or_is_cancelled(served):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/_view"
        served.route("**/_view", lambda route: route.continue_(url=url))
        fill(served, "It opened in 1958.")
        served.keyboard.press("Control+Enter")
        served.get_by_role("button", name="Cancel").click()
        expect(served.locator(".failed")).to_contain_text("you cancelled the check")
        served.get_by_label("Time limit").fill("1")
        served.keyboard.press("Enter")
        expect(served.locator(".failed")).to_contain_text("no reply within the time limit of 1 second")
        expect(served.locator("#cancel")).to_be_hidden()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 504, "body": "<h1>Timeout</h1>"}, "a proxy gave up waiting for the server (HTTP 504"),
        ({"status": 200, "body": "{}"}, "the reply was not a result (HTTP 200"),
        (None, "the server could not be reached"),
    ],
)
def test_a_failed_request_names_its_cause(served, reply, cause):
    served.route("**/_view", lambda route: route.fulfill(**reply) if reply else route.abort())
    check(served, "It opened in 1958.")
    expect(served.locator(".failed")).to_contain_text(cause)


def test_the_score_is_worded_as_a_risk(served, detector, cases):
    check(served, **cases["plain"])
    number, words = served.locator(".score").inner_text().split("% ")
    assert words == "risk of hallucination"
    assert int(number) == pytest.approx(100 * detector.detect(**cases["plain"]).score, abs=0.51)


def test_a_box_grows_with_its_text(served):
    box = served.locator("#answer")
    small = box.bounding_box()["height"]
    box.fill("\n\n".join(["The Harlow Bridge opened in 1931, and it is 420 metres long all told."] * 5))
    assert box.bounding_box()["height"] > 2 * small
    assert box.evaluate("box => box.scrollHeight <= box.clientHeight + 1")

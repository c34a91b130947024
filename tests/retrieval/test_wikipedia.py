import json
import shutil
from contextvars import copy_context
from hashlib import sha256
from pathlib import Path

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from halluspan.errors import HalluspanError
from halluspan.interruption import Interrupted, request_scope
from halluspan.retrieval import mediawiki
from halluspan.retrieval.query import searches_for, wiki_for
from halluspan.retrieval.wikipedia import Wikipedia
from halluspan.storage import write_json

BRIDGE, OTTER = "Harlow Bridge\nIt opened in 1931.", "Otters sleep afloat."


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(mediawiki, "time", Clock())
    return mediawiki.time


@pytest.fixture
def client(wiki, clock, tmp_path):
    return Wikipedia(tmp_path)


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Harlow Bridge?", "", [BRIDGE]),
        ("When was Harlow built?", "Harlow.", [BRIDGE]),
        ("Otters?", "Harlow opened.", [OTTER, BRIDGE]),
        ("", "Otters sleep.", [OTTER]),
        ("青石桥有多长？", "", ["青石桥很长。"]),
        ("Zebras?", "Zebras.", []),
        ("?", "", []),
    ],
)
def test_whole_pages_come_back_and_are_asked_for_once(wiki, client, tmp_path, question, answer, expected):
    assert client.passages(question, answer, "") == expected
    wiki.requests.clear()
    assert Wikipedia(tmp_path).passages(question, answer, "") == expected and not wiki.requests


def test_a_page_deleted_since_the_search_is_left_out(wiki, client):
    wiki.pages["Harlow Bridge"] = None
    assert client.passages("Harlow", "", "en") == []


def test_requests_keep_to_the_etiquette(wiki, tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CONTACT", "zoé@example.org\n")
    Wikipedia(tmp_path).passages("Harlow", "", "DE")
    Wikipedia(tmp_path, wiki.url + "5", "me@example.org").passages("Harlow", "", "de")
    assert [(each["path"], each["agent"], each["maxlag"]) for each in wiki.requests[::2]] == [
        ("/de/api.php", "halluspan/1 (zo%C3%A9@example.org)", "5"),
        ("/de/api.php5", "halluspan/1 (me@example.org)", "5"),
    ]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("FI", "桥", "fi"),
        ("zh-CN", "", "zh"),
        ("pt_BR", "", "pt"),
        ("nb", "", "no"),
        ("", "Où est le pont?", "en"),
        ("", "1931", "en"),
        ("", "The word 桥 means a bridge.", "en"),
        ("", "Harlow Bridge 是哪年建成的？", "zh"),
        ("", "橋はいつ開通しましたか", "ja"),
        ("", "पुल कब खुला?", "hi"),
        ("", "متى افتتح الجسر؟", "ar"),
        ("", "پل کی باز شد؟", "fa"),
        ("", "Когда открыли мост?", "ru"),
    ],
)
def test_the_wiki_is_chosen_by_lang_then_script(lang, text, expected):
    assert wiki_for(lang, text) == expected


@pytest.mark.parametrize("lang", ["english", "en/../x", "en.x", "en#", "en?x=1", "e n", "ｅｎ", "en\nx"])
def test_a_lang_that_is_no_code_never_reaches_a_url(wiki, client, lang):
    with pytest.raises(HalluspanError, match="not a language code"):
        client.passages("Harlow", "", lang)
    assert not wiki.requests


def test_operators_in_a_question_stay_words(wiki, client):
    client.passages('insource:/a*/ -"Harlow" NOT x~2 &titles=Otter|y', "", "en")
    assert wiki.requests[0]["srsearch"] == "insource a harlow not x 2 titles otter y"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["AND", "OR", "桥" * 400]), max_size=40))
def test_any_text_gives_short_searches_of_words(words):
    for search in searches_for(" ".join(words)):
        assert 0 < len(search) <= 300 and regex.fullmatch(r"[\p{L}\p{N}\p{M}\u200c., ]+", search)
        assert "AND" not in search.split()


def test_a_long_question_keeps_its_names():
    assert "harlow" in searches_for(" ".join(f"preamble{n}" for n in range(99)) + " Harlow?")[0]


@pytest.mark.parametrize(
    ("trouble", "waited"),
    [
        ((429, {"Retry-After": "7"}, ""), 7),
        ((200, {"Retry-After": "5"}, {"error": {"code": "maxlag"}}), 5),
        ((200, {}, {"error": {"code": "cirrussearch-backend-error"}}), 1),
        ((503, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, ""), 1),
        ((500, {"Retry-After": "soon"}, "<html>"), 1),
    ],
)
def test_a_busy_wiki_is_asked_again_after_its_wait(wiki, client, clock, trouble, waited):
    wiki.troubles = [trouble]
    assert client.passages("Harlow", "", "en") == [BRIDGE] and clock.now == waited


@pytest.mark.parametrize(
    ("troubles", "cause"),
    [
        ([(500, {}, "")] * 3, "HTTP 500"),
        ([(200, {}, {"error": {"code": "maxlag"}})] * 3, "maxlag"),
        ([(403, {}, "")], "HTTP 403; set HALLUSPAN_CONTACT"),
        ([(200, {}, "<html>Sign in</html>")], "not a MediaWiki reply"),
        ([(200, {}, {"error": {"code": "badvalue"}})], "badvalue"),
        ([(200, {}, {"query": []})], "unexpected shape"),
        ([None, (200, {}, {"parse": {"title": "Harlow Bridge"}})], "unexpected shape"),
        ([None, "drop"], "RemoteProtocolError"),
    ],
)
def test_a_failure_is_raised_and_not_cached(wiki, client, troubles, cause):
    wiki.troubles = list(troubles)
    with pytest.raises(HalluspanError, match=f"lookup at 127.0.0.1:.*{cause}"):
        client.passages("Harlow", "", "en")
    assert client.passages("Harlow", "", "en") == [BRIDGE]


def test_a_silent_wiki_times_out(wiki, tmp_path, monkeypatch):
    monkeypatch.setattr(mediawiki, "_TIMEOUT_SECONDS", 0.05)
    wiki.troubles = ["hang"]
    with pytest.raises(HalluspanError, match="Timeout"):
        Wikipedia(tmp_path).passages("Harlow", "", "en")


def test_a_dead_wiki_is_left_alone_for_a_while(wiki, client, clock):
    client.passages("Otters", "", "en")
    wiki.requests.clear()
    wiki.troubles = ["drop"] * 3
    for _ in range(20):
        with pytest.raises(HalluspanError):
            client.passages("Harlow", "", "en")
    assert len(wiki.requests) == 3
    assert client.passages("Otters", "", "en") == [OTTER]
    assert client.passages("Harlow", "", "de") == [BRIDGE]
    clock.sleep(61)
    assert client.passages("Harlow", "", "en") == [BRIDGE]


def test_a_long_retry_after_is_honoured_without_waiting(wiki, client, clock):
    wiki.troubles = [(429, {"Retry-After": "3600"}, "")]
    for _ in range(2):
        with pytest.raises(HalluspanError, match="HTTP 429"):
            client.passages("Harlow", "", "en")
    assert (len(wiki.requests), clock.now) == (1, 0)


def test_a_damaged_entry_is_fetched_again(client, tmp_path):
    client.passages("Harlow", "", "en")
    for entry in tmp_path.rglob("*.json"):
        entry.write_text("{")
    assert client.passages("Harlow", "", "en") == [BRIDGE]


def test_a_cache_that_cannot_be_written_costs_one_warning(wiki, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert Wikipedia(tmp_path / "file").passages("Harlow", "", "en") == [BRIDGE]
    assert capsys.readouterr().err.count("not being cached") == 1


def test_the_first_cache_format_still_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(mediawiki.MediaWiki, "query", lambda *_: pytest.fail("the cache was missed"))
    shutil.copytree(Path(__file__).parent / "stored/wikipedia-v1", tmp_path / "cache")
    assert Wikipedia(tmp_path / "cache", "http://127.0.0.1/{lang}").passages("Harlow?", "", "en") == [BRIDGE]


def test_a_chinese_page_that_was_cached_with_no_variant_still_opens(wiki, client, tmp_path):
    key = sha256(json.dumps([wiki.url.format(lang="zh"), "page", "青石桥"]).encode()).hexdigest()
    entry = {"format": "halluspan-wikipedia-cache", "version": 1, "found": ["青石桥很旧。"]}
    write_json(tmp_path / key[:2] / f"{key}.json", entry)
    assert client.passages("青石桥", "", "zh") == ["青石桥很旧。"]


def test_an_infobox_is_evidence(wiki, client):
    wiki.pages["Harlow Bridge"] = "<table><tr><th>Length</th><td>420 m</td></tr></table><p>It is green.</p>"
    assert client.passages("Harlow", "", "en") == ["Harlow Bridge\nLength: 420 m\nIt is green."]


def test_each_variant_of_chinese_is_asked_for_and_cached_apart(wiki, client):
    asked = [
        ("zh-TW", ""),
        ("zh_Hans_CN", ""),
        ("zh", "这座桥很长"),
        ("", "這座橋很長，開通於何時"),
        ("zh-tw", ""),
    ]
    for lang, answer in asked:
        client.passages("青石桥", answer, lang)
    client.passages("Harlow", "", "en")
    variants = [each.get("variant") for each in wiki.requests if "page" in each]
    assert variants == ["zh-tw", "zh-cn", "zh-hans", "zh-hant", None]


def test_a_redirect_is_followed(wiki, client):
    wiki.troubles = [(301, {"Location": "/moved/api.php?action=query&srsearch=harlow&srlimit=3"}, "")]
    assert client.passages("Harlow", "", "en") == [BRIDGE]
    assert wiki.requests[1]["path"] == "/moved/api.php" and "halluspan" in wiki.requests[1]["agent"]


def test_a_request_that_is_over_looks_nothing_up(wiki, client):
    with request_scope():
        context = copy_context()
    with pytest.raises(Interrupted):
        context.run(client.passages, "Harlow", "", "en")
    assert not wiki.requests

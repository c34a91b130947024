"""Evidence from Wikipedia: a search, then the text of the best pages, both cached on disk."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import platformdirs

from halluspan.console import note
from halluspan.errors import HalluspanError
from halluspan.interruption import Interrupted
from halluspan.retrieval.documents import titled
from halluspan.retrieval.mediawiki import MediaWiki, MissingPage
from halluspan.retrieval.page_text import page_text
from halluspan.retrieval.query import chinese_variant, searches_for, wiki_for
from halluspan.storage import read_stamped, stamp, write_json
from halluspan.text.sentences import split_sentences

_API_URL = "https://{lang}.wikipedia.org/w/api.php"
_KIND = "wikipedia-cache"
_VERSION = 1
_PAGES = 3


class Wikipedia:
    def __init__(
        self, cache_dir: Path | str | None = None, api_url: str | None = None, contact: str | None = None
    ) -> None:
        self._cache_dir = Path(cache_dir or platformdirs.user_cache_path("halluspan") / "wikipedia")
        self._api_url = api_url or os.environ.get("HALLUSPAN_WIKIPEDIA_URL") or _API_URL
        self._api = MediaWiki((contact or os.environ.get("HALLUSPAN_CONTACT", "")).strip())
        self._warned_of_cache = False

    def passages(self, question: str, answer: str, lang: str = "") -> list[str]:
        """Whole pages: the best for the question, then the best for the answer's first sentence."""
        sample = f"{question[:1000]} {answer[:1000]}"
        wiki = wiki_for(lang, sample)
        url = self._api_url.replace("{lang}", wiki)
        variant = chinese_variant(lang, sample) if wiki == "zh" else ""
        opening = "".join(answer[start:end] for start, end in split_sentences(answer)[:1])
        try:
            titles = self._titles(url, question)
            titles += self._titles(url, opening)[: 1 if titles else _PAGES]
            return [
                titled(title, text)
                for title in dict.fromkeys(titles)
                for text in self._cached(url, "page", title, partial(self._page, variant=variant), variant)
            ]
        except Interrupted:
            raise
        except HalluspanError as error:
            # The host alone: a mirror's URL may hold a password.
            host = url.split("://")[-1].split("/")[0].split("@")[-1]
            raise HalluspanError(f"the Wikipedia lookup at {host} failed: {error}") from error

    def _titles(self, url: str, text: str) -> list[str]:
        found = (self._cached(url, "search", search, self._search) for search in searches_for(text))
        return next(filter(None, found), [])[:_PAGES]

    def _search(self, url: str, search: str) -> list[str]:
        reply = self._api.query(url, {"list": "search", "srsearch": search, "srlimit": _PAGES, "srprop": ""})
        return [hit["title"] for hit in reply["search"]]

    def _page(self, url: str, title: str, variant: str) -> list[str]:
        # The rendered page, since TextExtracts drops tables and infoboxes.
        parameters = {"action": "parse", "page": title, "prop": "text", "redirects": 1, "formatversion": 2}
        try:
            reply = self._api.query(url, parameters | ({"variant": variant} if variant else {}))
        except MissingPage:
            return []
        return [text] if (text := page_text(reply["text"])) else []

    def _entry_path(self, url: str, action: str, subject: str, variant: str) -> Path:
        request = [url, action, subject, variant] if variant else [url, action, subject]
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return self._cache_dir / key[:2] / f"{key}.json"

    def _cached(
        self, url: str, action: str, subject: str, fetch: Callable[[str, str], list[str]], variant: str = ""
    ) -> list[str]:
        # Earlier releases cached Chinese pages with no variant.
        for stored in dict.fromkeys([variant, ""]):
            with suppress(HalluspanError, KeyError):  # A missing or damaged entry is fetched again.
                return read_stamped(self._entry_path(url, action, subject, stored), _KIND, _VERSION)["found"]
        try:
            found = fetch(url, subject)
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise HalluspanError(f"the reply to a {action} request has an unexpected shape") from error
        fetched = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            entry = {**stamp(_KIND, _VERSION), action: subject, "fetched": fetched, "found": found}
            write_json(self._entry_path(url, action, subject, variant), entry)
        except OSError as error:
            if not self._warned_of_cache:
                note(f"warning: Wikipedia's replies are not being cached: {error}")
            self._warned_of_cache = True
        return found

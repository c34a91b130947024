"""The view of results, which the served page and `detect --html` share."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from halluspan.records.record import BadRecord
from halluspan.result import Result
from halluspan.storage import atomic_file

_ASSETS = Path(__file__).resolve().parent / "assets"
_END = "</body>"


def view_of(outcome: Result | BadRecord) -> dict[str, Any]:
    """What view.js needs to draw the spans at any threshold."""
    # As text, because JavaScript would round a long integer.
    name = str(outcome.id)
    if isinstance(outcome, BadRecord):
        return {"id": name, "error": outcome.error}
    return {
        "id": name,
        "question": outcome._question,
        "answer": outcome.answer,
        "words": [(word.start, word.end, word.prob) for word in outcome.words],
        "checks": outcome._checks,
        "threshold": outcome._threshold,
        "score": outcome.score,
        "grounded": outcome.grounded,
        "warnings": outcome.warnings,
    }


def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def templates(folder: Path) -> Environment:
    return Environment(loader=FileSystemLoader(folder), autoescape=True, undefined=StrictUndefined)


def served_page(model: str, needs_key: bool) -> str:
    return _page("served", model=model, needs_key=needs_key, examples=json.loads(asset("examples.json")))


@contextmanager
def view_file(path: Path, model: str) -> Iterator[Callable[[Result | BadRecord], None]]:
    """Yield a function that adds one outcome. Each goes straight to disk, and the file appears whole."""
    opening, _, closing = _page("saved", model=model).rpartition(_END)
    with (
        atomic_file(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):

        def add(outcome: Result | BadRecord) -> None:
            # With no "<" in it, no text can close the element.
            data = json.dumps(view_of(outcome), ensure_ascii=False).replace("<", "\\u003c")
            file.write(f'<script type="application/json" class="row">{data}</script>\n')

        file.write(opening)
        yield add
        file.write(_END + closing)


def _page(kind: str, **values: Any) -> str:
    style, script = asset("view.css"), asset("view.js") + asset(f"{kind}.js")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    template = templates(_ASSETS).get_template(f"{kind}.html")
    return template.render(style=style, script=script, policy=policy, **values)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

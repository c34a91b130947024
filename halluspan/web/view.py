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
from halluspan.result import Result, Word
from halluspan.storage import atomic_file
from halluspan.web.excerpts import Excerpts
from halluspan.web.rendering import rendered

_ASSETS = Path(__file__).resolve().parent / "assets"
_END = "</body>"
_SHARED_SCRIPTS = ("dom", "marks", "answer", "evidence", "card")
_SCRIPTS = {"served": ("form", "served"), "saved": ("labels", "saved")}


def view_of(outcome: Result | BadRecord) -> dict[str, Any]:
    """What the page needs to draw an outcome at any threshold."""
    # As text, because JavaScript would round a long integer.
    name = str(outcome.id)
    if isinstance(outcome, BadRecord):
        return {"id": name, "error": outcome.error}
    excerpts = Excerpts(outcome)
    return {
        "id": name,
        "numbered": isinstance(outcome.id, int),
        "key": _label_key(outcome),
        "question": outcome._question,
        "answer": outcome.answer,
        "rendered": rendered(outcome.answer),
        "passages": excerpts.passages(),
        "words": _packed(outcome.words),
        "spans": [
            {name: getattr(span, name) for name in ("start", "end", "prob", "type", "correction")}
            for span in outcome.spans
        ],
        "claims": [
            vars(claim) | {"sources": [*map(excerpts.source, claim.sources)]} for claim in outcome.claims
        ],
        "threshold": outcome._threshold,
        "score": outcome.score,
        "grounded": outcome.grounded,
        "warnings": outcome.warnings,
    }


def _packed(words: list[Word]) -> list[float]:
    """Each word's gap from the last, length and probability, in one list: a large page opens sooner so."""
    packed: list[float] = []
    end = 0
    for word in words:
        packed += [word.start - end, word.end - word.start, word.prob]
        end = word.end
    return packed


def _label_key(result: Result) -> str:
    """A label belongs to what was read, so it outlasts a new run and never lands on another answer."""
    read = json.dumps([result.id, result._question, result.answer, result._evidence])
    return hashlib.sha256(read.encode()).hexdigest()[:16]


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
            data = json.dumps(view_of(outcome), ensure_ascii=False, separators=(",", ":"))
            file.write(data.replace("<", "\\u003c") + "\n")

        file.write(opening + '<script type="application/jsonl" id="rows">')
        yield add
        file.write("</script>\n" + _END + closing)


def _page(kind: str, **values: Any) -> str:
    style = asset("view.css") + asset("page.css")
    script = "\n".join(asset(f"{name}.js") for name in (*_SHARED_SCRIPTS, *_SCRIPTS[kind]))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    template = templates(_ASSETS).get_template(f"{kind}.html")
    return template.render(style=style, script=script, policy=policy, **values)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

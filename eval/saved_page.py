"""How long a large saved page takes to open and to filter, in Chromium: `python -m eval.saved_page`."""

import shutil
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from playwright.sync_api import Page, sync_playwright

from eval.markdown import table
from halluspan import Detector, HalluspanError
from halluspan.console import run
from halluspan.records.record import read_good_records
from halluspan.web.view import view_file

_TRIES = 5
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_CHANGE = f"""async ([id, value]) => {{
  const control = Object.assign(document.getElementById(id), {{ value }}), start = performance.now();
  control.dispatchEvent(new Event("input", {{ bubbles: true }}));
  await {_PAINTED};
  return performance.now() - start;
}}"""
# Each action's control, and the value that it is given.
_ACTIONS = {
    "filter by verdict": ("verdict", "marked"),
    "filter by error": ("errors", "checked"),
    "search for text": ("search", "the"),
    "change the order": ("order", "file"),
    "move the threshold": ("threshold", "0.3"),
}


class _Time(NamedTuple):
    """In milliseconds. `cpu` is that of the page's main thread, which other load barely changes."""

    wall: float
    cpu: float


def _times(page: Page, file: Path) -> dict[str, _Time]:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    times: dict[str, _Time] = {}

    def add(name: str, wall: float) -> None:
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        times[name] = _Time(wall, 1000 * metrics["ThreadTime"] - sum(each.cpu for each in times.values()))

    page.goto(file.as_uri())
    add("open", page.evaluate(f"{_PAINTED}.then(() => performance.now())"))
    for name, change in _ACTIONS.items():
        add(name, page.evaluate(_CHANGE, change))
    return times


def main(
    answers: Annotated[Path, typer.Argument(help="Rows to check.")] = Path("data/answers/test.jsonl"),
    rows: Annotated[int, typer.Option(min=1, help="Rows in the page.")] = 5000,
    distinct: Annotated[int, typer.Option(min=1, help="Answers to check; the page repeats them.")] = 50,
) -> None:
    """Median times until each step is painted. Exits with 1 if the page asks for anything but itself."""
    records = list(read_good_records(answers))
    sample = records[:: max(len(records) // distinct, 1)][:distinct]
    results = list(Detector.load("fast").detect_many(sample))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file, start = Path(folder) / "page.html", time.process_time()
        with view_file(file, "fast") as add:
            for number, result in enumerate(islice(cycle(results), rows)):
                add(replace(result, id=number))
        size = f"{file.stat().st_size / 1e6:.1f} MB, written in {time.process_time() - start:.1f} CPU s"
        browser, requested, tries = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")),
            set(),
            [],
        )
        for _ in range(_TRIES):
            with browser.new_page() as page:
                page.on("request", lambda request: requested.add(request.url))
                tries.append(_times(page, file))
    if others := requested - {file.as_uri()}:
        raise HalluspanError(f"the page asked for {', '.join(sorted(others))}")
    lines = [
        [name, *np.median([each[name] for each in tries], axis=0).round().astype(int)] for name in tries[0]
    ]
    print(table(f"{rows:,} answers: {size}", ["step", "wall, ms", "CPU, ms"], lines), end="")


if __name__ == "__main__":
    run(main)

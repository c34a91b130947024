"""python -m preprocessing.download: fill the data folder, from the pinned sources or from a local copy."""

import shutil
import tarfile
import zlib
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path

from halluspan.console import note, progress, run
from halluspan.errors import HalluspanError, require_extra
from halluspan.storage import atomic_folder, check_replaceable, write_jsonl, write_manifest
from halluspan.training.real_answers import READERS
from halluspan.training.workspace import DOWNLOADS
from preprocessing.sources import Source, Sources, pinned_sources
from preprocessing.upstream import evidence_splits, fakesumm_splits

_KIND = "data"
_VERSION = 1
_PARTS = (
    *("mushroom/val", "mushroom/train", "mushroom/test", "mushroom/leaderboard.csv"),
    *("evidence", "fakesumm", "wikipedia", "ud", *READERS),
)


def _copy(source: Path, target: Path) -> None:
    """Without permissions, so that a read-only original gives a copy that can be replaced."""
    if source.is_dir():
        for child in source.iterdir():
            _copy(child, target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _keep_the_rest(old: Path, new: Path) -> None:
    """Carry over whatever an earlier data folder holds and the new one does not replace."""
    for folder in (".", "mushroom"):
        for path in (old / folder).glob("*"):
            if not (new / folder / path.name).exists():
                _copy(path, new / folder / path.name)


def _fetch(source: Source, cache: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(source.url, source.sha256 and f"sha256:{source.sha256}", path=cache))
    except (OSError, ValueError) as error:
        raise HalluspanError(
            f"cannot download {source.url}: {error}\nRun again to go on from here, "
            "or take a local copy with `make data FROM=DIR`."
        ) from error


def download(sources: Sources, to: Path, cache: Path) -> None:
    require_extra("train", "pooch")
    check_replaceable(to, _KIND)
    wanted = [
        *sources.mushroom.values(),
        *sources.fakesumm.values(),
        sources.evidence,
        *sources.real_answers.values(),
    ]
    note(f"Fetching {len(wanted)} files into {cache}.")
    fetched = {source: _fetch(source, cache) for source in progress(wanted, "Downloading")}
    try:
        evidence = evidence_splits(fetched[sources.evidence])
    except (tarfile.TarError, EOFError, zlib.error) as error:
        # It has no checksum, so a damaged copy would otherwise stay in the cache for ever.
        fetched[sources.evidence].unlink()
        raise HalluspanError(f"{sources.evidence.url}: the archive came damaged; run again") from error
    summaries = fakesumm_splits({kind: fetched[source] for kind, source in sources.fakesumm.items()})
    with atomic_folder(to, _KIND) as folder:
        for name, source in sources.mushroom.items():
            _copy(fetched[source], folder / "mushroom" / name)
        for name, source in sources.real_answers.items():
            _copy(fetched[source], folder / name)
        for part, splits in (("evidence", evidence), ("fakesumm", summaries)):
            for split, rows in splits.items():
                write_jsonl(folder / part / f"{split}.jsonl", rows)
        write_manifest(folder, _KIND, _VERSION, {"sources": {each.url: each.sha256 for each in wanted}})
        _keep_the_rest(to, folder)
    for source in wanted:
        if not source.sha256:
            note(f"No checksum is on record for {source.url}; it is pinned by its commit alone.")
    note("mushroom/test is the whole test set. Our published figures are on its odd-numbered items.")


def copy_local(source: Path, to: Path) -> None:
    if not (source / "mushroom/val").is_dir():
        raise HalluspanError(f"{source}: no mushroom/val folder in it; docs/preprocessing.md has the layout")
    parts = [part for part in _PARTS if (source / part).exists()]
    with atomic_folder(to, _KIND) as folder:
        for part in progress(parts, "Copying"):
            _copy(source / part, folder / part)
        write_manifest(folder, _KIND, _VERSION, {"copied": parts})
        _keep_the_rest(to, folder)
    note(f"Copied {', '.join(parts)}.")


def main(
    source: Annotated[
        Path | None, typer.Option("--from", help="Copy this folder's data instead of downloading.")
    ] = None,
    to: Annotated[Path, typer.Option(help="The data folder to fill.")] = DOWNLOADS,
    cache: Annotated[
        Path | None, typer.Option(help="Where fetched files are kept. Default: the user's cache folder.")
    ] = None,
) -> None:
    """Get Mu-SHROOM, its evidence, FakeSumm and the real answers. The folder appears once complete."""
    if source:
        copy_local(source, to)
    else:
        download(pinned_sources(), to, cache or user_cache_path("halluspan") / "downloads")
    note(f"The data is in {to}.")


if __name__ == "__main__":
    run(main)

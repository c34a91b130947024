"""Manifests of format 1 and 2, with what was then fixed in the code spelt out."""

from pathlib import Path
from typing import Any

_PIPELINE = {
    "segmenter": "sentences.v1",
    "chooser": "sentences.v1",
    "value_reader": "values.v1",
    "pass_maker": "sentences.v1",
}
_CHECKER_OF_VERSION_1 = {"usual_words": 30, "share_power": 1.0, "lesser_doubts": 1.0}


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    is_first, checker = manifest["version"] == 1, manifest.get("checker", {})
    settings: dict[str, Any] = {
        name: manifest[name] for name in ("groups", "window", "encoder", "marker") if name in manifest
    }
    if checker is not None:
        settings["checker"] = (
            checker | _CHECKER_OF_VERSION_1 if is_first and isinstance(checker, dict) else checker
        )
    edition = 1 if is_first else manifest.get("lexicon")
    judge = _PIPELINE | {
        "judge": "annotator.v1" if checker is None else "annotator-and-checker.v1",
        "lexicon": str(Path(__file__).with_name(f"lexicon-{edition}.json")) if edition in (1, 2) else None,
        "settings": settings,
        "training": manifest.get("training", {}),
    }
    return {"format": manifest["format"], "version": manifest["version"], "judges": {"annotator": judge}}

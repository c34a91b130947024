"""The parts of a model by versioned name, such as the segmenter "markdown.v1".

A name's behaviour never changes. To mend a part, give it the next version, and move the old one to `legacy`.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, TypeVar

from halluspan.errors import HalluspanError

Kind = Literal["segmenter", "chooser", "value_reader", "pass_maker", "workings", "judge"]
Part = TypeVar("Part")
_PACKAGES: dict[Kind, str] = {
    "segmenter": "segment",
    "chooser": "evidence",
    "value_reader": "values",
    "pass_maker": "passes",
    "workings": "workings",
    "judge": "judges",
}
# Those that every judge's entry names. Workings are a setting of the support judge.
KINDS = tuple(kind for kind in _PACKAGES if kind != "workings")
_KNOWN: dict[tuple[Kind, str], Any] = {}


def component(kind: Kind, name: str) -> Callable[[Part], Part]:
    """Name a part. Any module in its kind's package is found, with no list to edit."""

    def register(part: Part) -> Part:
        _KNOWN[kind, name] = part
        return part

    return register


def find(kind: Kind, name: str) -> Any:
    for package in (_PACKAGES[kind], "legacy"):
        if (kind, name) not in _KNOWN:
            parent = import_module(f"halluspan.{package}")
            for module in pkgutil.iter_modules(parent.__path__, f"{parent.__name__}."):
                import_module(module.name)
    if (kind, name) not in _KNOWN:
        known = ", ".join(sorted(each for its_kind, each in _KNOWN if its_kind == kind))
        raise HalluspanError(f"no {kind} named '{name}' (this release has {known}); upgrade halluspan")
    return _KNOWN[kind, name]


def upgraded_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """A released model's manifest, in today's form."""
    return import_module("halluspan.legacy.manifests").upgraded(manifest)

"""One split's output: LANG and combined files as JSON Lines and CoNLL-U, and a manifest of finished work."""

import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from halluspan.errors import HalluspanError
from halluspan.features.syntax import SYNTAX_VERSION, Syntax, syntax_of
from halluspan.records.record import Record, read_good_records, row_of
from halluspan.storage import (
    MANIFEST,
    check_replaceable,
    json_line,
    read_manifest,
    write_jsonl,
    write_manifest,
    write_text,
)
from preprocessing.conllu_format import to_conllu

_KIND = "preprocessed"
_VERSION = 1
_COMBINED = "combined"
_SUFFIXES = (".jsonl", ".conllu")


def _language(record: Record) -> str:
    """A name that is safe for a file; `und` is the standard code for an unknown language."""
    lang = record.lang.replace("_", "-")
    return lang if re.fullmatch(r"[a-z][a-z0-9-]{1,30}", lang) and lang != _COMBINED else "und"


class AnnotatedFolder:
    def __init__(self, path: Path, records: Sequence[Record]) -> None:
        check_replaceable(path, _KIND)
        for record in records:
            if "syntax" in record.fields and not isinstance(record.fields["syntax"], dict):
                raise HalluspanError(f"{record.where}: its field 'syntax' would be overwritten; rename it")
        self.path = path
        self._order = list(map(_language, records))
        self.by_language: dict[str, list[Record]] = {}
        for lang, record in zip(self._order, records, strict=True):
            self.by_language.setdefault(lang, []).append(record)
        self._manifest: dict[str, Any] = {"languages": {}, "combined": None}
        if (path / MANIFEST).exists():
            self._manifest = read_manifest(path, _KIND, _VERSION)

    def _files(self, name: str) -> list[Path]:
        return [self.path / f"{name}{suffix}" for suffix in _SUFFIXES]

    def _digest(self, lang: str) -> str:
        return sha256(json_line([SYNTAX_VERSION, *map(row_of, self.by_language[lang])]).encode()).hexdigest()

    def _save_manifest(self) -> None:
        write_manifest(self.path, _KIND, _VERSION, self._manifest)

    def _write(self, name: str, records: Sequence[Record], parses: Sequence[Syntax]) -> None:
        jsonl, conllu = self._files(name)
        pairs = list(zip(records, parses, strict=True))
        write_jsonl(jsonl, (row_of(record) | {"syntax": syntax.as_field()} for record, syntax in pairs))
        write_text(conllu, "".join(to_conllu(record, syntax) for record, syntax in pairs))

    def is_finished(self, lang: str) -> bool:
        entry = self._manifest["languages"].get(lang, {})
        return entry.get("digest") == self._digest(lang) and all(map(Path.exists, self._files(lang)))

    def models_of(self, lang: str) -> str | None:
        """Where the models that parsed a finished language came from; None if it has tokens only."""
        return self._manifest["languages"][lang]["models"]

    def write_language(self, lang: str, parses: Sequence[Syntax], models: str | None) -> None:
        # Withdrawn first, so that a kill between the two files cannot pass for finished work.
        self._manifest["languages"][lang] = {}
        self._manifest["combined"] = None
        self._save_manifest()
        self._write(lang, self.by_language[lang], parses)
        self._manifest["languages"][lang] = {"digest": self._digest(lang), "models": models}
        self._save_manifest()

    def combine(self) -> None:
        """Write every row in the input's order, and remove the languages that have left the input."""
        order = sha256(" ".join(self._order).encode()).hexdigest()
        if self._manifest["combined"] == order and all(map(Path.exists, self._files(_COMBINED))):
            return
        for lang in self._manifest["languages"].keys() - self.by_language.keys():
            del self._manifest["languages"][lang]
            for file in self._files(lang):
                file.unlink(missing_ok=True)
        self._save_manifest()
        written = {lang: read_good_records(self._files(lang)[0]) for lang in self.by_language}
        records = [next(written[lang]) for lang in self._order]
        self._write(_COMBINED, records, [syntax for syntax in map(syntax_of, records) if syntax])
        self._manifest["combined"] = order
        self._save_manifest()

"""Getting a language's Stanza pipeline, from a local folder or by download, or saying quickly why not."""

import json
import pickle
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from halluspan.errors import HalluspanError, require_extra
from halluspan.storage import write_json

_MANIFEST_TIMEOUT_SECONDS = 5
# What Stanza and torch raise for a model that is missing, unsupported or damaged.
_LOAD_ERRORS = (
    OSError,
    KeyError,
    ValueError,
    RuntimeError,
    EOFError,
    pickle.UnpicklingError,
    httpx2.HTTPError,
)


class NoPipelineError(HalluspanError):
    """This language's models cannot be had."""


class Pipelines:
    """With `local_folder`, nothing is downloaded. Without, Stanza's own folder is filled as needed."""

    def __init__(self, local_folder: Path | None) -> None:
        require_extra("stanza", "stanza")
        if local_folder and not local_folder.is_dir():
            raise HalluspanError(f"--stanza-dir {local_folder}: no such folder")
        self._local_folder = local_folder
        self.origin = str(local_folder.resolve()) if local_folder else "pretrained"

    @cached_property
    def _folder(self) -> Path:
        if self._local_folder:
            return self._local_folder
        from stanza.resources.common import DEFAULT_MODEL_DIR

        return Path(DEFAULT_MODEL_DIR)

    @cached_property
    def _why_no_download(self) -> str | None:
        """Fetch Stanza's manifest once and with a timeout; Stanza would for each language, with none."""
        if self._local_folder:
            return "--stanza-dir turns downloads off"
        from stanza.resources.common import DEFAULT_RESOURCES_URL, DEFAULT_RESOURCES_VERSION

        url = f"{DEFAULT_RESOURCES_URL}/resources_{DEFAULT_RESOURCES_VERSION}.json"
        try:
            response = httpx2.get(url, timeout=_MANIFEST_TIMEOUT_SECONDS, follow_redirects=True)
            write_json(self._folder / "resources.json", response.raise_for_status().json())
        except (httpx2.HTTPError, ValueError, OSError) as error:
            return f"Stanza's list of models cannot be fetched ({type(error).__name__})"
        return None

    def _manifest(self) -> dict[str, Any]:
        file = self._folder / "resources.json"
        try:
            return json.loads(file.read_bytes()) if file.exists() else {}
        except ValueError as error:
            raise HalluspanError(f"{file}: not valid JSON: {error}") from error

    def load(self, lang: str) -> Any:
        why_no_download = self._why_no_download
        manifest = self._manifest()
        for code in (lang, lang.partition("-")[0]):
            code = manifest.get(code, {}).get("alias", code)
            if (self._folder / code).is_dir() or (code in manifest and not why_no_download):
                break
        else:
            raise NoPipelineError(f"none in {self._folder}, and {why_no_download or 'Stanza offers none'}")

        import stanza

        # A manifest adds the expander of contractions where a language has one; without, we look.
        has_expander = code not in manifest and (self._folder / code / "mwt").is_dir()
        with TemporaryDirectory() as scratch:
            # Stanza insists on a manifest, and the user's folder may be read-only.
            write_json(manifest_file := Path(scratch, "resources.json"), manifest)
            try:
                return stanza.Pipeline(
                    code,
                    dir=str(self._folder),
                    processors=f"tokenize,{'mwt,' if has_expander else ''}pos,lemma,depparse",
                    download_method=None if why_no_download or not manifest else "reuse_resources",
                    resources_filepath=str(manifest_file),
                    allow_unknown_language=True,
                    logging_level="ERROR",
                )
            except _LOAD_ERRORS as error:
                cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
                raise NoPipelineError(f"{self._folder / code} cannot be loaded ({cause})") from error

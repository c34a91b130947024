"""The public face of the summary models."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError

from halluspan.errors import HalluspanError, require_extra
from halluspan.records.record import BadRecord, record_id
from halluspan.records.rows import named_fields
from halluspan.storage import read_manifest
from halluspan.summaries.examples import Example, parse_example
from halluspan.summaries.folder import KIND, VERSION, Model
from halluspan.summaries.prediction import Prediction
from halluspan.summaries.recipes import GROUNDED
from halluspan.summaries.training import Options, train_model

_ROWS_AT_ONCE = 16

Input = Mapping[str, Any] | Example | BadRecord


def _example_of(row: Input, number: int, lang: str | None) -> Example | BadRecord:
    if isinstance(row, Example | BadRecord):
        return row
    fields: dict[str, Any] = {}
    try:
        fields = named_fields(row)
        return parse_example(fields, number, lang)
    except HalluspanError as error:
        return BadRecord(record_id(fields, number), f"row {number}: {error}")


def _load_model(folder: Path, manifest: Mapping[str, Any], detector: str | None) -> Model:
    if manifest["arch"] == GROUNDED:
        from halluspan.summaries.grounded import GroundedModel

        return GroundedModel.load(folder, manifest, detector)
    if detector is not None:
        raise HalluspanError(f"--detector does not apply to a {manifest['arch']} model")
    require_extra("torch", "torch")
    from halluspan.summaries.neural import NeuralModel

    return NeuralModel.load(folder, manifest)


class SummaryClassifier:
    """Sorts a wrong summary into one of four types of error. Get one from `train` or `load`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def train(
        cls,
        train: Path | str,
        output: Path | str,
        *,
        dev: Path | str | None = None,
        arch: str = GROUNDED,
        lang: str | None = None,
        detector: str | None = None,
        cache: Path | str | None = None,
        epochs: int | None = None,
        max_tokens: int | None = None,
        seed: int = 0,
    ) -> Self:
        """Train on a labelled file, print the dev scores and write a model folder. A killed run resumes."""
        options = Options(arch, detector, Path(cache) if cache else None, epochs, max_tokens, seed)
        train_model(train, dev, Path(output), lang, options)
        return cls.load(output)

    @classmethod
    def load(cls, folder: Path | str, *, detector: str | None = None) -> Self:
        """`detector` replaces the one that a grounded model's manifest names."""
        manifest = read_manifest(Path(folder), KIND, VERSION)
        try:
            return cls(_load_model(Path(folder), manifest, detector))
        except (OSError, LookupError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise HalluspanError(f"{folder}: this summary model is damaged: {error!r}") from error

    def predict(self, article: str, summary: str, *, lang: str | None = None) -> Prediction:
        example = parse_example(named_fields({"article": article, "summary": summary}), 1, lang)
        return self._model.predict([example])[0]

    def predict_many(
        self, rows: Iterable[Input], *, lang: str | None = None
    ) -> Iterator[Prediction | BadRecord]:
        """Lazy and in order. A row that cannot be read gives a `BadRecord`, with `id` and `error`."""
        examples = (_example_of(row, number, lang) for number, row in enumerate(rows, 1))
        while chunk := list(islice(examples, _ROWS_AT_ONCE)):
            good = [example for example in chunk if isinstance(example, Example)]
            predictions = iter(self._model.predict(good) if good else [])
            yield from (next(predictions) if isinstance(each, Example) else each for each in chunk)

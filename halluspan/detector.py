"""The public detector: records in, results out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, Literal, Self

from halluspan.errors import HalluspanError
from halluspan.evidence.claims import Claims
from halluspan.features.syntax import has_syntax
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, Limits
from halluspan.model.folder import Model, model_folder
from halluspan.network.encoder import Encoder
from halluspan.records.record import BadRecord, Record, parse_record, record_id, with_evidence
from halluspan.records.rows import named_fields
from halluspan.result import Result
from halluspan.scoring import Scorer

# Enough passes to keep every core busy, and few enough that results keep coming.
_ENCODER_BATCH = 8
_NO_SYNTAX = "this model uses parts of speech, but the row has none: preprocess it with Stanza first"

Lookup = Callable[[str, str, str], list[str]]


class Detector:
    """Finds the hallucinated spans of answers. Make one with `Detector.load`; threads may share it."""

    def __init__(
        self,
        scorer: Scorer,
        encoder: Encoder | None,
        lookups: Sequence[Lookup],
        limits: Limits,
    ) -> None:
        self._scorer, self._encoder, self._lookups, self._limits = scorer, encoder, lookups, limits

    @classmethod
    def load(
        cls,
        model: str | Path = "full",
        *,
        mode: Literal["default", "contest"] = "default",
        threshold: float | None = None,
        index: str | Path | None = None,
        wikipedia: bool = False,
        backbone: str | Path | None = None,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        max_answer_chars: int = MAX_ANSWER_CHARS,
        max_evidence_chars: int = MAX_EVIDENCE_CHARS,
    ) -> Self:
        """Load "fast", "full" or a model folder.

        mode: "default" leaves supported answers clean; "contest" marks as Mu-SHROOM's annotators would.
        threshold: mark the words whose probability is over this, in place of the model's own choice.
        index: a folder made by `halluspan index`, searched for more evidence.
        wikipedia: search Wikipedia for more evidence, which sends it words of the question or answer.
        backbone: a folder that holds the encoder's backbone, in place of the hub.
        """
        if mode not in ("default", "contest"):
            raise HalluspanError(f"mode must be 'default' or 'contest', not {mode!r}")
        if device not in ("auto", "cpu", "cuda"):
            raise HalluspanError(f"device must be 'auto', 'cpu' or 'cuda', not {device!r}")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise HalluspanError(f"threshold must be a number between 0 and 1, not {threshold!r}")
        loaded, lookups = Model.load(model_folder(model)), _lookups(index, wikipedia)
        spec = loaded.encoder.with_backbone(backbone) if loaded.encoder and backbone else loaded.encoder
        encoder = Encoder(spec, spec.open_backbone(device)) if spec else None
        scorer = Scorer(loaded, mode == "contest", threshold)
        return cls(scorer, encoder, lookups, Limits(max_answer_chars, max_evidence_chars))

    def detect(
        self,
        answer: str,
        question: str | None = None,
        evidence: Any = None,
        *,
        logprobs: Any = None,
        lang: str | None = None,
    ) -> Result:
        """Check one answer, or raise HalluspanError.

        evidence: text, a list of passages, or a JSON value from a tool.
        logprobs: `choice.logprobs` from OpenAI's chat API, as the object or as a dict.
        """
        fields = {
            "answer": answer,
            "question": question,
            "evidence": evidence,
            "logprobs": logprobs,
            "lang": lang,
        }
        return self._results([self._prepared(parse_record(named_fields(fields), 1))])[0]

    def detect_many(
        self, records: Iterable[Mapping[str, Any] | Record | BadRecord]
    ) -> Iterator[Result | BadRecord]:
        """Check records, dicts with the fields of an input row, lazily and in order.

        One that cannot be scored gives an object with only `id`, `error` and `to_dict()`.
        """
        if hasattr(records, "columns"):
            raise HalluspanError("detect_many takes a list of records: pass frame.to_dict('records')")
        if isinstance(records, Mapping | str):
            raise HalluspanError("detect_many takes a list of records; for one answer, use detect")
        prepared = (self._prepared_or_bad(record, number) for number, record in enumerate(records, 1))
        while batch := list(islice(prepared, _ENCODER_BATCH if self._encoder else 1)):
            results = iter(self._results([each for each in batch if isinstance(each, Claims)]))
            yield from (next(results) if isinstance(each, Claims) else each for each in batch)

    def _prepared_or_bad(self, given: Any, number: int) -> Claims | BadRecord:
        if isinstance(given, BadRecord):
            return given
        fields: Mapping[str, Any] = {}
        try:
            if isinstance(given, Record):
                return self._prepared(given)
            fields = named_fields(given)
            return self._prepared(parse_record(fields, number))
        except HalluspanError as error:
            if isinstance(given, Record):
                return BadRecord(given.id, f"{given.where or given.id}: {error}")
            return BadRecord(record_id(fields, number), f"record {number}: {error}")

    def _prepared(self, record: Record) -> Claims:
        self._limits.check(record.answer, record.question, record.evidence)
        if "syntax" in self._scorer.model.groups and not has_syntax(record):
            record = replace(record, warnings=(*record.warnings, _NO_SYNTAX))
        for lookup in self._lookups if record.answer.strip() else ():
            try:
                record = with_evidence(record, tuple(lookup(record.question, record.answer, record.lang)))
            except HalluspanError as error:
                record = replace(record, warnings=(*record.warnings, f"the lookup failed: {error}"))
        return Claims.of(record)

    def _results(self, answers: Sequence[Claims]) -> list[Result]:
        if self._encoder is None:
            return [self._scorer.result(claims, {}) for claims in answers]
        return list(
            map(self._scorer.result, answers, self._encoder.tracks(answers, self._scorer.checks_suffice))
        )


def _lookups(index: str | Path | None, wikipedia: bool) -> list[Lookup]:
    lookups: list[Lookup] = []
    if index is not None:
        from halluspan.retrieval.index import Index

        lookups.append(Index.load(index).passages)
    if wikipedia:
        from halluspan.retrieval.wikipedia import Wikipedia

        lookups.append(Wikipedia().passages)
    return lookups

"""The public detector: records in, results out."""

from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any, Literal, Self

import numpy as np

from halluspan.doc import Doc
from halluspan.errors import HalluspanError
from halluspan.explain.outcome import result_of
from halluspan.interruption import Interrupted
from halluspan.limits import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, Limits, check_probability
from halluspan.model.decoding import Decoding
from halluspan.model.folder import Model, model_folder
from halluspan.model.judge import Judgement, Judging
from halluspan.network.runtime import Runtime
from halluspan.pipeline import Role
from halluspan.records.frames import frame_of, frame_rows
from halluspan.records.messages import text_of
from halluspan.records.objects import row_in
from halluspan.records.record import BadRecord, Record, parse_record, record_id, with_evidence
from halluspan.records.rows import named_fields
from halluspan.result import Result
from halluspan.streaming import AsyncClaimStream, ClaimStream, GrowingAnswer

# Enough passes to keep every core busy, and few enough that results keep coming.
_ENCODER_BATCH = 8
_NO_WORDS = Judgement(np.zeros(0), 0.0, Decoding())

Lookup = Callable[[str, str, str], list[str]]


class Detector:
    """Finds the hallucinated spans of answers. Make one with `Detector.load`; threads may share it."""

    def __init__(
        self,
        model: Model,
        runtime: Runtime,
        contest: bool = False,
        threshold: float | None = None,
        lookups: Sequence[Lookup] = (),
        limits: Limits | None = None,
    ) -> None:
        self._model, self._runtime, self._contest, self._threshold = model, runtime, contest, threshold
        self._lookups, self._limits = lookups, limits or Limits()
        self._started: dict[Role, Judging] = {}
        self._starting = Lock()
        # The other judge starts only when an answer without evidence comes.
        usual = model.role(has_evidence=True, contest=contest)
        self._judging(usual)
        self._batch = _ENCODER_BATCH if model.judges[usual].has_encoder else 1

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
        check_probability("threshold", threshold)
        for name, path in (("model", model), ("index", index or ""), ("backbone", backbone or "")):
            if not isinstance(path, str | PathLike):
                raise HalluspanError(f"{name} must be a name or a path, not {path!r}")
        limits, loaded = Limits(max_answer_chars, max_evidence_chars), Model.load(model_folder(model))
        return cls(
            loaded,
            Runtime(device, backbone),
            mode == "contest",
            threshold,
            _lookups(index, wikipedia),
            limits,
        )

    def detect(
        self,
        answer: Any = None,
        question: str | None = None,
        evidence: Any = None,
        *,
        messages: Any = None,
        logprobs: Any = None,
        lang: str | None = None,
        threshold: float | None = None,
    ) -> Result:
        """Check one answer, or raise HalluspanError.

        answer: text, or what holds it: a dict of input fields, a DeepEval test case, a LlamaIndex response.
        evidence: text, a list of passages, or a JSON value from a tool.
        messages: a conversation, whose last assistant message is the answer unless `answer` is given.
        logprobs: `choice.logprobs` from OpenAI's chat API, as the object or as a dict.
        threshold: for this call, in place of the detector's own.
        """
        given = {
            "question": question,
            "evidence": evidence,
            "messages": messages,
            "logprobs": logprobs,
            "lang": lang,
        }
        try:
            row = row_in(text_of(answer)) or {"answer": answer}
            fields = named_fields({**row, **{name: each for name, each in given.items() if each is not None}})
            return self._at(threshold)._results([self._prepared(parse_record(fields, 1))])[0]
        except HalluspanError:
            raise
        except Exception as error:
            raise HalluspanError(_cause(error)) from error

    def detect_many(
        self, records: Iterable[Any], *, threshold: float | None = None
    ) -> Iterator[Result | BadRecord]:
        """Check records lazily and in order: dicts of input fields, what holds them, or a pandas DataFrame.

        One that cannot be scored gives an object with only `id`, `error` and `to_dict()`.
        """
        if hasattr(records, "columns"):
            records = frame_rows(records)
        if isinstance(records, Mapping | str) or not (
            isinstance(records, Iterable) or hasattr(records, "__getitem__")
        ):
            raise HalluspanError("detect_many takes a list of records; for one answer, use detect")
        outcomes_of = self._at(threshold)._outcomes
        prepared = (self._prepared_or_bad(record, number) for number, record in enumerate(records, 1))
        while batch := list(islice(prepared, self._batch)):
            outcomes = iter(outcomes_of([each for each in batch if isinstance(each, Doc)]))
            yield from (next(outcomes) if isinstance(each, Doc) else each for each in batch)

    def stream(
        self,
        chunks: Iterable[Any],
        question: str | None = None,
        evidence: Any = None,
        *,
        messages: Any = None,
        lang: str | None = None,
        threshold: float | None = None,
        eager: bool = False,
    ) -> ClaimStream:
        """Check an answer as it arrives: iterate for its claims, then read `result`.

        chunks: pieces of text, or an OpenAI stream.
        eager: check each claim once it is complete, not in groups that cost about three checks in all.
        """
        given = {"question": question, "evidence": evidence, "messages": messages, "lang": lang}
        return ClaimStream(self._at(threshold)._growing(given, eager), chunks)

    def astream(
        self,
        chunks: AsyncIterable[Any],
        question: str | None = None,
        evidence: Any = None,
        *,
        messages: Any = None,
        lang: str | None = None,
        threshold: float | None = None,
        eager: bool = False,
    ) -> AsyncClaimStream:
        """`stream` for `async for`. The checks run in a thread."""
        given = {"question": question, "evidence": evidence, "messages": messages, "lang": lang}
        return AsyncClaimStream(self._at(threshold)._growing(given, eager), chunks)

    def _growing(self, given: Mapping[str, Any], eager: bool) -> GrowingAnswer:
        # A blank answer would be looked for in the messages.
        record = parse_record(named_fields({**given, "answer": "(to come)"}), 1)
        role = self._model.role(bool(record.evidence or self._lookups), self._contest)
        segmenter = self._model.judges[role].pipeline.segmenter
        return GrowingAnswer(record, self.detect_many, segmenter, self._limits, eager)

    def detect_frame(self, frame: Any, *, threshold: float | None = None) -> Any:
        """Check a pandas DataFrame. Gives one of the output fields and `error`, with the same index."""
        outcomes = self.detect_many(frame_rows(frame), threshold=threshold)
        return frame_of([outcome.to_dict() for outcome in outcomes], frame.index)

    def _at(self, threshold: float | None) -> Self:
        """A detector that shares this one's models."""
        check_probability("threshold", threshold)
        other = copy(self)
        other._threshold = self._threshold if threshold is None else threshold
        return other

    def _prepared_or_bad(self, given: Any, number: int) -> Doc | BadRecord:
        if isinstance(given, BadRecord):
            return given
        fields: Mapping[str, Any] = {}
        try:
            if isinstance(given, Record):
                return self._prepared(given)
            fields = named_fields(given)
            return self._prepared(replace(parse_record(fields, number), where=f"record {number}"))
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001 - whatever fails in one row, the others go on.
            if isinstance(given, Record):
                return _failed(given, error)
            return BadRecord(record_id(fields, number), f"record {number}: {_cause(error)}")

    def _outcomes(self, docs: Sequence[Doc]) -> Sequence[Result | BadRecord]:
        try:
            return self._results(docs)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            if len(docs) == 1:
                return [_failed(docs[0].record, error)]
        return [outcome for doc in docs for outcome in self._outcomes([doc])]

    def _role(self, record: Record) -> Role:
        return self._model.role(bool(record.evidence), self._contest)

    def _judging(self, role: Role) -> Judging:
        with self._starting:
            if role not in self._started:
                self._started[role] = self._model.judges[role].start(self._runtime, self._contest)
            return self._started[role]

    def _prepared(self, record: Record) -> Doc:
        self._limits.check(record.answer, record.question, record.evidence)
        for lookup in self._lookups if record.answer.strip() else ():
            try:
                record = with_evidence(record, tuple(lookup(record.question, record.answer, record.lang)))
            except Interrupted:
                raise
            except HalluspanError as error:
                record = replace(record, warnings=(*record.warnings, f"the lookup failed: {error}"))
        return self._model.judges[self._role(record)].pipeline.doc(record)

    def _results(self, docs: Sequence[Doc]) -> list[Result]:
        roles = [self._role(doc.record) for doc in docs]
        judgements: dict[int, Judgement] = {}
        for role in Role:
            if own := [at for at, doc in enumerate(docs) if roles[at] is role and len(doc.words)]:
                judgements.update(zip(own, self._judging(role)([docs[at] for at in own]), strict=True))
        return [
            result_of(
                doc, judgements.get(at, _NO_WORDS), self._model.judges[role].pipeline.lexicon, self._threshold
            )
            for at, (doc, role) in enumerate(zip(docs, roles, strict=True))
        ]


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, HalluspanError) else f"could not be checked: {error!r}"


def _failed(record: Record, error: Exception) -> BadRecord:
    return BadRecord(record.id, f"{record.where or record.id}: {_cause(error)}")


def _lookups(index: str | Path | None, wikipedia: bool) -> list[Lookup]:
    lookups: list[Lookup] = []
    if index is not None:
        from halluspan.retrieval.index import Index

        lookups.append(Index.load(index).passages)
    if wikipedia:
        from halluspan.retrieval.wikipedia import Wikipedia

        lookups.append(Wikipedia().passages)
    return lookups

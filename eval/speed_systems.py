"""The systems that `eval.speed` times. Each runs in a fresh process, for its memory and its start."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from halluspan.records.record import Record, read_good_records

Runner = Callable[[Iterator[Record]], Iterator[dict[str, Any]]]
_EVIDENCE_TOKENS = 192


def _shipped(model: str, mode: Any) -> Runner:
    from halluspan import Detector

    detector = Detector.load(model, mode=mode)
    return lambda records: (outcome.to_dict() for outcome in detector.detect_many(records))


def _plain_network() -> tuple[Any, Any, Any]:
    from eval.measure import annotator_of
    from halluspan.model.folder import Model, model_folder
    from halluspan.network.torch_backbone import TorchBackbone, load_pretrained

    model = Model.load(model_folder("full"))
    spec = annotator_of(model).encoder
    assert spec
    return model, spec, TorchBackbone(load_pretrained(spec.files), spec.files, spec.layers)


def _own_computation() -> Runner:
    from halluspan.detector import Detector
    from halluspan.network.runtime import Runtime

    model, _, backbone = _plain_network()

    class Plain(Runtime):
        def open_backbone(self, spec: Any) -> Any:
            return backbone

    detector = Detector(model, Plain(), contest=True)
    return lambda records: (outcome.to_dict() for outcome in detector.detect_many(records))


def _single_pass() -> Runner:
    """The network alone, with no head or trees, in batches sorted by length."""
    import numpy as np
    from tokenizers import Tokenizer

    from halluspan.passes.sentences import Pass

    _, spec, backbone = _plain_network()
    tokenizer = Tokenizer.from_file(str(spec.files.file("tokenizer.json")))
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def one_pass(record: Record) -> Pass:
        evidence = tokenizer.encode(" ".join(record.evidence), add_special_tokens=False).ids[
            :_EVIDENCE_TOKENS
        ]
        *opening, separator = tokenizer.encode(record.question).ids
        answer = tokenizer.encode(record.answer, add_special_tokens=False)
        ids = (*opening, *evidence, separator, *answer.ids, separator)
        return Pass(
            ids, (0,) * len(ids), len(ids) - len(answer) - 1, np.array(answer.offsets), slice(None), None
        )

    return lambda records: ({} for _ in backbone.read(list(map(one_pass, records))))


SYSTEMS: dict[str, Callable[[], Runner]] = {
    "single pass, float32": _single_pass,
    "`full` in contest mode, float32": _own_computation,
    "`full` in contest mode": lambda: _shipped("full", "contest"),
    "`full`": lambda: _shipped("full", "default"),
    "`fast` in contest mode": lambda: _shipped("fast", "contest"),
    "`fast`": lambda: _shipped("fast", "default"),
}


def _peak_megabytes() -> float:
    """Not getrusage, whose peak a child inherits from its parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(system: str, launched: str, *files: str) -> None:
    """Print the seconds to a first result, and each file's seconds and peak memory. Keep its rows."""
    runner = SYSTEMS[system]()
    list(runner(iter([Record(0, "It opened in 1958.", "When did it open?", ("It opened in 1931.",))])))
    cold_start, seconds, peaks = time.time() - float(launched), [], []
    for file in map(Path, files):
        started = time.perf_counter()
        with file.with_suffix(".out").open("w", encoding="utf-8") as output:
            output.writelines(json.dumps(row) + "\n" for row in runner(read_good_records(file)))
        seconds.append(time.perf_counter() - started)
        peaks.append(_peak_megabytes())
    print(json.dumps({"cold_start": cold_start, "seconds": seconds, "megabytes": peaks}))


if __name__ == "__main__":
    main(*sys.argv[1:])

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
_PEER = "answerdotai/ModernBERT-base"
_PEER_TOKENS = 4096


def _shipped(model: str | Path, mode: Any) -> Runner:
    from halluspan import Detector

    detector = Detector.load(model, mode=mode)
    return lambda records: (outcome.to_dict() for outcome in detector.detect_many(records))


def _earlier_full() -> Runner:
    from halluspan.model.folder import retired_folders

    return _shipped(retired_folders("full")[-1], "default")


def _contest_in_float32() -> Runner:
    from eval.measure import annotator_of
    from halluspan.detector import Detector
    from halluspan.model.folder import Model, model_folder
    from halluspan.network.runtime import Runtime
    from halluspan.network.torch_backbone import TorchBackbone, load_pretrained
    from halluspan.network.tuned_torch import TorchClassifier

    model = Model.load(model_folder("full"))
    spec = annotator_of(model).encoder
    assert spec
    backbone = TorchBackbone(load_pretrained(spec.files), spec.files, spec.layers)

    class Plain(Runtime):
        def open_backbone(self, spec: Any) -> Any:
            return backbone

        def classifier(self, adapter: Any) -> Any:
            return TorchClassifier(adapter, "cpu")

    detector = Detector(model, Plain(), contest=True)
    return lambda records: (outcome.to_dict() for outcome in detector.detect_many(records))


def _peer() -> Runner:
    """The pass that LettuceDetect base makes: the question and all the evidence, then the answer."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(_PEER), AutoModel.from_pretrained(_PEER).float()

    @torch.inference_mode()
    def read(record: Record) -> dict[str, Any]:
        context = "\n".join([record.question, *record.evidence])
        limits = {"truncation": "only_first", "max_length": _PEER_TOKENS}
        network(tokenizer(context, record.answer, return_tensors="pt", **limits)["input_ids"])
        return {}

    return lambda records: map(read, records)


SYSTEMS: dict[str, Callable[[], Runner]] = {
    "ModernBERT-base, float32": _peer,
    "`full-2`": _earlier_full,
    "`full`": lambda: _shipped("full", "default"),
    "`fast`": lambda: _shipped("fast", "default"),
}
CONTEST_SYSTEMS: dict[str, Callable[[], Runner]] = {
    "`full`, float32": _contest_in_float32,
    "`full`, int8": lambda: _shipped("full", "contest"),
    "`fast`, trees": lambda: _shipped("fast", "contest"),
}


def _peak_megabytes() -> float:
    """Not getrusage, whose peak a child inherits from its parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(system: str, launched: str, *files: str) -> None:
    """Print the seconds to a first result, each file's seconds, and the peak memory. Keep the rows."""
    runner = (SYSTEMS | CONTEST_SYSTEMS)[system]()
    list(runner(iter([Record(0, "It opened in 1958.", "When did it open?", ("It opened in 1931.",))])))
    start, seconds = time.time() - float(launched), []
    for file in map(Path, files):
        started = time.perf_counter()
        with file.with_suffix(".out").open("w", encoding="utf-8") as output:
            output.writelines(json.dumps(row) + "\n" for row in runner(read_good_records(file)))
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"start": start, "seconds": seconds, "megabytes": _peak_megabytes()}), flush=True)
    # Stay until the caller has read this process's memory.
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])

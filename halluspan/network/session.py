"""Running an ONNX graph: each pass alone on one core, so that no result depends on its batch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import onnxruntime

from halluspan.interruption import checkpoint

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_MOST_THREADS = 16


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # A plan for each sequence length would make memory grow with the input.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdecimal() else min(cores, _MOST_THREADS)


def on_all_cores(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    def unless_unwanted(item: Item) -> Outcome:
        checkpoint()
        return work(item)

    # The pool's threads do not inherit the caller's request, and a context can be in only one at a time.
    context = copy_context()
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda item: context.copy().run(unless_unwanted, item), items))

"""Running an ONNX graph on all cores. Each pass runs alone, so that no result depends on its batch."""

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


def session_options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The higher level only rearranges convolutions, and would tie a saved graph to this CPU.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A plan for each sequence length would make memory grow with the input.
    options.enable_mem_pattern = False
    return options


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

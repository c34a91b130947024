"""A detector spread over Ray Data's workers. The driver reads and writes, so both work as without Ray."""

import logging
import os
import pickle
import socket
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from halluspan.console import note
from halluspan.detector import Detector
from halluspan.errors import HalluspanError, require_extra
from halluspan.model.folder import SHIPPED, Model, model_folder
from halluspan.records.record import BadRecord, Record
from halluspan.result import Result

# A chunk is one task, and is done again if its worker dies. A record takes an encoder far longer.
_CHUNK_RECORDS, _ENCODER_CHUNK_RECORDS = 64, 8
# A window is one dataset, for which the workers start anew: large enough that this costs little.
WINDOW_BYTES_PER_WORKER = 32_000_000
_LARGEST_WINDOW_BYTES = 1_000_000_000
_ENCODER_WORKER_BYTES = 3_000_000_000
_CONNECT_SECONDS = 10


class DetectorWorker:
    """Chunks travel pickled: Arrow would force one type on ids, and on results and error rows."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._detector: Detector | None = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:
            self._detector = self._detector or Detector.load(**self._settings)
            return {"chunk": pickle.dumps(list(self._detector.detect_many(pickle.loads(row["chunk"]))))}
        except (HalluspanError, OSError) as error:
            # Raised here, it would reach the user inside Ray's traceback.
            return {"chunk": pickle.dumps(f"on a Ray worker: {error}")}


@dataclass(frozen=True)
class Cluster:
    settings: Mapping[str, Any]
    workers: int
    uses_gpus: bool
    chunk_records: int

    def detect_many(self, records: Iterable[Record | BadRecord]) -> Iterator[Result | BadRecord]:
        unread = iter(records)
        while window := self._window(unread):
            yield from self._outcomes(window)

    def _window(self, unread: Iterator[Record | BadRecord]) -> list[dict[str, bytes]]:
        window, room = [], min(WINDOW_BYTES_PER_WORKER * self.workers, _LARGEST_WINDOW_BYTES)
        while room > 0 and (chunk := list(islice(unread, self.chunk_records))):
            window.append({"chunk": _pickled(chunk)})
            room -= len(window[-1]["chunk"])
        return window

    def _outcomes(self, window: list[dict[str, bytes]]) -> Iterator[Result | BadRecord]:
        import ray

        dataset = ray.data.from_items(window, override_num_blocks=len(window)).map(
            DetectorWorker,
            fn_constructor_args=(self.settings,),
            compute=ray.data.ActorPoolStrategy(size=min(self.workers, len(window))),
            num_cpus=1,
            num_gpus=int(self.uses_gpus),
        )
        try:
            for row in dataset.iter_rows():
                outcomes = pickle.loads(row["chunk"])
                if isinstance(outcomes, str):
                    raise HalluspanError(outcomes)
                yield from outcomes
        except HalluspanError:
            raise
        except Exception as error:  # Ray Data's errors share no base class.
            raise HalluspanError(f"Ray could not finish: {error}") from error


def _pickled(chunk: list[Record | BadRecord]) -> bytes:
    try:
        return pickle.dumps(chunk)
    except RecursionError:  # Pickle gives up at half the depth that JSON does.
        return pickle.dumps(list(map(_sendable, chunk)))


def _sendable(record: Record | BadRecord) -> Record | BadRecord:
    try:
        pickle.dumps([record])
    except RecursionError:
        where = getattr(record, "where", "") or record.id
        return BadRecord(record.id, f"{where}: the row is nested too deeply to send to a Ray worker")
    return record


@contextmanager
def open_cluster(address: str, workers: int | None, settings: Mapping[str, Any]) -> Iterator[Cluster]:
    """`address` is "local", "auto" or HOST:PORT. `settings` are the arguments of `Detector.load`."""
    require_extra("ray", "ray", "pandas")
    has_encoder = any(
        judge.has_encoder for judge in Model.load(model_folder(settings["model"])).judges.values()
    )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray's native code logs a harmless error about actors' arguments for every dataset.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":
        # Read when Ray is imported. Despite its name, it is what keeps Ray on 127.0.0.1 on any system.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    try:
        _connect(address, workers)
        resources = ray.cluster_resources()
        gpu_at_hand = settings["device"] == "auto" and "GPU" in resources and find_spec("torch") is not None
        uses_gpus = has_encoder and (settings["device"] == "cuda" or gpu_at_hand)
        if uses_gpus and address == "local" and "GPU" not in resources:
            raise HalluspanError("the device cuda was asked for, but Ray finds no GPU")
        workers = workers or _workers_that_fit(resources, has_encoder, uses_gpus)
        note(f"Ray on {ray.get_runtime_context().gcs_address}, workers: {workers}")
        yield Cluster(
            _for_workers(settings, uses_gpus),
            workers,
            uses_gpus,
            _ENCODER_CHUNK_RECORDS if has_encoder else _CHUNK_RECORDS,
        )
    finally:
        ray.shutdown()


def _connect(address: str, workers: int | None) -> None:
    import ray
    import ray.data

    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            # Even with the dashboard and usage statistics off, Ray would start the dashboard's process,
            # which asks the cloud providers' metadata services where it is running.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init("local", num_cpus=workers, include_dashboard=False, **options)
        else:
            if address != "auto":
                # Ray itself would keep trying for many minutes.
                host, _, port = address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
            ray.init(address, **options)
    except Exception as error:  # When it cannot start in time, Ray raises a plain Exception.
        raise HalluspanError(f"cannot use Ray at '{address}': {error}") from error
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False


def _workers_that_fit(resources: Mapping[str, float], has_encoder: bool, uses_gpus: bool) -> int:
    count = resources.get("GPU" if uses_gpus else "CPU", 0)
    if has_encoder:
        count = min(count, resources.get("memory", 0) / _ENCODER_WORKER_BYTES)
    return max(int(count), 1)


def _for_workers(settings: Mapping[str, Any], uses_gpus: bool) -> dict[str, Any]:
    """A worker may start in another folder, and may only use a GPU that Ray has given it."""
    paths = {name: value.resolve() for name, value in settings.items() if isinstance(value, Path)}
    model = settings["model"] if settings["model"] in SHIPPED else Path(settings["model"]).resolve()
    return {**settings, **paths, "model": model, "device": "cuda" if uses_gpus else "cpu"}

"""How near a check comes to the rate at which one core multiplies int8 matrices and does nothing else."""

from collections.abc import Sequence
from timeit import repeat
from unittest.mock import patch

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from halluspan.judges.support.judge import SupportJudge
from halluspan.model.folder import Model, model_folder
from halluspan.network.runtime import Runtime
from halluspan.network.session import session_options
from halluspan.network.tuned import Outputs
from halluspan.network.tuned_onnx import OnnxClassifier
from halluspan.passes.context import ContextPass
from halluspan.pipeline import Role
from halluspan.records.record import Record

_SIZE = 1024


def _peak_products_a_second() -> float:
    # After halluspan, which turns its telemetry off.
    import onnxruntime

    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "weights"], ["y"])],
        "peak",
        [value("x", TensorProto.UINT8, [_SIZE, _SIZE])],
        [value("y", TensorProto.INT32, None)],
        [numpy_helper.from_array(np.ones((_SIZE, _SIZE), np.int8), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), session_options(1))
    inputs = {"x": np.ones((_SIZE, _SIZE), np.uint8)}
    return _SIZE**3 / min(repeat(lambda: session.run(None, inputs), number=1, repeat=20))


def _passes(judge: SupportJudge, records: Sequence[Record]) -> list[ContextPass]:
    """Which claims get a second look is known only from a check."""
    passes: list[ContextPass] = []

    class Noting(OnnxClassifier):
        def read(self, given: Sequence[ContextPass]) -> list[Outputs]:
            passes.extend(given)
            return super().read(given)

    with patch.object(Runtime, "classifier", lambda _, adapter: Noting(adapter)):
        judge.tabulator(Runtime("cpu"))(list(map(judge.pipeline.doc, records)))
    return passes


def share_of_peak(records: Sequence[Record], seconds: float) -> float:
    """Counts the products of `full`'s linear layers. Attention and everything else count as time lost."""
    judge = Model.load(model_folder("full")).judges[Role.support]
    assert isinstance(judge, SupportJudge) and judge.adapter
    files, layers = judge.adapter.files, judge.adapter.layers
    width, inner = files.config["hidden_size"], files.config["intermediate_size"]
    before, after = 3 * width**2, width**2 + 2 * width * inner
    # The last layer finishes only the answer's tokens.
    products = sum(
        len(read.ids) * layers * (before + after) - read.first * after for read in _passes(judge, records)
    )
    return products / seconds / _peak_products_a_second()

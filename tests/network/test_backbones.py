import numpy as np
import pytest

from halluspan.errors import HalluspanError
from halluspan.network.backbone import BackboneFiles
from halluspan.network.onnx_backbone import OnnxBackbone
from halluspan.network.torch_backbone import TorchBackbone, load_pretrained
from halluspan.pipeline import annotator_pipeline
from halluspan.records.record import Record
from halluspan.training.activations import CachedBackbone

LONG = Record(
    1, "The bridge opened in 1931. " * 40, "When? " * 100, ("The bridge was opened. " * 3 + "x " * 900,)
)


@pytest.fixture(scope="module")
def files(tiny_deberta):
    return BackboneFiles(str(tiny_deberta))


@pytest.fixture(scope="module")
def passes(files, sample_rows):
    maker = files.pass_maker("sentences.v1")
    return [
        read
        for doc in (annotator_pipeline().doc(Record(1, "a")), *(row.doc for row in sample_rows[:6]))
        for read in maker.passes(doc)
    ]


@pytest.mark.parametrize("layers", [[1, 2], [3]])
def test_the_graph_computes_what_transformers_does(files, passes, layers):
    plain = TorchBackbone(load_pretrained(files), files, layers).read(passes)
    for ours, theirs in zip(OnnxBackbone(files, layers, exact=True).read(passes), plain, strict=True):
        np.testing.assert_allclose(ours.states, theirs.states, atol=5e-3)
        np.testing.assert_allclose(ours.verdict, theirs.verdict, atol=1e-3)


def test_int8_stays_close_and_ignores_its_batch(files, passes):
    backbone = OnnxBackbone(files, [2])
    together, exact = backbone.read(passes), OnnxBackbone(files, [2], exact=True).read(passes)
    states = [np.concatenate([reading.states for reading in each]).ravel() for each in (together, exact)]
    assert np.corrcoef(*states)[0, 1] > 0.995
    np.testing.assert_array_equal(backbone.read(passes[3:4])[0].states, together[3].states)


def test_windows_cover_every_token_once_however_long_the_context(tiny_bert):
    passes = BackboneFiles(str(tiny_bert)).pass_maker("sentences.v1").passes(annotator_pipeline().doc(LONG))
    assert max(len(read.ids) for read in passes) <= 96
    for is_check in (False, True):
        ranges = np.concatenate([read.ranges[read.own] for read in passes if read.is_check == is_check])
        assert "".join(LONG.answer[start:end] for start, end in ranges) == LONG.answer.replace(" ", "")


def test_a_special_token_in_the_answer_stays_text(tiny_bert):
    (read,) = (
        BackboneFiles(str(tiny_bert))
        .pass_maker("sentences.v1")
        .passes(annotator_pipeline().doc(Record(1, "a [SEP] a")))
    )
    assert read.ids.count(3) == 2


def test_cached_readings_equal_fresh_ones_and_need_no_backbone(files, passes, tmp_path):
    fresh = OnnxBackbone(files, [2]).read(passes)
    CachedBackbone(lambda: OnnxBackbone(files, [2]), "tiny", tmp_path / "cache").read(passes)
    cached = CachedBackbone(lambda: pytest.fail("ran again"), "tiny", tmp_path / "cache").read(passes)
    np.testing.assert_equal(list(map(vars, cached)), list(map(vars, fresh)))


def test_a_missing_backbone_names_the_model_that_needs_none(tmp_path):
    with pytest.raises(HalluspanError, match="--model fast"):
        BackboneFiles(str(tmp_path)).pass_maker("sentences.v1")

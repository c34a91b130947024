import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from encoder.settings import Precision
from encoder.support.batched import BatchedNetwork
from encoder.support.int8 import int8_linears
from encoder.support.loop import Trainer, first_weights
from halluspan.network.backbone import BackboneFiles
from halluspan.network.cache import cache_folder
from halluspan.network.torch_backbone import load_pretrained
from halluspan.network.tuned import Adapter
from halluspan.network.tuned_onnx import OnnxClassifier
from halluspan.network.tuned_torch import TorchClassifier
from halluspan.pipeline import support_pipeline
from halluspan.records.record import Record

ANSWER = "The tower was finished in 1889.\n\n- It is 330 metres high\n- It is in Paris"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def files(tiny_deberta):
    return BackboneFiles(str(tiny_deberta))


@pytest.fixture
def adapter(files, tmp_path):
    adapter = Adapter(tmp_path / "adapter.safetensors", files.name, None, files.signature, 1, 3)
    torch.manual_seed(0)
    weights = first_weights(adapter, 4, 0)
    save_file({name: each + 0.1 * torch.randn_like(each) for name, each in weights.items()}, adapter.path)
    return adapter


def logits(classifier, passes):
    return np.concatenate([each.logits for each in classifier.read(passes)])


def passes_of(files, answer=ANSWER, evidence="The tower in Paris was finished in 1887.", maker="context.v2"):
    doc = support_pipeline().doc(Record(1, answer, "When?", (evidence,)))
    return files.pass_maker(maker).passes(doc)


def test_an_adapter_that_changes_nothing_computes_what_transformers_does(files, adapter):
    save_file(weights := first_weights(adapter, 4, 0), adapter.path)
    [read] = passes_of(files)
    with torch.inference_mode():
        states = load_pretrained(files)(torch.from_numpy(read.ids)[None], output_hidden_states=True)
    hidden = (states.hidden_states[3][0, read.first :] @ weights["head.hidden"].T).relu()
    expected = hidden @ weights["head.out"].T + weights["head.bias"]
    np.testing.assert_allclose(logits(TorchClassifier(adapter, "cpu"), [read]), expected, atol=1e-3)


def test_the_graph_computes_what_was_trained_whatever_its_batch(files, adapter):
    passes = passes_of(files) + passes_of(files, "Yes.")
    trained = TorchClassifier(adapter, "cpu").read(passes)
    for ours, theirs in zip(OnnxClassifier(adapter, exact=True).read(passes), trained, strict=True):
        np.testing.assert_allclose(ours.logits, theirs.logits, atol=2e-3)
        np.testing.assert_allclose(np.sort(ours.attention), np.sort(theirs.attention), atol=2e-3)
    together = (classifier := OnnxClassifier(adapter)).read(passes * 8)
    assert np.corrcoef(together[0].logits.ravel(), trained[0].logits.ravel())[0, 1] > 0.99
    np.testing.assert_array_equal(logits(classifier, passes[:1]), together[0].logits)


def test_each_evidence_token_knows_its_place_in_its_unit(files):
    evidence = ("It opened  on 2021-03-04.", "It is in Paris.")
    [read] = files.pass_maker("context.v2").passes(
        doc := support_pipeline().doc(Record(1, "Yes.", "", evidence))
    )
    texts = dict.fromkeys(map(tuple, read.places[read.places[:, 0] >= 0]))
    assert "".join(doc.evidence.units[at].text[a:b] for at, a, b in texts) == "".join(evidence).replace(
        " ", ""
    )


@pytest.mark.parametrize(
    ("plain", "markdown"),
    [
        (
            "It is a tower. It is high. It is in Paris.",
            "It is a tower.\n\n1. It is **high**.\n2. It is in Paris.",
        ),
        ("It lacks:\nA lift\nA roof\n\nIt is high.", "It lacks:\n- A lift\n- A roof\n\nIt is high."),
    ],
)
def test_a_list_reads_the_same_with_and_without_its_marks(files, plain, markdown):
    def ids(answer, maker):
        return passes_of(files, answer, maker=maker)[0].ids.tolist()

    assert ids(plain, "context.v2") == ids(markdown, "context.v2")
    assert ids(plain, "context.v1") != ids(markdown, "context.v1")


@pytest.mark.parametrize(
    ("plain", "styled"),
    [
        ("It shuts (at 8 PM) in Paris.", "It shuts (at **8** PM) in *Paris*."),
        ("It was finished in 1887 after 2 years.", "It was finished in 1887 after 24 months."),
        ("| Lift |\n|---|\n| no |", "| Lift |\n|---|\n| ❌ |"),
    ],
)
def test_emphasis_signs_and_conversions_read_as_the_plain_words(files, plain, styled):
    [one], [other] = (passes_of(files, each, "It took 2 years.") for each in (plain, styled))
    assert one.ids.tolist() == other.ids.tolist()
    assert one.own.tolist() == other.own.tolist()


def test_passes_cover_every_word_once_however_long_the_answer_and_evidence(files):
    answer = "The tower was finished in 1889. " * 200 + "tower " * 2000
    passes = passes_of(files, answer, "It is in Paris. " * 2000)
    ranges = np.concatenate([read.ranges[read.own] for read in passes])
    assert "".join(answer[start:end] for start, end in ranges).rstrip(".") == answer.replace(" ", "")
    assert max(len(read.ids) for read in passes) < 2000


def test_a_graph_is_built_once_even_by_starts_at_the_same_time(files, adapter, monkeypatch):
    built, weights = [], Adapter.weights
    monkeypatch.setattr(Adapter, "weights", lambda self: built.append(self) or weights(self))
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: logits(OnnxClassifier(adapter), passes_of(files)), range(2))
    np.testing.assert_array_equal(first, second)
    assert len(built) == 1
    OnnxClassifier(replace(adapter, layers=2))
    assert len(built) == 2


@pytest.mark.parametrize("name", ["weights.bin", "graph.onnx", "manifest.json"])
def test_a_damaged_graph_is_built_again(files, adapter, name):
    expected = logits(OnnxClassifier(adapter), passes_of(files))
    [path] = cache_folder().glob(f"*/{name}")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    np.testing.assert_array_equal(logits(OnnxClassifier(adapter), passes_of(files)), expected)


def test_a_cache_that_cannot_be_written_only_costs_time(files, adapter, capsys):
    expected = logits(OnnxClassifier(adapter), passes_of(files))
    shutil.rmtree(cache_folder())
    cache_folder().touch()
    np.testing.assert_array_equal(logits(OnnxClassifier(adapter), passes_of(files)), expected)
    assert "HALLUSPAN_CACHE" in capsys.readouterr().err


@pytest.mark.parametrize("together", [1, 4])
def test_many_passes_at_once_give_the_logits_and_gradients_of_one_at_a_time(files, adapter, together):
    network = BatchedNetwork(adapter, "cpu")
    passes = [read for times in (9, 1, 30, 2, 14, 1) for read in passes_of(files, "It is in Paris. " * times)]
    own = {name: torch.from_numpy(each).requires_grad_() for name, each in adapter.weights().items()}
    results = (
        network.all_logits(passes, own, together),
        torch.cat([network.logits(read, own) for read in passes]),
    )
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)
    gradients = (torch.autograd.grad(each.square().mean(), list(own.values())) for each in results)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-2)


def test_training_in_int8_follows_the_gradient_of_float32(files, adapter):
    passes = passes_of(files) + passes_of(files, "Yes.")
    own = {name: torch.from_numpy(each).requires_grad_() for name, each in adapter.weights().items()}
    changes = [each for name, each in own.items() if name.startswith("encoder.")]

    def gradient(linears):
        loss = BatchedNetwork(adapter, "cpu", make_linear=linears).all_logits(passes, own).square().mean()
        return torch.cat([each.ravel() for each in torch.autograd.grad(loss, changes)])

    assert torch.cosine_similarity(gradient(None), gradient(int8_linears(adapter)), 0) > 0.95


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@needs_cuda
def test_a_gpu_in_fp16_reads_as_the_cpu_does(files, adapter):
    passes = passes_of(files) + passes_of(files, "Yes.")
    on_gpu, on_cpu = (logits(TorchClassifier(adapter, device), passes) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.15)


@needs_cuda
@pytest.mark.parametrize("precision", [Precision.fp32, Precision.bf16, Precision.fp16])
def test_a_gpu_trains_on_the_logits_that_the_cpu_gives(files, adapter, precision):
    passes = passes_of(files) + passes_of(files, "Yes.")
    weights = {name: torch.from_numpy(each) for name, each in adapter.weights().items()}
    on_gpu = Trainer(adapter, precision).logits(passes, weights).cpu()
    assert np.corrcoef(on_gpu.ravel(), logits(TorchClassifier(adapter, "cpu"), passes).ravel())[0, 1] > 0.99

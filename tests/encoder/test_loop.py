import numpy as np
import pytest
import torch

from encoder.classifier import TokenClassifier
from encoder.examples import Example, attach_readings, make_examples
from encoder.loop import Trainer, _summed_loss, start_accelerator
from encoder.settings import Depth, Precision, Preset, choose_settings
from halluspan.network.backbone import BackboneFiles
from halluspan.network.head import Head
from halluspan.network.torch_backbone import TorchBackbone, load_pretrained


class Killed(Exception):
    pass


@pytest.fixture
def train(tiny_bert, sample_rows, tmp_path):
    def run(name="run", measure=lambda *_: {}, dev=None, **given):
        given = {"depth": Depth.whole, "epochs": 3, "learning_rate": 3e-3, "warmup_steps": 2} | given
        settings, files = choose_settings(None, False, **given), BackboneFiles(str(tiny_bert))
        examples = make_examples(sample_rows[:12], files.pass_maker("sentences.v1"), settings)
        if settings.depth is Depth.frozen:
            attach_readings(examples, TorchBackbone(load_pretrained(files), files, settings.layers(2)))
        classifier = TokenClassifier(files, settings, examples)
        trainer = Trainer(start_accelerator(Precision.fp32), classifier, settings, measure)
        history = trainer.fit(examples, dev(examples) if dev else examples, tmp_path / name, name)
        return classifier, history, examples

    return run


@pytest.mark.parametrize("depth", Depth)
def test_the_loss_falls_and_the_stored_weights_predict_the_same(train, depth, tiny_bert):
    classifier, history, examples = train(depth=depth, top_layers=1, batch_size=8)
    assert history[-1]["dev_loss"] < history[0]["dev_loss"] - 0.01
    files, example = BackboneFiles(str(tiny_bert)), examples[0]
    network = load_pretrained(files)
    if depth is not Depth.frozen:
        tuned = classifier.tuned_weights()
        assert any(".layer.0." in name for name in tuned) == (depth is not Depth.top)
        assert not network.load_state_dict(tuned, strict=False).unexpected_keys
    layers = [1, 2] if depth is Depth.frozen else [2]
    (reading,) = TorchBackbone(network, files, layers).read([example.read])
    stored = Head(classifier.head_weights()).probabilities(example.output, reading.states)
    np.testing.assert_allclose(stored, classifier.eval()([example])[0].sigmoid().detach().cpu(), atol=3e-3)


def test_the_sentence_loss_pushes_only_the_likeliest_token():
    logits = [torch.tensor([-1.0, 2.0, 0.5], requires_grad=True) for _ in range(2)]
    right, wrong = (
        Example(0, None, "fact", np.array(targets), np.zeros(3), sentence_weight=1.0)
        for targets in ([0, 0, 0], [0, 1, 0])
    )
    _summed_loss([right, wrong], logits).backward()
    assert [each.grad.sign().tolist() for each in logits] == [[0, 1, 0], [0, -1, 0]]


def test_accumulation_equals_one_larger_batch(train):
    small, *_ = train("small", batch_size=3, accumulation=4, dropout=0.0, epochs=1)
    large, *_ = train("large", batch_size=12, accumulation=1, dropout=0.0, epochs=1)
    # Adam makes a full step of a key bias's gradient, which is only rounding noise.
    weights = [{n: w for n, w in each.trained().items() if "key.bias" not in n} for each in (small, large)]
    torch.testing.assert_close(*weights, atol=2e-4, rtol=0)


def test_a_resumed_run_equals_an_unbroken_one(train):
    epochs = iter(range(1, 9))

    def killed_in_second_epoch(*_):
        if next(epochs) == 2:
            raise Killed
        return {}

    with pytest.raises(Killed):
        train("broken", killed_in_second_epoch)
    resumed, resumed_history, _ = train("broken", killed_in_second_epoch)
    unbroken, history, _ = train("unbroken")
    assert next(epochs) == 5
    assert resumed_history == history
    torch.testing.assert_close(resumed.trained(), unbroken.trained(), atol=0, rtol=0)


def test_training_stops_early_when_dev_gets_worse(train):
    def opposite(examples):
        return [type(each)(**vars(each) | {"targets": 1 - each.targets}) for each in examples]

    _, history, _ = train(dev=opposite, epochs=15, patience=2)
    assert len(history) == 3


def test_the_paper_preset_and_an_override():
    settings = choose_settings(Preset.paper, False, epochs=None, seed=4)
    assert settings.backbone == "google-bert/bert-base-multilingual-cased"
    assert (settings.depth, settings.learning_rate, settings.weight_decay) == ("whole", 5e-5, 0.01)
    assert (settings.epochs, settings.batch_size, settings.accumulation, settings.warmup_steps) == (
        15,
        8,
        2,
        10,
    )
    assert settings.seed == 4

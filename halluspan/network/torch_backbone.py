"""Any BERT-family backbone through transformers: on CUDA in half precision, or on a CPU in full."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from halluspan.interruption import checkpoint
from halluspan.network.backbone import BackboneFiles, Reading
from halluspan.passes.sentences import Pass

_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16384}


def load_pretrained(files: BackboneFiles, tuned: Path | None = None) -> Any:
    """The network in float32, with its classifier if it is an NLI model, and the weights in `tuned`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    kind = (
        transformers.AutoModelForSequenceClassification if files.verdict_columns else transformers.AutoModel
    )
    try:
        network = kind.from_pretrained(files.name, revision=files.revision, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise files.unavailable(str(error).strip().splitlines()[0]) from error
    if tuned:
        network.base_model.load_state_dict(load_file(tuned), strict=False)
    return network


def padded_inputs(passes: Sequence[Pass], network: Any) -> dict[str, torch.Tensor]:
    def padded(rows: list[tuple[int, ...]], fill: int) -> torch.Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=fill).to(
            network.device
        )

    inputs = {
        "input_ids": padded([read.ids for read in passes], network.config.pad_token_id or 0),
        "attention_mask": padded([(1,) * len(read.ids) for read in passes], 0),
    }
    if getattr(network.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = padded([read.type_ids for read in passes], 0)
    return inputs


class TorchBackbone:
    def __init__(self, network: Any, files: BackboneFiles, layers: Sequence[int]) -> None:
        self._network, self._device = network.eval(), network.device.type
        self._layers, self._verdict_columns = layers, files.verdict_columns

    def read(self, passes: Sequence[Pass]) -> list[Reading]:
        readings: dict[int, Reading] = {}
        waiting = sorted(range(len(passes)), key=lambda at: -len(passes[at].ids))
        while waiting:
            checkpoint()
            size = max(_TOKENS_PER_BATCH[self._device] // len(passes[waiting[0]].ids), 1)
            batch, waiting = waiting[:size], waiting[size:]
            readings.update(zip(batch, self._read_batch([passes[at] for at in batch]), strict=True))
        return [readings[at] for at in range(len(passes))]

    def _read_batch(self, passes: list[Pass]) -> list[Reading]:
        with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self._device == "cuda"):
            output = self._network(**padded_inputs(passes, self._network), output_hidden_states=True)
        layers = [output.hidden_states[layer].float().cpu().numpy() for layer in self._layers]
        columns = self._verdict_columns
        verdicts = output.logits[:, columns].float().cpu().numpy() if columns else [None] * len(passes)
        return [
            Reading.of(read, [layer[at] for layer in layers], verdicts[at]) for at, read in enumerate(passes)
        ]

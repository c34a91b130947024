"""The trainable token classifier: a head for each output, over a frozen or a trained backbone."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from encoder.examples import Example
from encoder.settings import Depth, Settings
from halluspan.errors import HalluspanError
from halluspan.network.backbone import BackboneFiles
from halluspan.network.torch_backbone import load_pretrained, padded_inputs

_EXAMPLES_FOR_STATISTICS = 400


class _OutputHead(nn.Module):
    def __init__(self, width: int, settings: Settings, sample: Sequence[np.ndarray]) -> None:
        super().__init__()
        states = torch.from_numpy(np.concatenate(sample)).float() if sample else None
        self.register_buffer("centre", torch.zeros(width) if states is None else states.mean(0))
        self.register_buffer(
            "spread", torch.ones(width) if states is None else states.std(0, correction=0) + 1e-3
        )
        self.hidden = nn.Linear(width, settings.hidden or 1)
        self.out = nn.Linear(settings.hidden, 1) if settings.hidden else None
        self._dropout = settings.dropout

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        # One dropout mask for the whole batch: drawing one per token would cost more than the layer.
        scale = nn.functional.dropout(1 / self.spread, self._dropout, self.training)
        hidden = nn.functional.linear(states - self.centre, self.hidden.weight * scale, self.hidden.bias)
        return (hidden if self.out is None else self.out(hidden.relu()))[:, 0].float()

    def exported(self) -> dict[str, torch.Tensor]:
        weight = (self.hidden.weight / self.spread).half()
        bias = self.hidden.bias - weight.float() @ self.centre
        if self.out is None:
            # A linear head, in the stored form: z = relu(z) - relu(-z).
            weight, bias = torch.cat([weight, -weight]), torch.cat([bias, -bias])
            out_weight, out_bias = torch.tensor([1.0, -1.0]), torch.tensor(0.0)
        else:
            out_weight, out_bias = self.out.weight[0], self.out.bias[0]
        return {"hidden_weight": weight, "hidden_bias": bias, "out_weight": out_weight, "out_bias": out_bias}


class TokenClassifier(nn.Module):
    def __init__(self, files: BackboneFiles, settings: Settings, examples: Sequence[Example]) -> None:
        super().__init__()
        torch.manual_seed(settings.seed)
        self.network = None if settings.depth is Depth.frozen else _trainable_network(files, settings)
        heads = {}
        for output in sorted({example.output for example in examples}):
            states = [e.reading.states for e in examples if e.output == output and e.reading]
            width = states[0].shape[1] if states else self.network.config.hidden_size  # type: ignore[union-attr]
            heads[output] = _OutputHead(
                width, settings, states[:: len(states) // _EXAMPLES_FOR_STATISTICS + 1]
            )
        self.heads = nn.ModuleDict(heads)

    def forward(self, batch: Sequence[Example]) -> list[torch.Tensor]:
        """The logits of each example's answer tokens."""
        if self.network is None:
            states = [
                torch.from_numpy(example.reading.states).float() for example in batch if example.reading
            ]
        else:
            inputs = padded_inputs([example.read for example in batch], self.network)
            last = self.network.base_model(**inputs).last_hidden_state
            states = [last[at, example.read.answer_tokens] for at, example in enumerate(batch)]
        logits: dict[int, torch.Tensor] = {}
        for output, head in self.heads.items():
            if chosen := [at for at, example in enumerate(batch) if example.output == output]:
                joined = head(torch.cat([states[at] for at in chosen]).to(head.centre.device))
                logits.update(zip(chosen, joined.split([len(states[at]) for at in chosen]), strict=True))
        return [logits[at] for at in range(len(batch))]

    def trained(self) -> dict[str, torch.Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def head_weights(self) -> dict[str, np.ndarray]:
        """As `halluspan.network.head.Head` reads them, with one member."""
        return {
            f"{output}.{name}": values.detach().cpu().numpy()[None]
            for output, head in self.heads.items()
            for name, values in head.exported().items()
        }

    def tuned_weights(self) -> dict[str, torch.Tensor]:
        """The backbone's changed weights under their original names, with LoRA's updates added in."""
        base = self.network.base_model  # type: ignore[union-attr]
        weights = {name: w for name, w in base.named_parameters() if w.requires_grad and "lora_" not in name}
        for name, module in base.named_modules():
            if hasattr(module, "get_delta_weight"):
                weights[f"{name}.weight"] = module.base_layer.weight + module.get_delta_weight("default")
        return {name: weight.detach().cpu().contiguous() for name, weight in weights.items()}


def _trainable_network(files: BackboneFiles, settings: Settings) -> Any:
    network = load_pretrained(files).requires_grad_(False)
    base = network.base_model
    if settings.depth is Depth.lora:
        from peft import LoraConfig, inject_adapter_in_model

        targets = r".*\.(query|value|query_proj|value_proj|q_lin|v_lin)"
        config = LoraConfig(r=settings.lora_rank, lora_alpha=2 * settings.lora_rank, target_modules=targets)
        inject_adapter_in_model(config, base)
        return network
    lowest = network.config.num_hidden_layers - settings.top_layers
    for name, weight in base.named_parameters():
        layer = re.search(r"\.layers?\.(\d+)\.", f".{name}")
        in_top = layer is not None and int(layer[1]) >= lowest
        weight.requires_grad = in_top if settings.depth is Depth.top else "pooler" not in name
    if not any(weight.requires_grad for weight in base.parameters()):
        raise HalluspanError(f"{files.name} has no numbered layers to train; use --depth whole or frozen")
    return network

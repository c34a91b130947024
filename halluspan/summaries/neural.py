"""One of the paper's networks with its vocabulary: predicting, saving and loading."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save
from torch.nn.utils.rnn import pad_sequence

from halluspan.summaries.examples import Example
from halluspan.summaries.folder import WEIGHTS, read_vocabulary, write_vocabulary
from halluspan.summaries.networks import NETWORKS
from halluspan.summaries.prediction import Prediction
from halluspan.summaries.recipes import Recipe
from halluspan.summaries.tokens import UNKNOWN, cut_warning, tokenise


class NeuralModel:
    def __init__(self, recipe: Recipe, vocabulary: list[str]) -> None:
        self.recipe = recipe
        self.numbers = {token: number for number, token in enumerate(vocabulary)}
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = NETWORKS[recipe.arch](recipe, len(vocabulary)).to(self.device)

    def batch(self, sequences: list[list[str]]) -> torch.Tensor:
        unknown = self.numbers[UNKNOWN]
        rows = [
            torch.tensor([self.numbers.get(token, unknown) for token in tokens[: self.recipe.max_tokens]])
            for tokens in sequences
        ]
        return pad_sequence(rows, batch_first=True).to(self.device)

    def logits(self, sequences: list[list[str]]) -> torch.Tensor:
        self.network.eval()
        size = self.recipe.batch_size
        with torch.no_grad():
            batches = (self.batch(sequences[at : at + size]) for at in range(0, len(sequences), size))
            return torch.cat([self.network(batch) for batch in batches])

    def predict(self, examples: list[Example]) -> list[Prediction]:
        sequences = [tokenise(example, self.recipe) for example in examples]
        probabilities = self.logits(sequences).cpu().double().softmax(1).numpy()
        warnings = [cut_warning(tokens, self.recipe.max_tokens) for tokens in sequences]
        return [
            Prediction.of(example, row, [warning] if warning else [])
            for example, row, warning in zip(examples, probabilities, warnings, strict=True)
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        weights = {name: value.cpu() for name, value in self.network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(weights))
        write_vocabulary(folder, list(self.numbers))
        return {"recipe": asdict(self.recipe)}

    @classmethod
    def load(cls, folder: Path, manifest: Mapping[str, Any]) -> Self:
        model = cls(Recipe(**manifest["recipe"]), read_vocabulary(folder))
        model.network.load_state_dict(load_file(folder / WEIGHTS))
        return model

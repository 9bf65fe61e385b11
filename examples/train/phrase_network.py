"""The network that describes the words of a pass phrase, and the alignment of two sayings."""

import numpy as np
import torch
from bank import Bank
from torch import Tensor, nn
from torch.nn import functional

PHRASE_BANK = Bank(24, 100, 3800)
WIDTH, WORD_VALUES, EXTRA_VALUES = 64, 20, 12  # the extra ones learn the voice, and go unused
DILATIONS = (1, 2, 3, 1)
LEVEL_REACH = 12  # steps on each side
FLOOR = 3e-4
LEAST_ADVANCE, MOST_ADVANCE = 1, 4


def band_weights(bank: Bank) -> Tensor:
    """From a bank's powers to those of PHRASE_BANK."""
    own, wanted = (np.log(700 + each.centres_hz()) for each in (bank, PHRASE_BANK))
    reach = max(own[1] - own[0], wanted[1] - wanted[0])
    weights = np.maximum(1 - np.abs(own[:, None] - wanted) / reach, 0)
    return torch.from_numpy(weights / weights.sum(0)).float()


def describe(bands: Tensor, reference: Tensor) -> Tensor:
    """Log powers of each step, relative to the level of the reference around it."""
    steps, levels = (rows.unflatten(1, (-1, 2)).mean(2) for rows in (bands, reference.mean(2)))
    level = functional.avg_pool1d(
        levels[:, None], 2 * LEVEL_REACH + 1, 1, LEVEL_REACH, count_include_pad=False
    )
    return (steps / (level.mT + 1e-30) + FLOOR).log() * 0.4 + 1


def layer_bytes(weights: Tensor, biases: Tensor) -> bytes:
    """The outputs' scales and biases, then 8-bit weights [input][output]."""
    scales = weights.abs().amax(0) / 127
    parts = [scales.float(), biases.float(), (weights / scales).round().to(torch.int8)]
    return b"".join(part.detach().numpy().tobytes() for part in parts)


def with_neighbours(x: Tensor, distance: int) -> Tensor:
    padded = functional.pad(x, (0, 0, distance, distance))
    return torch.cat([padded[:, : -2 * distance], x, padded[:, 2 * distance :]], 2)


class Describer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(3 * PHRASE_BANK.filters, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.last = nn.Linear(WIDTH, WORD_VALUES + EXTRA_VALUES)
        self.voice_line = nn.Parameter(torch.tensor([8.0, 0.6]))  # only for the loss

    def linears(self) -> list[nn.Linear]:
        return [module for module in self.modules() if isinstance(module, nn.Linear)]

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        x = self.first(with_neighbours(describe(bands, bands), 1))
        for layer, distance in zip(self.layers, DILATIONS, strict=True):
            x = x + layer(with_neighbours(functional.relu(x), distance))
        words, voice = self.last(functional.relu(x)).split([WORD_VALUES, EXTRA_VALUES], 2)
        return functional.normalize(words, dim=2), functional.normalize(voice, dim=2)

    def to_bytes(self) -> bytes:
        return b"".join(layer_bytes(layer.weight.T, layer.bias) for layer in self.linears())

    def load(self, data: bytes) -> None:
        for layer in self.linears():
            outputs, inputs = layer.weight.shape
            scales, biases = np.frombuffer(data, "<f4", 2 * outputs).reshape(2, -1)
            levels = np.frombuffer(data, np.int8, inputs * outputs, 8 * outputs)
            layer.weight.data = torch.tensor(levels.reshape(inputs, outputs) * scales).T
            layer.bias.data = torch.tensor(biases)
            data = data[(8 + inputs) * outputs :]


def align(likeness: Tensor) -> Tensor:
    """The attempt's step for each of the take's, along the best path."""
    totals, choices = likeness[:, 0], []
    for row in likeness.unbind(1)[1:]:
        before = functional.pad(totals, (MOST_ADVANCE, -LEAST_ADVANCE), value=-1e9)
        best, choice = before.unfold(1, MOST_ADVANCE - LEAST_ADVANCE + 1, 1).max(2)
        totals = best + row
        choices.append(choice)
    path = [totals.argmax(1, keepdim=True)]
    for choice in reversed(choices):
        path.append(path[-1] - MOST_ADVANCE + choice.gather(1, path[-1]))
    return torch.cat(path[::-1], 1)

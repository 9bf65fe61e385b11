"""The speaker network. The library runs the same layers in 8-bit integers."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

BANDS = 64
EMBEDDING = 160
ATTENTION_RANGE = 8.0
VARIANCE_FLOOR = 1e-3


@dataclass(frozen=True)
class Shape:
    """A zero-padded convolution over (frequency, time)."""

    outputs: int
    taps: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    residual: bool = False  # adds its input before the rectifier
    flatten: bool = False  # takes all frequencies as channels


TRUNK = (
    Shape(16, (5, 3), (2, 1)),
    Shape(32, (3, 3), (2, 2)),
    Shape(32, (3, 3), residual=True),
    Shape(32, (3, 3), residual=True),
    Shape(64, (3, 3), (2, 1)),
    Shape(64, (3, 3), residual=True),
    Shape(192, flatten=True),
    Shape(192, (1, 3), residual=True),
    Shape(192, (1, 3), dilation=2, residual=True),
    Shape(512),
)
ATTENTION = (Shape(64), Shape(TRUNK[-1].outputs))


def network_input(powers: Tensor) -> Tensor:
    """Mel powers (batch, frames, bands) to four planes in [-2, 2], as in lib/network/."""
    loudness = powers.sqrt().mean(2, keepdim=True)
    level = loudness.square().sum(1, keepdim=True) / (loudness.sum(1, keepdim=True) + 1e-20)
    logs = torch.log(powers / (level.square() + 1e-20) + 2e-4)
    # Loud frames set the statistics, so that the amount of silence does not matter.
    weights = (loudness / (0.3 * level + 1e-20)).clamp(max=1).square()
    weights = weights / (weights.sum(1, keepdim=True) + 1e-20)
    mean = (weights * logs).sum(1, keepdim=True)
    centred = logs - mean
    spread = (weights * centred.square()).sum(1, keepdim=True).sqrt()
    pairs = powers.shape[1] // 2
    even, odd = (centred[:, first : 2 * pairs : 2] * 0.3 for first in (0, 1))
    planes = [even, odd, (mean * 0.15).expand_as(even), (spread * 0.5 - 1).expand_as(even)]
    stacked = torch.stack([plane.transpose(1, 2) for plane in planes], dim=3)
    return stacked.clamp(-2, 2).permute(0, 3, 1, 2)


class Layer(nn.Module):
    def __init__(self, inputs: int, bands: int, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        if shape.flatten:
            inputs, bands = inputs * bands, 1
        self.bands = (bands - 1) // shape.stride[0] + 1
        padding = (shape.taps[0] // 2, shape.taps[1] // 2 * shape.dilation)
        self.convolution = nn.Conv2d(
            inputs,
            shape.outputs,
            shape.taps,
            shape.stride,
            padding,
            (1, shape.dilation),
            bias=False,
        )
        self.norm = nn.BatchNorm2d(shape.outputs, momentum=0.02)
        if shape.residual:
            nn.init.constant_(self.norm.weight, 0.3)

    def arranged(self, x: Tensor) -> Tensor:
        if not self.shape.flatten:
            return x
        return x.permute(0, 3, 2, 1).flatten(2)[:, None].permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.convolution(self.arranged(x)))
        return functional.relu(y + x if self.shape.residual else y)


class Network(nn.Module):
    def __init__(self, outputs: int = EMBEDDING) -> None:
        super().__init__()
        layers, inputs, bands = [], 4, BANDS
        for shape in TRUNK + ATTENTION:
            layers.append(Layer(inputs, bands, shape))
            inputs, bands = shape.outputs, layers[-1].bands
        self.layers = nn.ModuleList(layers)
        nn.init.constant_(layers[-1].norm.weight, 0.3)
        nn.init.constant_(layers[-1].norm.bias, ATTENTION_RANGE / 2)
        self.pooled_norm = nn.BatchNorm1d(2 * inputs, momentum=0.02)
        self.projection = nn.Linear(2 * inputs, outputs, bias=False)
        self.embedding_norm = nn.BatchNorm1d(outputs, affine=False, momentum=0.02)

    @property
    def typed_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def activations(self, planes: Tensor) -> list[Tensor]:
        outputs = [planes]
        for layer in self.layers:
            outputs.append(layer(outputs[-1]))
        return outputs

    def pooled(self, planes: Tensor) -> Tensor:
        """The attentive mean and deviation of the trunk's output."""
        outputs = self.activations(planes)
        values, logits = (outputs[i][:, :, 0].transpose(1, 2).float() for i in (len(TRUNK), -1))
        weights = logits.clamp(max=ATTENTION_RANGE).exp()
        total, weighted = weights.sum(1), weights * values
        mean = weighted.sum(1) / total
        variance = (weighted * values).sum(1) / total - mean.square()
        return torch.cat([mean, (variance.clamp(min=0) + VARIANCE_FLOOR).sqrt()], dim=1)

    def forward(self, planes: Tensor) -> Tensor:
        pooled = functional.dropout(self.pooled_norm(self.pooled(planes)), 0.1, self.training)
        embedding: Tensor = self.embedding_norm(self.projection(pooled).float())
        return embedding

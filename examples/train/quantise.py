"""Between the trained network and its 8-bit form."""

import math

import torch
from model_file import QuantisedLayer, QuantisedNetwork
from network import ATTENTION_RANGE, EMBEDDING, TRUNK, Network
from torch import Tensor, nn

LEVELS = 127
INPUT_STEP = 1 / 32
INPUT_ZERO = 64
CLIPPED_SHARE = 5e-5


def folded(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """The scale and shift that a trained normalisation amounts to."""
    assert norm.running_mean is not None and norm.running_var is not None
    scale = (norm.weight if norm.affine else 1) / (norm.running_var + norm.eps).sqrt()
    return scale, (norm.bias if norm.affine else 0) - norm.running_mean * scale


def activation_steps(network: Network, planes: Tensor) -> list[Tensor]:
    """The value of one level in each channel of each layer's output."""
    steps = []
    for output in network.activations(planes)[1:-1]:
        values = output.transpose(0, 1).flatten(1)
        top = values.topk(int(values.shape[1] * CLIPPED_SHARE) + 1).values[:, -1]
        steps.append(top.clamp(min=0.3 * float(top.median()) + 1e-6) / LEVELS)
    return [*steps, torch.full((TRUNK[-1].outputs,), ATTENTION_RANGE / LEVELS)]


def rounded_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    scales = matrix.flatten(1).abs().amax(1).clamp(min=1e-12) / LEVELS
    return (matrix.flatten(1) / scales[:, None]).round().view(matrix.shape), scales


@torch.no_grad()
def quantise(network: Network, planes: Tensor, centre: Tensor) -> QuantisedNetwork:
    """`planes` are typical inputs. The result yields the embedding less `centre`."""
    steps = activation_steps(network, planes)
    layers: list[QuantisedLayer] = []
    before = torch.full((4,), INPUT_STEP)
    for layer, step in zip(network.typed_layers, steps, strict=True):
        gain, shift = folded(layer.norm)
        weights = layer.convolution.weight.permute(0, 3, 2, 1) * (gain / step)[:, None, None, None]
        levels, scales = rounded_rows(
            (weights * before.repeat(weights.shape[3] // len(before))).contiguous()
        )
        biases = shift / step - (0 if layers else INPUT_ZERO * scales * levels.flatten(1).sum(1))
        skips = before / step if layer.shape.residual else torch.empty(0)
        layers.append(
            QuantisedLayer(levels.char().numpy(), scales.numpy(), biases.numpy(), skips.numpy())
        )
        before = step
    (in_gain, in_shift), (out_gain, out_shift) = (
        folded(network.pooled_norm),
        folded(network.embedding_norm),
    )
    matrix = (network.projection.weight.T * out_gain)[:, :EMBEDDING]
    levels, scales = rounded_rows(matrix * in_gain[:, None])
    # From the rounded weights, so that their error does not meet the inputs' large means.
    mean = network.pooled_norm.running_mean
    assert mean is not None
    biases = (
        (mean * in_gain + in_shift) @ matrix
        + (out_shift[:EMBEDDING] - centre)
        - (mean * scales) @ levels
    )
    return QuantisedNetwork(
        layers, (steps[-1][:1] / math.log(2)).numpy(), steps[len(TRUNK) - 1].numpy(),
        levels.char().numpy(), scales.numpy(), biases.numpy(),
    )  # fmt: skip


def match_statistics(norm: nn.BatchNorm1d | nn.BatchNorm2d, inputs: Tensor, shift: Tensor) -> None:
    """Makes the normalisation add `shift` and do nothing else to inputs like these."""
    variance, mean = torch.var_mean(inputs.transpose(0, 1).flatten(1), 1)
    norm.running_mean, norm.running_var = mean, variance
    norm.weight.copy_((variance + norm.eps).sqrt())
    norm.bias.copy_(mean + shift)


@torch.no_grad()
def restore(stored: QuantisedNetwork, planes: Tensor) -> Network:
    """A network that can be trained on from where `stored` is. `planes` are typical inputs."""
    network = Network()
    network.eval()
    fixed_steps = {
        len(TRUNK) - 1: torch.from_numpy(stored.value_scales),
        len(stored.layers) - 1: torch.tensor(ATTENTION_RANGE / LEVELS),
    }
    x, before = planes, torch.full((4,), INPUT_STEP)
    for index, (layer, saved) in enumerate(zip(network.typed_layers, stored.layers, strict=True)):
        weights, scales, biases, skips = (torch.from_numpy(a).float() for a in vars(saved).values())
        step = (
            before / skips
            if layer.shape.residual
            else fixed_steps.get(index, torch.tensor(INPUT_STEP))
        )
        if index == 0:
            biases += INPUT_ZERO * scales * weights.flatten(1).sum(1)
        weights *= (scales * step)[:, None, None, None] / before.repeat(
            weights.shape[3] // len(before)
        )
        layer.convolution.weight.copy_(weights.permute(0, 3, 2, 1))
        match_statistics(layer.norm, layer.convolution(layer.arranged(x)), biases * step)
        x, before = layer(x), step.expand(len(scales))
    pooled = network.pooled(planes)
    match_statistics(network.pooled_norm, pooled, torch.zeros(1))
    matrix = torch.from_numpy(stored.projection * stored.projection_scales[:, None])
    network.projection.weight.copy_(matrix.T)
    network.embedding_norm.running_mean = -torch.from_numpy(stored.projection_biases)
    return network

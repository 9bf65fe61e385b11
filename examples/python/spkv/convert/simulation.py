"""Running fused nodes in floats, to learn what each layer's inputs are on average.

Rectified inputs are far from zero on average, so most of the error of rounded weights is a
constant. Knowing the means, the biases can take it out.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .nodes import Kind, Node, in_order
from .writer import Array, Function

FUNCTIONS: dict[Function, Callable[[Array], Array]] = {
    Function.NONE: lambda x: x,
    Function.SIGMOID: lambda x: 0.5 + 0.5 * np.tanh(x / 2),
    Function.TANH: np.tanh,
    Function.SQRT: np.sqrt,
}


def patches(layer: Node, rows: Array) -> Array:
    """What each of a convolution's times and bands reads."""
    window, source = layer.window, layer.inputs[0]
    reach = window.taps // 2 * window.dilation
    rows = np.pad(rows, [(reach, reach), (0, 0)], "reflect" if source.reflect else "constant")
    rows = np.pad(rows, [(0, 0), (window.lead, window.lead + window.run)])
    every = sliding_window_view(rows, (2 * reach + 1, window.run))
    read = every[:: layer.period // source.period, :: window.band_stride, :: window.dilation]
    return read[:, : window.bands].reshape(-1, window.taps * window.run)


def statistic(node: Node, values: Array, logits: Array | None = None) -> Array:
    weights = None if logits is None else np.exp(logits - logits.max(axis=0))
    if node.kind in (Kind.VARIANCE, Kind.POOLED_VARIANCE):
        correction = len(values) / (len(values) - node.unbiased)
        values = np.square(values - np.average(values, 0, weights)) * correction
    if weights is not None or node.inputs[0].kind == Kind.POOL:
        return np.asarray(np.average(values, 0, weights))[None]
    span = -(-node.period // node.inputs[0].period)
    return np.array([values[t : t + span].mean(axis=0) for t in range(0, len(values), span)])


def value_of(node: Node, values: dict[Node, Array], means: dict[Node, Array]) -> Array:
    if node.kind in (Kind.POOLED_MEAN, Kind.POOLED_VARIANCE):
        return statistic(node, *(values[source] for source in node.inputs[0].inputs))
    inputs = [values[source] for source in node.inputs]
    if node.kind in (Kind.MEAN, Kind.VARIANCE):
        return statistic(node, *inputs)
    if node.kind == Kind.CONCAT:
        return np.hstack(inputs)
    x = inputs[0]
    if node.kind == Kind.SLICE:
        return x[:, node.first : node.first + node.width]
    if node.weights is not None:
        x = patches(node, x) if node.kind == Kind.CONVOLVE else x
        means[node] = means.get(node, 0) + x.mean(axis=0)
        x = x @ node.weights.reshape(len(node.weights), -1).T.astype(np.float32)
    if node.scales is not None:
        x = x * node.scales.astype(np.float32)
    if node.shifts is not None:
        x = (x + node.shifts.astype(np.float32)).reshape(-1, node.width)
    if node.second and node.kind != Kind.POOL:
        other = inputs[1][np.arange(len(x)) * node.period // node.second.period]
        x = x * other if node.multiply else x + other
    return FUNCTIONS[node.function](np.maximum(x, np.float32(node.floor)))


def simulate(result: Node, logs: Array, means: dict[Node, Array]) -> Array:
    """The value for one segment. Adds to `means`, for each node with weights."""
    values: dict[Node, Array] = {}
    for node in in_order(result):
        values[node] = logs if node.kind == Kind.LOGS else value_of(node, values, means)
    return values[result]


def input_means(result: Node, segments: Sequence[Array]) -> dict[Node, Array]:
    sums: dict[Node, Array] = {}
    for logs in segments:
        simulate(result, logs, sums)
    return {node: total / len(segments) for node, total in sums.items()}

"""Speaker networks with random weights, spelt as PyTorch exports the makers' code to ONNX."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Graph:
    """g.Relu(x) adds a node and returns its output's name. Inputs are names or constants."""

    def __init__(self, filters=80, opset=13, seed=0):
        self.random = np.random.default_rng(seed)
        self.filters, self.opset = filters, opset
        self.nodes, self.constants = [], []

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, **attributes):
            names = [f"{operator}{len(self.nodes)}.{i}" for i in range(outputs)]
            inputs = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, result, maker, frames="T", rank=2):
        given = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["B", frames, self.filters])
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, [None] * rank)
        graph = helper.make_graph(self.nodes, "network", [given], [output], self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        helper.set_model_props(model, {"framework": maker} if maker else {})
        return model

    def with_axes(self, operator, x, axes, **attributes):
        """Newer sets of operators take them as an input."""
        if self.opset >= (18 if operator == "ReduceMean" else 13):
            return getattr(self, operator)(x, axes, **attributes)
        return getattr(self, operator)(x, axes=axes, **attributes)

    def weights(self, *shape, gain=1.0):
        """They add up to nothing, so that outputs follow the audio and not the inputs' means."""
        values = self.random.normal(0, gain * np.sqrt(2 / np.prod(shape[1:])), shape)
        return values - values.mean(axis=tuple(range(1, len(shape))), keepdims=True)

    def conv(self, x, inputs, outputs, taps=(1,), dilation=1, padded=True, gain=1.0, **attributes):
        reach = [tap // 2 * dilation * padded for tap in taps]
        weights, biases = self.weights(outputs, inputs, *taps, gain=gain), self.small(outputs)
        dilations = [dilation] * len(taps)
        return self.Conv(x, weights, biases, pads=reach * 2, dilations=dilations, **attributes)

    def dense(self, x, inputs, outputs):
        return self.Gemm(x, self.weights(outputs, inputs), self.small(outputs), transB=1)

    def small(self, count):
        return self.random.normal(0, 0.1, count)

    def norm(self, x, count):
        gains, variances = self.random.uniform(0.7, 1.3, (2, count))
        return self.BatchNormalization(x, gains, self.small(count), self.small(count), variances)

    def length(self, x):
        return self.Gather(self.Shape(x), [-1])

    def mean(self, x, keepdims=1):
        return self.with_axes("ReduceMean", x, [-1], keepdims=keepdims)

    def total(self, x):
        return self.with_axes("ReduceSum", x, [2], keepdims=1)

    def variance(self, x, keepdims=1):
        distance = self.Sub(x, self.mean(x))
        count = self.Cast(self.length(x), to=TensorProto.FLOAT)
        biased = self.mean(self.Mul(distance, distance), keepdims)
        return self.Div(self.Mul(biased, count), self.Sub(count, 1.0))

    def picture(self):
        return self.with_axes("Unsqueeze", self.Transpose("x", perm=[0, 2, 1]), [1])

    def residual_block(self, x, inputs, outputs, strides=(1, 1)):
        y = self.Relu(self.conv(x, inputs, outputs, (3, 3), strides=strides))
        y = self.conv(y, outputs, outputs, (3, 3), gain=0.5)
        if strides != (1, 1):
            x = self.conv(x, inputs, outputs, (1, 1), strides=strides)
        return self.Relu(self.Add(y, x))


def context_mask(g, x, channels, outputs):
    """CAM++'s gate, from the mean of all and of each 100 rows."""
    means = g.AveragePool(x, kernel_shape=[100], strides=[100], ceil_mode=1)
    repeated = g.Expand(g.with_axes("Unsqueeze", means, [3]), [1, 1, 1, 100])
    local = g.Slice(g.Reshape(repeated, [0, 0, -1]), [0], g.length(x), [2])
    hidden = g.Relu(g.conv(g.Add(g.mean(x), local), channels, channels // 2))
    return g.Sigmoid(g.conv(hidden, channels // 2, outputs, gain=3))


def campplus(g, front=16, channels=32, growth=16, blocks=(2, 2), embedding=32):
    x = g.Relu(g.conv(g.picture(), 1, front, (3, 3)))
    for _ in range(2):
        x = g.residual_block(g.residual_block(x, front, front, (2, 1)), front, front)
    x = g.Relu(g.conv(x, front, front, (3, 3), strides=[2, 1]))
    flat = front * g.filters // 8
    x = g.Reshape(x, g.Concat([1, flat], g.length(x), axis=0))
    x, width = g.Relu(g.conv(x, flat, channels, (5,), strides=[2])), channels
    for index, layers in enumerate(blocks):
        for _ in range(layers):
            y = g.Relu(g.conv(g.Relu(g.norm(x, width)), width, channels))
            local = g.conv(y, channels, growth, (3,), dilation=min(index + 1, 2))
            x = g.Concat(x, g.Mul(local, context_mask(g, y, channels, growth)), axis=1)
            width += growth
        x, width = g.conv(g.Relu(g.norm(x, width)), width, width // 2), width // 2
    x = g.Relu(x)
    statistics = g.Concat(g.mean(x), g.Sqrt(g.variance(x)), axis=1)
    x = g.with_axes("Squeeze", g.conv(statistics, 2 * width, embedding), [2])
    return g.model(g.norm(x, embedding), "3d-speaker")


def resnet(g, widths=(16, 16, 32), blocks=(1, 2, 1), embedding=32):
    x, before = g.Relu(g.conv(g.picture(), 1, widths[0], (3, 3))), widths[0]
    for stage, (width, count) in enumerate(zip(widths, blocks, strict=True)):
        for index in range(count):
            x = g.residual_block(x, before, width, (2, 2) if stage and not index else (1, 1))
            before = width
    parts = g.mean(x, 0), g.Sqrt(g.Add(g.variance(x, 0), 1e-7))
    statistics = g.Concat(*(g.Flatten(part) for part in parts), axis=1)
    x = g.dense(statistics, 2 * before * (g.filters >> len(widths) - 1), embedding)
    return g.model(g.Sub(x, g.small(embedding)), "wespeaker")


def weighted_statistics(g, x, weights, maker):
    mean = g.total(g.Mul(weights, x))
    if maker == "speechbrain":
        variance = g.total(g.Mul(weights, g.Pow(g.Sub(x, mean), 2.0)))
    else:
        variance = g.Sub(g.total(g.Mul(weights, g.Pow(x, 2.0))), g.Pow(mean, 2.0))
    return mean, g.Sqrt(g.Clip(variance, 1e-7))


def ecapa(g, maker="speechbrain", width=48, scale=3, blocks=2, hidden=16, embedding=32):
    """SpeechBrain pads by reflection and WeSpeaker with zeros, and they spell statistics apart."""

    def layer(x, inputs, outputs, taps=1, dilation=1, gain=0.8):
        if reflect := maker == "speechbrain":
            x = g.Pad(x, [0, 0, taps // 2 * dilation] * 2, mode="reflect")
        x = g.conv(x, inputs, outputs, (taps,), dilation, not reflect, gain)
        return g.norm(g.Relu(x), outputs)

    x = layer(g.Transpose("x", perm=[0, 2, 1]), g.filters, width, 5, gain=0.1)
    each, part = [], width // scale
    for index in range(blocks):
        parts = g.Split(layer(x, width, width), axis=1, outputs=scale)
        for i in range(1, scale):
            given = g.Add(parts[i], parts[i - 1]) if i > 1 else parts[i]
            parts[i] = layer(given, part, part, 3, index + 2)
        y = layer(g.Concat(*parts, axis=1), width, width)
        gate = g.Sigmoid(g.dense(g.Relu(g.dense(g.mean(y, 0), width, hidden)), hidden, width))
        each.append(x := g.Add(g.Mul(y, g.with_axes("Unsqueeze", gate, [2])), x))
    wide = width * blocks
    x = layer(g.Concat(*each, axis=1), wide, wide)
    ones = g.Expand(1.0, g.Concat([1, 1], g.length(x), axis=0))
    if maker == "speechbrain":
        context = weighted_statistics(g, x, g.Div(ones, g.total(ones)), maker)
    else:
        context = g.mean(x), g.Sqrt(g.Add(g.variance(x), 1e-7))
    joined = g.Concat(x, *(g.Expand(part, g.Shape(x)) for part in context), axis=1)
    logits = g.conv(g.Tanh(layer(joined, 3 * wide, hidden)), hidden, wide)
    weights = g.Softmax(g.Where(g.Equal(ones, 0.0), -np.inf, logits), axis=2)
    x = g.norm(g.Concat(*weighted_statistics(g, x, weights, maker), axis=1), 2 * wide)
    return g.model(g.dense(g.Flatten(x), 2 * wide, embedding), maker)


SMALL = {"campplus": campplus, "resnet": resnet, "ecapa": ecapa}
PUBLISHED = {
    "CAM++": lambda: campplus(Graph(), 32, 128, 32, (12, 24, 16), 192),
    "ResNet34": lambda: resnet(Graph(), (32, 64, 128, 256), (3, 4, 6, 3), 256),
    "ECAPA-TDNN": lambda: ecapa(Graph(), "speechbrain", 1024, 8, 3, 128, 192),
}

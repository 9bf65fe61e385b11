"""From ONNX's operators to nodes.

The graph is walked for one length of audio. What does not depend on the audio, such as shapes and
masks, is simply computed. The rest is traced; see layout.py.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from . import ConversionError
from .convolution import Axis, convolution, pointwise
from .layout import Layout, Traced, Tracer
from .nodes import Builder, Kind, Node
from .writer import WHOLE_SEGMENT, Array, Function

# These move their first input, or for Concat all, and compute nothing.
MOVERS = {"Concat", "Expand", "Flatten", "Gather", "Pad", "Reshape", "Slice", "Split", "Squeeze",
          "Tile", "Transpose", "Unsqueeze"}  # fmt: skip
FUNCTIONS = {"Sigmoid": Function.SIGMOID, "Tanh": Function.TANH, "Sqrt": Function.SQRT}


class Lowering:
    def __init__(self, model: onnx.ModelProto, builder: Builder) -> None:
        self.builder, self.tracer = builder, Tracer(builder)
        self.opsets = {entry.domain: entry.version for entry in model.opset_import}
        self.values: dict[str, Any] = {"": None}
        for saved in model.graph.initializer:
            self.values[saved.name] = onnx.numpy_helper.to_array(saved)
        self.operator = ""
        self.attributes: dict[str, Any] = {}
        self.handlers: dict[str, Callable[..., Traced]] = {
            **dict.fromkeys(["Add", "Sub", "Mul", "Div"], self.arithmetic),
            **dict.fromkeys(["Identity", "Dropout", "Cast"], self.identity),
            **dict.fromkeys(["ReduceMean", "ReduceSum", "GlobalAveragePool"], self.reduction),
            **dict.fromkeys(["Gemm", "MatMul"], self.product),
            **dict.fromkeys(["Relu", "Clip"], self.floored),
            **dict.fromkeys(FUNCTIONS, self.function),
            "AveragePool": self.average_pool,
            "BatchNormalization": self.normalisation,
            "Conv": self.convolution,
            "Pow": self.power,
            "Softmax": self.softmax,
            "Where": self.where,
        }

    def evaluate(self, node: onnx.NodeProto, inputs: list[Any]) -> list[Any]:
        given = {name: value for name, value in zip(node.input, inputs, strict=True) if name}
        # A node on its own would be taken for the newest version of its operator.
        outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in node.output]
        graph = onnx.helper.make_graph([node], "step", [], outputs)
        return list(ReferenceEvaluator(graph, opsets=self.opsets).run(None, given))

    def outputs_of(self, node: onnx.NodeProto) -> list[Any]:
        inputs = [self.values[name] for name in node.input]
        traced = [isinstance(value, Traced) for value in inputs]
        plain = [value.cells if isinstance(value, Traced) else value for value in inputs]
        self.operator = node.op_type
        self.attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        if not any(traced) or self.operator in ("Shape", "Size"):
            return self.evaluate(node, plain)
        if self.operator in MOVERS:
            moved = len(inputs) if self.operator == "Concat" else 1
            if traced != [i < moved for i in range(len(inputs))]:
                raise ConversionError("it mixes the audio's values with others")
            filler = plain[2] if len(plain) > 2 else self.attributes.get("value")
            if self.operator == "Pad" and filler is not None and np.any(filler):
                raise ConversionError("it pads with something other than zeros")
            return [Traced(cells.astype(np.int64)) for cells in self.evaluate(node, plain)]
        if self.operator not in self.handlers or node.domain not in ("", "ai.onnx"):
            raise ConversionError("libspkv has no such operator")
        if self.handlers[self.operator] not in (self.arithmetic, self.where) and any(traced[1:]):
            raise ConversionError("only its first input may depend on the audio")
        return [self.handlers[self.operator](*inputs)]

    def run(self, node: onnx.NodeProto) -> None:
        try:
            self.values.update(zip(node.output, self.outputs_of(node), strict=False))
        except (ConversionError, NotImplementedError, RuntimeError, TypeError, ValueError) as error:
            name = node.name or node.output[0]
            raise ConversionError(f"cannot convert {node.op_type} '{name}': {error}") from error

    def like(self, layout: Layout, node: Node) -> Traced:
        return self.tracer.trace(node, layout.rows, layout.columns)

    def identity(self, x: Traced, *_: Any) -> Traced:
        if self.attributes.get("to", onnx.TensorProto.FLOAT) != onnx.TensorProto.FLOAT:
            raise ConversionError("the audio's values must stay 32-bit floats")
        return x

    def where(self, condition: Any, *choices: Any) -> Traced:
        """A mask for padded batches, which hides nothing of one recording."""
        if not isinstance(condition, Traced) and condition.all() == condition.any():
            chosen = choices[0 if condition.all() else 1]
            if isinstance(chosen, Traced):
                return chosen
        raise ConversionError("it does not always choose the same input")

    def affine(self, x: Traced, scales: Any, shifts: Any) -> Traced:
        layout = self.tracer.layout(np.broadcast_arrays(x.cells, scales, shifts)[0])
        node = self.builder.affine(layout.node, layout.by_column(scales), layout.by_column(shifts))
        return self.like(layout, node)

    def combined(self, a: Traced, b: Traced, multiply: bool) -> Traced:
        layouts = [self.tracer.layout(cells) for cells in np.broadcast_arrays(a.cells, b.cells)]
        fine, coarse = sorted(layouts, key=lambda layout: layout.node.period)
        rows = fine.rows * fine.node.period // coarse.node.period
        if not (np.array_equal(fine.columns, coarse.columns) and np.array_equal(rows, coarse.rows)):
            raise ConversionError("its inputs differ in their channels or times")
        return self.like(fine, self.builder.combined(fine.node, coarse.node, multiply))

    def arithmetic(self, a: Any, b: Any) -> Traced:
        multiply = self.operator in ("Mul", "Div")
        if self.operator == "Sub":
            b = self.affine(b, -1, 0) if isinstance(b, Traced) else -b
        if self.operator == "Div":
            if isinstance(b, Traced):
                raise ConversionError("its divisor depends on the audio")
            b = 1 / np.asarray(b, np.float64)
        if isinstance(a, Traced) and isinstance(b, Traced):
            return self.combined(a, b, multiply)
        x, constant = (a, b) if isinstance(a, Traced) else (b, a)
        return self.affine(x, constant, 0) if multiply else self.affine(x, 1, constant)

    def normalisation(
        self, x: Traced, gain: Array, bias: Array, mean: Array, variance: Array
    ) -> Traced:
        scales = gain / np.sqrt(variance.astype(np.float64) + self.attributes.get("epsilon", 1e-5))
        shape = (-1,) + (1,) * (x.cells.ndim - 2)
        return self.affine(x, scales.reshape(shape), (bias - mean * scales).reshape(shape))

    def power(self, x: Traced, exponent: Array) -> Traced:
        if np.any(exponent != 2):
            raise ConversionError("its exponent is not 2")
        return self.combined(x, x, multiply=True)

    def function(self, x: Traced) -> Traced:
        layout = self.tracer.layout(x.cells)
        node = layout.node.mapped()
        node.function = FUNCTIONS[self.operator]
        if node.function == Function.SQRT:
            node.floor = 0  # rounding can take a variance under it
        return self.like(layout, node)

    def floored(self, x: Traced, low: Any = None, high: Any = None) -> Traced:
        low = 0 if self.operator == "Relu" else self.attributes.get("min", low)
        high = self.attributes.get("max", high)
        if low is None or (high is not None and high < 1e30):
            raise ConversionError("it has an upper limit")
        layout = self.tracer.layout(x.cells)
        node = layout.node.mapped()
        node.floor = np.asarray(low).item()
        return self.like(layout, node)

    def over_time(self, x: Traced, axes: Any) -> Layout:
        layout = self.tracer.layout(x.cells)
        long_axes = [int(axis) % x.cells.ndim for axis in axes if x.cells.shape[axis] > 1]
        if long_axes != [layout.time_axis] or not layout.is_whole(self.builder.frames):
            raise ConversionError("it works along something other than time")
        return layout

    def softmax(self, x: Traced) -> Traced:
        if self.opsets[""] >= 13:
            layout = self.over_time(x, [self.attributes.get("axis", -1)])
        else:
            layout = self.over_time(x, range(x.cells.ndim)[self.attributes.get("axis", 1) :])
        source = layout.node
        return self.like(layout, Node(Kind.SOFTMAX, source.width, source.period, [source]))

    def reduction(self, x: Traced, axes: Any = None) -> Traced:
        if axes is None:
            first = 2 if self.operator == "GlobalAveragePool" else 0
            axes = self.attributes.get("axes", range(first, x.cells.ndim))
        layout = self.over_time(x, axes)
        node = self.builder.summed(layout.node)
        if self.operator != "ReduceSum":
            node = self.builder.scaled(node, 1 / layout.rows.size)
        cells = self.tracer.trace(node, np.zeros(1), layout.columns).cells
        return Traced(cells if self.attributes.get("keepdims", 1) else cells.squeeze(tuple(axes)))

    def average_pool(self, x: Traced) -> Traced:
        size = self.attributes["kernel_shape"]
        tiles = self.attributes.get("strides") == size and self.attributes.get("ceil_mode")
        if len(size) != 1 or not tiles or any(self.attributes.get("pads", [])):
            raise ConversionError("its windows must tile time, up to the last row")
        layout = self.over_time(x, [2])
        node = self.builder.mean(layout.node, period=layout.node.period * size[0])
        return self.tracer.trace(node, np.arange(node.rows(self.builder.frames)), layout.columns)

    def product(self, x: Traced, matrix: Array, biases: Any = None) -> Traced:
        given = self.attributes.get
        if given("transA") or matrix.ndim != 2:
            raise ConversionError("it is not a product of rows with a matrix")
        weights = (matrix if given("transB") else matrix.T).astype(np.float64) * given("alpha", 1)
        shifts = np.zeros(len(weights))
        if biases is not None:
            shifts += given("beta", 1) * biases.ravel()
        return pointwise(self.builder, self.tracer, x.cells, weights, shifts)

    def convolution(self, x: Traced, weights: Array, biases: Any = None) -> Traced:
        given, rank = self.attributes.get, weights.ndim - 2
        if given("group", 1) != 1 or given("auto_pad", b"NOTSET") != b"NOTSET" or rank > 2:
            raise ConversionError("it has groups, automatic padding or three dimensions")
        strides, dilations = given("strides", [1, 1]), given("dilations", [1, 1])
        pads = given("pads", [0] * 4)
        axes = [Axis(strides[i], dilations[i], pads[i], pads[rank + i]) for i in range(rank)]
        shifts = np.zeros(len(weights)) if biases is None else biases.astype(np.float64)
        cells, weights = x.cells[0], weights.astype(np.float64)
        if rank == 1:
            cells, weights, axes = cells[:, None], weights[:, :, None], [Axis(), *axes]
        result = convolution(self.builder, self.tracer, cells, weights, shifts, *axes)
        return Traced((result[:, 0] if rank == 1 else result)[None])


def lower(model: onnx.ModelProto, name: str, features: Node, builder: Builder) -> Node:
    """The node of the model's last output, given the node of its input `name`."""
    lowering = Lowering(model, builder)
    rows = np.arange(builder.frames).reshape(1, -1, 1)
    lowering.values[name] = lowering.tracer.trace(features, rows, np.arange(features.width))
    for node in model.graph.node:
        lowering.run(node)
    output = model.graph.output[-1].name
    if isinstance(result := lowering.values[output], Traced):
        layout = lowering.tracer.layout(result.cells)
        in_order = np.array_equal(layout.columns.ravel(), np.arange(layout.node.width))
        if layout.node.period == WHOLE_SEGMENT and in_order:
            return layout.node
    raise ConversionError(f"not a speaker network: its output '{output}' is not one vector")

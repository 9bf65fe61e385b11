"""From fused nodes to tensors and operations."""

from collections import Counter
from dataclasses import replace

import numpy as np

from . import ConversionError
from .features import HIGH_HZ, Features
from .nodes import Kind, Node, in_order
from .rounding import NARROW_RUN, rounded, rounded_narrowly
from .simulation import input_means
from .writer import ABSENT, CHANNEL_STEP, Array, Code, Flag, Graph, Operand, Operation, Type, packed

VIEWS = (Kind.SLICE, Kind.CONCAT)


def shifted(place: Operand, columns: int) -> Operand:
    return Operand(place.tensor, place.first + columns)


def columns_of(concat: Node) -> list[tuple[Node, int]]:
    starts = np.cumsum([0] + [part.width for part in concat.inputs]).tolist()
    return list(zip(concat.inputs, starts, strict=False))


def check(node: Node) -> None:
    if node.kind == Kind.SOFTMAX or (node.kind in (Kind.MEAN, Kind.VARIANCE) and node.second):
        raise ConversionError("cannot convert Softmax, unless it weighs the last statistics")
    channels = node.width if node.weights is None else len(node.weights)
    if channels % CHANNEL_STEP and node.kind != Kind.PROJECT:
        raise ConversionError(f"a layer has {channels} channels; they must come in multiples of 16")
    if not all(
        np.isfinite(a).all() for a in (node.weights, node.scales, node.shifts) if a is not None
    ):
        raise ConversionError("a weight is not finite")


def corrected_shifts(node: Node, kept: Array, means: Array) -> Array:
    """The biases, less the mean effect of having `kept` in place of the node's weights."""
    assert node.weights is not None and node.shifts is not None
    return np.asarray(node.shifts + (node.weights - kept).reshape(len(kept), -1) @ means)


def add_convolution(op: Operation, node: Node, means: Array) -> None:
    assert node.weights is not None
    op.outputs, op.window = len(node.weights), node.window
    if node.inputs[0].kind != Kind.QUANTISE:
        op.extra = node.weights.reshape(op.outputs, -1).T
        return
    # Zeros fill each run, where the speed of narrow sums makes up for them.
    run = node.window.run
    narrow = run > NARROW_RUN // 2
    op.window = replace(node.window, run=run + -run % (NARROW_RUN if narrow else 4))
    filled = np.pad(node.weights, [(0, 0), (0, 0), (0, op.window.run - run)])
    levels, op.scales = (rounded_narrowly if narrow else rounded)(filled.reshape(op.outputs, -1))
    kept = (levels * op.scales[:, None]).reshape(filled.shape)[:, :, :run]
    op.weights, op.extra = packed(levels), levels.sum(axis=1)
    op.shifts = corrected_shifts(node, kept, means)
    op.flags |= Flag.NARROW * narrow


def add_projection(op: Operation, node: Node, means: Array) -> None:
    assert node.weights is not None
    op.extra = rounded(node.weights.T)[1]
    levels, op.scales = rounded(node.weights / op.extra)
    op.outputs, op.weights = len(levels), levels.T
    op.shifts = corrected_shifts(node, levels * op.scales[:, None] * op.extra, means)


class Emitter:
    def __init__(self, graph: Graph, features: Features, means: dict[Node, Array]) -> None:
        self.graph, self.features, self.means = graph, features, means
        self.places: dict[Node, Operand] = {}

    def place(self, node: Node) -> Operand:
        if node not in self.places:
            kind = Type.SCALED_LEVELS if node.kind == Kind.QUANTISE else Type.FLOATS
            self.places[node] = self.graph.add_tensor(kind, node.width, node.period)
        return self.places[node]

    def place_concat(self, concat: Node) -> None:
        """Has the parts written where they are wanted, so that joining them copies nothing."""
        start, parts = self.places.get(concat.inputs[0]), columns_of(concat)
        if start and all(self.places.get(part) == shifted(start, at) for part, at in parts):
            self.places[concat] = start
        for part, at in parts:
            if part.kind not in VIEWS:
                self.places.setdefault(part, shifted(self.place(concat), at))

    def place_all(self, nodes: list[Node]) -> None:
        concats = [node for node in nodes if node.kind == Kind.CONCAT]
        for concat in sorted(concats, key=lambda node: -node.width):
            self.place_concat(concat)
        users = Counter(source for node in nodes for source in node.inputs)
        for node in reversed(nodes):
            # A map overwrites an input that nothing else needs.
            source = node.inputs[0] if node.kind == Kind.MAP else None
            if source and users[source] == 1 and source.kind not in VIEWS:
                self.places.setdefault(source, self.place(node))

    def emit_copies(self, concat: Node) -> None:
        for part, at in columns_of(concat):
            if (wanted := shifted(self.place(concat), at)) != self.places[part]:
                copy = Operation(Code.MAP, wanted, self.places[part], inputs=part.width)
                self.graph.operations.append(copy)

    def emit(self, node: Node) -> None:
        op = Operation(Code[node.kind.name], function=node.function, floor=node.floor)
        op.scales, op.shifts = node.scales, node.shifts
        op.flags = (
            Flag.REFLECT * node.reflect
            | Flag.MULTIPLY * node.multiply
            | Flag.UNBIASED * node.unbiased
        )
        op.out = ABSENT if node.kind == Kind.POOL else self.place(node)
        if node.inputs and node.inputs[0].kind != Kind.POOL:
            op.source, op.inputs = self.places[node.inputs[0]], node.inputs[0].width
            op.other = self.places[node.second] if node.second else ABSENT
        if node.kind == Kind.LOGS:
            op.floor, op.offset = self.features.floor, self.features.share_of_peak
        elif node.kind == Kind.CONVOLVE:
            add_convolution(op, node, self.means[node])
        elif node.kind == Kind.PROJECT:
            add_projection(op, node, self.means[node])
        self.graph.operations.append(op)


def emit(result: Node, features: Features, typical: list[Array]) -> Graph:
    """`typical` are segments of logs."""
    graph = Graph(len(features.recipe.filters), features.low_hz, HIGH_HZ, features.recipe)
    # The embedding is all of the last operator's tensor.
    nodes = in_order(result.mapped() if result.kind in VIEWS else result)
    for node in nodes:
        check(node)
    emitter = Emitter(graph, features, input_means(result, typical))
    emitter.place_all(nodes)
    for node in nodes:
        if node.kind == Kind.SLICE:
            emitter.places[node] = shifted(emitter.places[node.inputs[0]], node.first)
        elif node.kind == Kind.CONCAT:
            emitter.emit_copies(node)
        else:
            emitter.emit(node)
    return graph

"""Rewriting nodes into the fewer and larger steps that the library takes."""

from collections import Counter
from dataclasses import replace

from . import ConversionError
from .nodes import Kind, Node, in_order
from .writer import NO_FLOOR, WHOLE_SEGMENT, Function

POOLED = {Kind.MEAN: Kind.POOLED_MEAN, Kind.VARIANCE: Kind.POOLED_VARIANCE}


def split_at_pooling(result: Node) -> Node:
    """Makes the last statistics come from sums, to which any number of segments can add."""
    tail = in_order(result, lambda node: node.kind not in POOLED)
    pooled = {tuple(node.inputs) for node in tail if node.kind in POOLED}
    if len(pooled) != 1:
        raise ConversionError("the embedding must come from statistics of one layer")
    inputs = list(pooled.pop())
    pool = Node(Kind.POOL, inputs[0].width, WHOLE_SEGMENT, inputs)
    copies: dict[Node, Node] = {}
    for node in tail:
        if node.kind in POOLED:
            copies[node] = replace(node, kind=POOLED[node.kind], inputs=[pool])
        else:
            copies[node] = replace(node, inputs=[copies[source] for source in node.inputs])
    return copies[result]


def fold_into_weights(node: Node, layer: Node) -> bool:
    """A map's scales and shifts, if they are the same in each band."""
    assert layer.weights is not None and node.scales is not None and node.shifts is not None
    scales, shifts = (part.reshape(-1, len(layer.weights)) for part in (node.scales, node.shifts))
    if layer.second or (scales != scales[0]).any() or (shifts != shifts[0]).any():
        return False
    layer.weights = (layer.weights.T * scales[0]).T
    layer.shifts = layer.shifts * scales[0] + shifts[0]
    return True


def absorb_map(node: Node, source: Node) -> bool:
    """Has `source` take the step of the map that follows it, if it can."""
    is_layer = source.kind in (Kind.CONVOLVE, Kind.PROJECT)
    if not is_layer and source.kind != Kind.MAP:
        return False
    if node.scales is not None:
        return is_layer and source.is_linear and fold_into_weights(node, source)
    if node.second:
        adds = not node.multiply and node.second.period in (source.period, WHOLE_SEGMENT)
        in_levels = source.inputs[0].kind == Kind.QUANTISE
        can = (source.kind == Kind.CONVOLVE and in_levels and adds) or source.kind == Kind.MAP
        if not can or source.second or not source.is_linear:
            return False
        source.inputs, source.multiply = [source.inputs[0], node.second], node.multiply
        return True
    if source.function != Function.NONE or (is_layer and node.function != Function.NONE):
        return False
    source.floor, source.function = max(source.floor, node.floor), node.function
    return True


def take_over_map(node: Node, source: Node) -> None:
    """Has `node` take the step of the map before it, if it can."""
    if source.kind != Kind.MAP or source.second or source.function != Function.NONE:
        return
    if node.kind == Kind.QUANTISE and source.floor in (0, NO_FLOOR):
        node.scales, node.shifts, node.floor = source.scales, source.shifts, source.floor
        node.inputs = list(source.inputs)


def fuse(result: Node) -> Node:
    """Each map must still take only one step."""
    nodes = in_order(result)
    users = Counter(source for node in nodes for source in node.inputs)
    successors: dict[Node, Node] = {}
    for node in nodes:
        node.inputs = [successors.get(source, source) for source in node.inputs]
        if not node.inputs or users[source := node.inputs[0]] > 1:
            continue
        if node.kind == Kind.MAP and absorb_map(node, source):
            successors[node], users[source] = source, users[node]
        else:
            take_over_map(node, source)
    return successors.get(result, result)

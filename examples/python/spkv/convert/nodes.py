"""A network in floats, in the library's terms: a node yields a row of columns each period."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from .writer import NO_FLOOR, WHOLE_SEGMENT, Array, Function, Window

Kind = Enum(
    "Kind",
    "LOGS SLICE CONCAT MAP SOFTMAX QUANTISE CONVOLVE PROJECT MEAN VARIANCE "
    "POOL POOLED_MEAN POOLED_VARIANCE",
)


@dataclass(eq=False, repr=False)
class Node:
    """The fields mean what they do in the operator of the same name. A second input is a map's
    other operand, a convolution's addend, or the attention logits of a statistic."""

    kind: Kind
    width: int
    period: int
    inputs: list["Node"] = field(default_factory=list)
    first: int = 0  # of a slice
    weights: Array | None = None  # (outputs, inputs), or (outputs, taps, run)
    scales: Array | None = None
    shifts: Array | None = None
    multiply: bool = False
    floor: float = NO_FLOOR
    function: Function = Function.NONE
    unbiased: bool = False
    reflect: bool = False
    window: Window = field(default_factory=Window)

    @property
    def second(self) -> "Node | None":
        return self.inputs[1] if len(self.inputs) > 1 else None

    @property
    def is_linear(self) -> bool:
        return self.floor == NO_FLOOR and self.function == Function.NONE

    def rows(self, frames: int) -> int:
        return -(-frames // self.period)

    def mapped(self) -> "Node":
        """A map of this node that does nothing yet."""
        return Node(Kind.MAP, self.width, self.period, [self])


def in_order(result: Node, follow: Callable[[Node], bool] = lambda node: True) -> list[Node]:
    """All that `result` needs, each after its inputs. Only nodes to `follow` have their inputs."""
    done: dict[Node, None] = {}
    pending = [result]
    while pending:
        node = pending[-1]
        missing = [source for source in node.inputs if source not in done and follow(node)]
        if missing:
            pending.append(missing[0])
        else:
            done[pending.pop()] = None
    return list(done)


def without_factor(node: Node) -> tuple[Node, float]:
    """Takes off a map that only multiplies all columns by one number."""
    if node.kind != Kind.MAP or node.scales is None or node.shifts is None:
        return node, 1
    if node.shifts.any() or np.ptp(node.scales):
        return node, 1
    return node.inputs[0], float(node.scales[0])


def factors_of(node: Node) -> list[Node]:
    return node.inputs if node.kind == Kind.MAP and node.multiply else []


class Builder:
    """Makes nodes that each take one step, and tells statistics from the arithmetic that spells
    them out. Such arithmetic has the count of rows in it, which must cancel."""

    def __init__(self, frames: int) -> None:
        self.frames = frames
        self._shared: dict[tuple[object, ...], Node] = {}

    def shared(self, node: Node) -> Node:
        """One node for all that are alike, of a kind without arrays."""
        key = (node.kind, node.width, node.period, node.first, node.reflect, *node.inputs)
        return self._shared.setdefault(key, node)

    def scaled(self, source: Node, factor: float) -> Node:
        source, earlier = without_factor(source)
        factor *= earlier
        if abs(factor - 1) < 1e-5:
            return source
        if source.kind == Kind.VARIANCE and not source.unbiased and not source.second:
            count = source.inputs[0].rows(self.frames)
            if abs(factor * (count - 1) / count - 1) < 1e-5:
                return Node(
                    Kind.VARIANCE, source.width, source.period, source.inputs, unbiased=True
                )
        node = source.mapped()
        node.scales, node.shifts = np.full(node.width, factor), np.zeros(node.width)
        return node

    def affine(self, source: Node, scales: Array, shifts: Array) -> Node:
        if not shifts.any() and not np.ptp(scales):
            return self.scaled(source, float(scales[0]))
        node = source.mapped()
        node.scales, node.shifts = scales, shifts
        return node

    def combined(self, first: Node, second: Node, multiply: bool = False) -> Node:
        """The sum or product, with the rows of whichever has more."""
        inputs = sorted([first, second], key=lambda node: node.period)
        return Node(Kind.MAP, first.width, inputs[0].period, inputs, multiply=multiply)

    def mean(self, *values_and_logits: Node, period: int = WHOLE_SEGMENT) -> Node:
        inputs = list(values_and_logits)
        return self.shared(Node(Kind.MEAN, inputs[0].width, period, inputs))

    def centred(self, source: Node) -> Node:
        return self.combined(source, self.scaled(self.mean(source), -1))

    def _mean_square(self, source: Node, logits: list[Node]) -> Node:
        if source.kind == Kind.MAP and source.second and not source.multiply:
            values = source.inputs[0]
            if without_factor(source.second) == (self.mean(values, *logits), -1):
                return Node(Kind.VARIANCE, source.width, WHOLE_SEGMENT, [values, *logits])
        mean = self.mean(source, *logits)
        variance = Node(Kind.VARIANCE, source.width, WHOLE_SEGMENT, [source, *logits])
        return self.combined(variance, self.combined(mean, mean, multiply=True))

    def summed(self, source: Node) -> Node:
        """The sum over time."""
        source, factor = without_factor(source)
        softmaxes = [node for node in factors_of(source) if node.kind == Kind.SOFTMAX]
        logits = softmaxes[0].inputs if softmaxes else []
        if softmaxes:
            source = source.inputs[source.inputs[0] is softmaxes[0]]
        else:
            factor *= source.rows(self.frames)
        factors = factors_of(source)
        if factors and factors[0] is factors[1]:
            return self.scaled(self._mean_square(factors[0], logits), factor)
        return self.scaled(self.mean(source, *logits), factor)

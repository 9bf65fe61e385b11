"""Following values through ONNX's reshaping.

A tensor that depends on the audio is traced as an array of the same shape, whose elements say which
node, row and column each value comes from. Transposing, slicing, joining, repeating or padding the
tensor does just the same to that array. An operator that computes then reads its layout from it.
"""

from dataclasses import dataclass

import numpy as np

from . import ConversionError
from .nodes import Builder, Kind, Node
from .writer import Array

NODE_SHIFT, ROW_SHIFT, FIELD = 32, 16, 0xFFFF
PADDING = 0  # nodes are numbered from 1


@dataclass
class Traced:
    cells: Array


@dataclass
class Layout:
    """A traced tensor as the values of one node. Both arrays broadcast to the tensor's shape."""

    node: Node
    rows: Array
    columns: Array
    time_axis: int | None

    def is_whole(self, frames: int) -> bool:
        """Whether it has each of the node's rows once, in order."""
        return np.array_equal(self.rows.ravel(), np.arange(self.node.rows(frames)))

    def by_column(self, constant: Array | float) -> Array:
        """A constant that the tensor meets, as a value for each of the node's columns."""
        values, columns = np.broadcast_arrays(np.asarray(constant, np.float64), self.columns)
        if not np.isfinite(values).all():
            raise ConversionError("its constant is not finite")
        found = np.zeros(self.node.width)
        found[columns] = values
        if not np.array_equal(found[columns], values):
            raise ConversionError("its constant changes with time")
        return found


def rows_in(cells: Array) -> Array:
    return cells >> ROW_SHIFT & FIELD


def time_axis_of(cells: Array) -> int | None:
    """The axis along which the node and the column stay the same."""
    if (cells == PADDING).any():
        raise ConversionError("only a convolution can take padding, and only along time")
    sources = cells & ~np.int64(FIELD << ROW_SHIFT)
    axes = [
        axis
        for axis, length in enumerate(cells.shape)
        if length > 1 and (sources == sources.take([0], axis)).all()
    ]
    if len(axes) > 1:
        raise ConversionError("its input repeats along more than time")
    return axes[0] if axes else None


class Tracer:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._numbers: dict[Node, int] = {}
        self._nodes: list[Node] = []

    def trace(self, node: Node, rows: Array, columns: Array) -> Traced:
        if node.width > FIELD // 2:
            raise ConversionError(f"it makes {node.width} values at a time, which is too many")
        if node not in self._numbers:
            self._nodes.append(node)
            self._numbers[node] = len(self._nodes)
        cells = rows.astype(np.int64) << ROW_SHIFT | columns
        return Traced(cells | np.int64(self._numbers[node] << NODE_SHIFT))

    def periods(self, cells: Array) -> Array:
        return np.take([0, *(node.period for node in self._nodes)], cells >> NODE_SHIFT)

    def _join(self, cells: Array) -> tuple[Node, Array]:
        """One node with the values of these cells, and the column of each in it."""
        numbers, columns = cells >> NODE_SHIFT, cells & FIELD
        parts: list[Node] = []
        for number in dict.fromkeys(numbers.ravel().tolist()):
            node, own = self._nodes[number - 1], numbers == number
            first, count = int(columns[own].min()), int(own.sum())
            if not np.array_equal(np.sort(columns[own]), first + np.arange(count)):
                raise ConversionError("its input skips or repeats channels")
            if count < node.width:
                node = self._builder.shared(Node(Kind.SLICE, count, node.period, [node], first))
            columns[own] += sum(part.width for part in parts) - first
            parts.append(node)
        if any(part.period != parts[0].period for part in parts):
            raise ConversionError("its input mixes rows of different lengths")
        if len(parts) == 1:
            return parts[0], columns
        return self._builder.shared(Node(Kind.CONCAT, cells.size, parts[0].period, parts)), columns

    def layout(self, cells: Array) -> Layout:
        axis = time_axis_of(cells)
        along_time = tuple(slice(None if i == axis else 1) for i in range(cells.ndim))
        rows = rows_in(cells[along_time])
        if (rows_in(cells) != rows).any() or (axis is None and rows.any()):
            raise ConversionError("its input mixes time with channels")
        node, columns = self._join(cells if axis is None else cells.take([0], axis))
        return Layout(node, rows, columns, axis)

"""Lowering convolutions and matrix products."""

from dataclasses import dataclass

import numpy as np

from . import ConversionError
from .layout import PADDING, Traced, Tracer, rows_in, time_axis_of
from .nodes import Builder, Kind, Node
from .writer import Array, Window

# With so few rows, products are made from floats, which is finer and hardly slower.
SPARSE_PERIOD = 50
# So are those of a first layer with this few inputs, which rounding would harm most.
FEW_INPUTS, BAND_STEP = 15, 4


@dataclass(frozen=True)
class Axis:
    """How a convolution moves along time or frequency."""

    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0


def convolved(
    builder: Builder,
    source: Node,
    weights: Array,
    window: Window,
    stride: int = 1,
    reflect: bool = False,
) -> Node:
    node = Node(Kind.CONVOLVE, window.bands * len(weights), source.period * stride, [source])
    if weights[0].size > FEW_INPUTS or window.bands % BAND_STEP or reflect:
        levels = Node(Kind.QUANTISE, source.width, source.period, [source], reflect=reflect)
        node.inputs = [builder.shared(levels)]
    node.weights, node.window = weights, window
    return node


def product(builder: Builder, source: Node, weights: Array) -> Node:
    if source.period >= SPARSE_PERIOD:
        return Node(Kind.PROJECT, len(weights), source.period, [source], weights=weights)
    window = Window(1, 1, 1, source.width, source.width, 0)
    return convolved(builder, source, weights[:, None, :], window)


def pointwise(
    builder: Builder, tracer: Tracer, cells: Array, weights: Array, biases: Array
) -> Traced:
    """Weights (outputs, inputs) along the last axis. Inputs that only repeat a statistic are taken
    apart from the rest, and multiplied once."""
    periods = tracer.periods(cells.reshape(-1, cells.shape[-1])[0])
    total, rows = None, np.zeros(1)
    for period in np.unique(periods):
        layout = tracer.layout(cells[..., periods == period])
        if layout.columns.size != layout.columns.shape[-1] or layout.time_axis == cells.ndim - 1:
            raise ConversionError("it does not take all channels of one time")
        own = weights[:, periods == period][:, np.argsort(layout.columns.ravel())]
        node = product(builder, layout.node, own)
        node.shifts = np.zeros(len(weights)) if total else biases
        total, rows = (builder.combined(total, node), rows) if total else (node, layout.rows)
    assert total is not None
    return tracer.trace(total, rows, np.arange(len(weights)))


def without_padding(cells: Array) -> tuple[Array, int, bool]:
    """Takes off what an earlier operator added at both ends of the last axis. Also returns how much
    that was, and whether it was a reflection."""
    line = cells.reshape(-1, cells.shape[-1])[0]
    count = (len(line) - int(rows_in(line).max()) - 1) // 2
    inner = cells[..., count : len(line) - count]
    widths = [(0, 0)] * (cells.ndim - 1) + [(count, count)]
    if np.array_equal(cells, np.pad(inner, widths, constant_values=PADDING)):
        return inner, count, False
    if np.array_equal(cells, np.pad(inner, widths, "reflect")):
        return inner, count, True
    raise ConversionError("its padding is neither zeros nor a reflection in time")


def convolution(
    builder: Builder,
    tracer: Tracer,
    cells: Array,
    weights: Array,
    biases: Array,
    frequency: Axis,
    time: Axis,
) -> Array:
    """Cells (channels, bands, times), and weights (outputs, channels, band taps, time taps)."""
    if cells.shape[1] > 1 and not (cells == PADDING).any() and time_axis_of(cells) == 1:
        turned = cells.swapaxes(1, 2), weights.swapaxes(2, 3)
        return convolution(builder, tracer, *turned, biases, time, frequency).swapaxes(1, 2)
    outputs, channels, band_taps, taps = weights.shape
    if (cells.shape[1], band_taps, taps) == (1, 1, 1) and frequency == time == Axis():
        return pointwise(builder, tracer, cells.T, weights[:, :, 0, 0], biases).cells.T
    cells, padded, reflect = without_padding(cells)
    reach = taps // 2 * time.dilation
    if (
        taps % 2 == 0
        or {time.before + padded, time.after + padded} != {reach}
        or 0 < padded < reach
    ):
        raise ConversionError(
            "it must have an odd number of taps in time, and padding to centre them"
        )
    layout = tracer.layout(cells)
    columns = layout.columns[:, :, 0]
    by_band = np.array_equal(columns, columns[:, :1] + channels * np.arange(cells.shape[1]))
    if layout.time_axis != 2 or not layout.is_whole(builder.frames) or not by_band:
        raise ConversionError("its input is not channels, bands and times")
    if frequency.dilation != 1:
        raise ConversionError("it is dilated in frequency")
    bands = (
        cells.shape[1] + frequency.before + frequency.after - band_taps
    ) // frequency.stride + 1
    window = Window(
        taps,
        time.dilation,
        bands,
        frequency.stride * channels,
        band_taps * channels,
        frequency.before * channels,
    )
    ordered = weights[:, np.argsort(columns[:, 0])].transpose(0, 3, 2, 1).reshape(outputs, taps, -1)
    node = convolved(builder, layout.node, ordered, window, time.stride, reflect)
    node.shifts = biases
    places = np.arange(node.width).reshape(bands, outputs).T[:, :, None]
    return tracer.trace(node, np.arange(node.rows(builder.frames)), places).cells

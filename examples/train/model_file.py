"""A network of the shape in network.py as 8-bit arrays, to and from a model's bytes."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bank import SPEAKER_BANK
from network import ATTENTION, BANDS, EMBEDDING, TRUNK, VARIANCE_FLOOR
from numpy.typing import NDArray
from spkv.convert import writer
from spkv.convert.writer import Code, Function, Graph, Operand, Operation, Type, Window

Floats = NDArray[np.float32]
PLANES, FRAMES_IN_PLANES = 4, 2


@dataclass
class QuantisedLayer:
    weights: NDArray[np.int8]  # (outputs, time taps, frequency taps, inputs)
    scales: Floats
    biases: Floats
    skip_scales: Floats  # empty unless it is residual


@dataclass
class QuantisedNetwork:
    layers: list[QuantisedLayer]
    logit_scale: Floats
    value_scales: Floats
    projection: NDArray[np.int8]  # (pooled, embedding)
    projection_scales: Floats
    projection_biases: Floats


def windows() -> Iterator[Window]:
    """What each layer reads."""
    inputs, bands = PLANES, BANDS
    for shape in TRUNK + ATTENTION:
        if shape.flatten:
            inputs, bands = inputs * bands, 1
        bands, (band_taps, time_taps) = (bands - 1) // shape.stride[0] + 1, shape.taps
        stride, run, lead = (inputs * n for n in (shape.stride[0], band_taps, band_taps // 2))
        yield Window(time_taps, shape.dilation, bands, stride, run, lead)
        inputs = shape.outputs


def empty_graph() -> Graph:
    return Graph(SPEAKER_BANK.filters, SPEAKER_BANK.low_hz, SPEAKER_BANK.high_hz)


def add_layers(graph: Graph, layers: list[QuantisedLayer]) -> None:
    """Tensor i is the input of layer i."""
    source = graph.add_tensor(Type.LEVELS, PLANES * BANDS, FRAMES_IN_PLANES)
    graph.operations.append(Operation(Code.PLANES, source))
    for layer, shape, window in zip(layers, TRUNK + ATTENTION, windows(), strict=True):
        _, width, period = graph.tensors[-1]
        out = graph.add_tensor(Type.LEVELS, window.bands * shape.outputs, period * shape.stride[1])
        op = Operation(
            Code.CONVOLVE, out, source, inputs=width, outputs=shape.outputs, window=window
        )
        op.scales, op.shifts, op.extra = layer.scales, layer.biases, layer.skip_scales
        op.weights = writer.packed(layer.weights)
        graph.operations.append(op)
        source = out


def to_bytes(net: QuantisedNetwork) -> bytes:
    graph, channels = empty_graph(), TRUNK[-1].outputs
    add_layers(graph, net.layers)
    values, logits = Operand(len(TRUNK)), Operand(len(net.layers))
    means = graph.add_tensor(Type.FLOATS, 2 * channels, writer.WHOLE_SEGMENT)
    deviations = Operand(means.tensor, channels)
    result = graph.add_tensor(Type.FLOATS, EMBEDDING, writer.WHOLE_SEGMENT)
    graph.operations += [
        Operation(Code.POOL, source=values, other=logits, inputs=channels,
                  offset=net.logit_scale.item()),
        Operation(Code.POOLED_MEAN, means, scales=net.value_scales),
        Operation(Code.POOLED_VARIANCE, deviations, scales=net.value_scales),
        Operation(Code.MAP, deviations, deviations, inputs=channels, function=Function.SQRT,
                  offset=VARIANCE_FLOOR),
        Operation(Code.PROJECT, result, means, inputs=2 * channels, outputs=EMBEDDING,
                  weights=net.projection, extra=net.projection_scales,
                  shifts=net.projection_biases),
    ]  # fmt: skip
    return writer.to_bytes(graph)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, writer.IDENTITY_START
        self.expect(writer.preamble(empty_graph()))

    def expect(self, fields: bytes) -> None:
        if not self.data.startswith(fields, self.position):
            raise ValueError("the model is not a network of the shape in network.py")
        self.position += len(fields)

    def align(self) -> None:
        self.position += -self.position % 64

    def take(self, kind: str, count: int) -> NDArray[Any]:
        array = np.frombuffer(self.data, kind, count, self.position)
        self.position += array.nbytes
        return array.copy()

    def operation(self) -> list[NDArray[Any]]:
        """Its weights, scales, shifts, extra array and offset."""
        offset = self.take("<f4", 19)[17:18]
        arrays = [self.take("<f4", self.take("<u4", 1).item()) for _ in range(3)]
        if count := self.take("<u4", 1).item():
            self.align()
        return [self.take("i1", count), *arrays, offset]


def unpacked(index: int, weights: NDArray[np.int8]) -> NDArray[np.int8]:
    shape = (TRUNK + ATTENTION)[index]
    rows = weights.reshape(shape.outputs // 16, -1, 16, 4).swapaxes(1, 2)
    return rows.reshape(shape.outputs, shape.taps[1], shape.taps[0], -1)


def read_format_1(reader: Reader) -> QuantisedNetwork:
    reader.expect(struct.pack("<3I", len(TRUNK + ATTENTION), len(TRUNK), EMBEDDING))
    layers, channels = [], TRUNK[-1].outputs
    for index, (shape, window) in enumerate(zip(TRUNK + ATTENTION, windows(), strict=True)):
        count, flags = shape.outputs, shape.residual + 2 * shape.flatten
        reader.expect(struct.pack("<7I", count, *shape.taps, *shape.stride, shape.dilation, flags))
        reader.align()
        weights = unpacked(index, reader.take("i1", count * window.taps * window.run))
        arrays = [reader.take("<f4", size) for size in (count, count, count * shape.residual)]
        layers.append(QuantisedLayer(weights, *arrays))
    return QuantisedNetwork(
        layers,
        reader.take("<f4", 1),
        reader.take("<f4", channels),
        reader.take("i1", 2 * channels * EMBEDDING).reshape(-1, EMBEDDING),
        reader.take("<f4", 2 * channels),
        reader.take("<f4", EMBEDDING),
    )


def read_format_2(reader: Reader) -> QuantisedNetwork:
    count = len(TRUNK + ATTENTION)
    reader.expect(struct.pack("<3I", 0, count + 3, count + 6))
    reader.take("<u4", 3 * (count + 3))
    _, *convolutions, pool, mean, _, _, project = (reader.operation() for _ in range(count + 6))
    layers = [QuantisedLayer(unpacked(i, op[0]), *op[1:4]) for i, op in enumerate(convolutions)]
    weights, _, biases, scales, _ = project
    net = QuantisedNetwork(layers, pool[4], mean[1], weights.reshape(-1, EMBEDDING), scales, biases)
    # All the rest is as this module writes it.
    end, reader.position = reader.position, writer.IDENTITY_START
    reader.expect(to_bytes(net)[reader.position : end])
    return net


def from_bytes(data: bytes) -> QuantisedNetwork:
    version = struct.unpack_from("<I", data, 8)[0]
    return (read_format_2 if version == writer.FORMAT else read_format_1)(Reader(data))

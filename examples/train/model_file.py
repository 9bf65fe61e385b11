"""A network as 8-bit arrays, to and from the model format of docs/formats.md."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from bank import SPEAKER_BANK
from network import ATTENTION, BANDS, EMBEDDING, TRUNK
from numpy.typing import NDArray

Floats = NDArray[np.float32]
HEADER = 32  # the container's, and the fingerprint
MEL, HANN, NETWORK, FRONTEND_REVISION = 2, 1, 3, 1
SLOPES = 45  # between the filters that a telephone line passes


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


@dataclass
class Colouring:
    centre: Floats
    root: Floats  # the Cholesky factor of the covariance


def fnv1a(data: bytes | bytearray) -> bytes:
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return value.to_bytes(8, "little")


def preamble() -> bytes:
    bank = SPEAKER_BANK
    features = (MEL, bank.filters, 1, 18, bank.low_hz, bank.high_hz, 25, HANN, 0.97)
    counts = (NETWORK, len(TRUNK + ATTENTION), len(TRUNK), EMBEDDING)
    return struct.pack("<I12sI9d4I", 10, b"embedding", FRONTEND_REVISION, *features, *counts)


def layer_header(index: int, position: int) -> bytes:
    shape = (TRUNK + ATTENTION)[index]
    flags = shape.residual + 2 * shape.flatten
    fields = struct.pack("<7I", shape.outputs, *shape.taps, *shape.stride, shape.dilation, flags)
    return fields + bytes(-(position + len(fields)) % 64)


def to_bytes(net: QuantisedNetwork, colouring: Colouring) -> bytes:
    data = bytearray(HEADER) + preamble()
    for index, layer in enumerate(net.layers):
        data += layer_header(index, len(data))
        data += layer.weights.reshape(len(layer.weights) // 16, 16, -1, 4).swapaxes(1, 2).tobytes()
        data += layer.scales.tobytes() + layer.biases.tobytes() + layer.skip_scales.tobytes()
    for array in list(vars(net).values())[1:]:
        data += array.tobytes()
    data += struct.pack("<I", SLOPES) + colouring.centre.tobytes() + colouring.root.tobytes()
    data[24:HEADER] = fnv1a(data[HEADER:])
    data += struct.pack("<I", 0)  # calibrations
    data[:24] = struct.pack("<8sIIQ", b"SPKVMODL", 1, 0, len(data) + 8)
    return bytes(data + fnv1a(data))


def from_bytes(data: bytes) -> tuple[QuantisedNetwork, Colouring]:
    position = HEADER

    def expect(fields: bytes) -> None:
        nonlocal position
        if not data.startswith(fields, position):
            raise ValueError("the model is not a network of the shape in network.py")
        position += len(fields)

    def take(kind: str, *shape: int) -> NDArray[Any]:
        nonlocal position
        array = np.frombuffer(data, kind, int(np.prod(shape)), position)
        position += array.nbytes
        return array.reshape(shape).copy()

    expect(preamble())
    layers, inputs, bands = [], 4, BANDS
    for index, shape in enumerate(TRUNK + ATTENTION):
        expect(layer_header(index, position))
        if shape.flatten:
            inputs, bands = inputs * bands, 1
        count, (band_taps, time_taps) = shape.outputs, shape.taps
        packed = take("i1", count // 16, time_taps * band_taps * inputs // 4, 16, 4)
        weights = packed.swapaxes(1, 2).reshape(count, time_taps, band_taps, inputs)
        arrays = [take("<f4", size) for size in (count, count, count * shape.residual)]
        layers.append(QuantisedLayer(weights, *arrays))
        inputs, bands = count, (bands - 1) // shape.stride[0] + 1
    net = QuantisedNetwork(
        layers, take("<f4", 1), take("<f4", inputs), take("i1", 2 * inputs, EMBEDDING),
        take("<f4", 2 * inputs), take("<f4", EMBEDDING),
    )  # fmt: skip
    expect(struct.pack("<I", SLOPES))
    return net, Colouring(take("<f4", SLOPES), take("<f4", SLOPES, SLOPES))

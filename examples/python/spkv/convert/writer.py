"""Model format 2, as docs/networks.md describes it. Every network is saved through this."""

import struct
from dataclasses import astuple, dataclass, field
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FORMAT = 2
IDENTITY_START = 32  # after the container's header and the fingerprint
WHOLE_SEGMENT = 65536  # the period of a tensor with one row
NO_FLOOR = float(np.finfo(np.float32).min)
CHANNEL_STEP = 16

Type = IntEnum("Type", "FLOATS LEVELS SCALED_LEVELS", start=0)
Function = IntEnum("Function", "NONE SIGMOID TANH SQRT", start=0)
Flag = IntFlag("Flag", "REFLECT NARROW MULTIPLY UNBIASED")
Code = IntEnum(
    "Code",
    "PLANES LOGS QUANTISE CONVOLVE MAP MEAN VARIANCE PROJECT POOL POOLED_MEAN POOLED_VARIANCE",
    start=0,
)


class Tensor(NamedTuple):
    type: Type
    width: int
    period: int


class Operand(NamedTuple):
    tensor: int
    first: int = 0


ABSENT = Operand(4096)


@dataclass(frozen=True)
class Window:
    """What a convolution reads: taps in time, and for each band a run of columns."""

    taps: int = 0
    dilation: int = 0
    bands: int = 0
    band_stride: int = 0
    run: int = 0
    lead: int = 0


@dataclass
class Operation:
    code: Code
    out: Operand = ABSENT
    source: Operand = ABSENT
    other: Operand = ABSENT
    inputs: int = 0
    outputs: int = 0
    flags: int = 0
    function: Function = Function.NONE
    window: Window = field(default_factory=Window)
    offset: float = 0
    floor: float = NO_FLOOR
    scales: Array | None = None
    shifts: Array | None = None
    extra: Array | None = None
    weights: Array | None = None


@dataclass
class Recipe:
    """Mel powers as another toolkit computes them from frames of 400 samples at 16 kHz."""

    removes_mean: bool
    preemphasis: float
    window: Array
    filters: Array  # (filters, bins of the transform)

    @property
    def points(self) -> int:
        return 2 * (int(self.filters.shape[1]) - 1)


@dataclass
class Graph:
    filters: int
    low_hz: float
    high_hz: float
    recipe: Recipe | None = None  # without one, the library's own front end
    tensors: list[Tensor] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)

    def add_tensor(self, kind: Type, width: int, period: int) -> Operand:
        self.tensors.append(Tensor(kind, width, period))
        return Operand(len(self.tensors) - 1)


def packed(weights: Array) -> Array:
    """A convolution's levels, which have an output to each row, in the order of the kernels."""
    return weights.reshape(len(weights) // CHANNEL_STEP, CHANNEL_STEP, -1, 4).swapaxes(1, 2)


def wide_hash(data: bytes | bytearray) -> bytes:
    basis, prime, width = 0xCBF29CE484222325, 0x100000001B3, 64
    words, streams = np.frombuffer(bytes(data), "<u4"), np.full(width, basis, "<u8")
    for first in range(0, len(words), width):
        some = words[first : first + width]
        streams[: len(some)] = (streams[: len(some)] ^ some) * np.uint64(prime)
    value = basis
    for byte in streams.tobytes():
        value = (value ^ byte) * prime % 2**64
    return value.to_bytes(8, "little")


def counted_floats(values: Array | None) -> bytes:
    floats = np.asarray([] if values is None else values, "<f4")
    return struct.pack("<I", floats.size) + floats.tobytes()


def preamble(graph: Graph) -> bytes:
    """The strategy, the front end's revision and options, and the model's kind."""
    mel, hann, network = 2, 1, 3
    options = (mel, graph.filters, 1, 18, graph.low_hz, graph.high_hz, 25, hann, 0.97)
    return struct.pack("<I12sI9dI", 10, b"embedding", 1, *options, network)


def recipe_bytes(recipe: Recipe | None) -> bytes:
    if recipe is None:
        return struct.pack("<I", 0)
    data = struct.pack("<IIf", recipe.points, recipe.removes_mean, recipe.preemphasis)
    data += recipe.window.astype("<f4").tobytes()
    for weights in recipe.filters:
        first = int(np.argmax(weights > 0))
        data += struct.pack("<I", first) + counted_floats(np.trim_zeros(weights))
    return data


def append_operation(data: bytearray, op: Operation) -> None:
    data += struct.pack("<9I", op.code, op.flags, op.function, *op.out, *op.source, *op.other)
    data += struct.pack("<8I2f", op.inputs, op.outputs, *astuple(op.window), op.offset, op.floor)
    for values in (op.scales, op.shifts, op.extra):
        data += counted_floats(values)
    weights = b"" if op.weights is None else op.weights.astype("i1").tobytes()
    data += struct.pack("<I", len(weights))
    if weights:
        data += bytes(-len(data) % 64) + weights + bytes(-len(weights) % 4)


def to_bytes(graph: Graph) -> bytes:
    """A model without calibrations."""
    data = bytearray(IDENTITY_START) + preamble(graph) + recipe_bytes(graph.recipe)
    data += struct.pack("<II", len(graph.tensors), len(graph.operations))
    for tensor in graph.tensors:
        data += struct.pack("<3I", *tensor)
    for operation in graph.operations:
        append_operation(data, operation)
    fingerprint = wide_hash(data[IDENTITY_START:])
    data += struct.pack("<I", 0)
    data[:IDENTITY_START] = (
        struct.pack("<8sIIQ", b"SPKVMODL", FORMAT, 0, len(data) + 8) + fingerprint
    )
    return bytes(data + wide_hash(data))

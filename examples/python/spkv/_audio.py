"""Audio as users hold it, turned into what a handle is fed."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi

Audio = ArrayLike | bytes | bytearray | memoryview
"""An array or a tensor of floats, int16 or int32; or bytes or uint8, with an encoding."""
Encoding = Literal["s16", "f32", "ulaw", "alaw"]

MOST_CHANNELS = 32
_LINEAR = {"s16": "<i2", "f32": "<f4"}
_LIBRARY_ENCODINGS = {None: 2, "s16": 2, "f32": 2, "ulaw": 3, "alaw": 4}


def _as_array(audio: Any) -> NDArray[Any]:
    if isinstance(audio, bytes):
        return np.frombuffer(audio, np.uint8)
    if hasattr(audio, "detach"):
        # A tensor may have a gradient, lie on a GPU, or be of a type that numpy lacks.
        audio = audio.detach().cpu()
        audio = audio.float() if audio.is_floating_point() else audio
    array = np.asarray(audio)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"audio is samples, not {type(audio).__name__} of {array.dtype}")
    return array


def channels_of(audio: Audio) -> int:
    """Of a whole recording. Its channels are columns, unless there are too many for that."""
    shape = audio.shape if hasattr(audio, "shape") else _as_array(audio).shape
    if shape is None or len(shape) != 2:
        return 1
    return int(shape[0] if shape[0] <= MOST_CHANNELS < shape[1] else shape[1])


def recordings_in(takes: Any) -> Iterable[Audio]:
    """One recording, or each of many."""
    if isinstance(takes, bytes) or hasattr(takes, "__array__"):
        return [takes]
    is_samples = isinstance(takes, Sequence) and len(takes) > 0 and isinstance(takes[0], Real)
    return [takes] if is_samples else takes


class Format:
    """What a handle is fed. Unless it is G.711, that is float32, which holds any int16 exactly."""

    def __init__(self, rate: float, channels: int, encoding: Encoding | None) -> None:
        if not (0 <= rate < 1 << 32 and rate == int(rate) and 0 <= channels < 1 << 32):
            raise ValueError(f"{channels} channels at {rate} Hz is no audio format")
        if encoding not in _LIBRARY_ENCODINGS:
            raise ValueError(f"the encoding is 's16', 'f32', 'ulaw' or 'alaw', not {encoding!r}")
        self.channels, self.encoding = channels, encoding
        self.struct = _abi.AudioFormat(int(rate), channels, _LIBRARY_ENCODINGS[encoding])

    def _unpack(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        kind = np.dtype(_LINEAR.get(self.encoding or "", "u1"))
        if len(data) % (kind.itemsize * self.channels):
            raise ValueError(
                f"{len(data)} bytes end within a sample of {self.channels} channel(s) of"
                f" {self.encoding}; keep the rest for the next call"
            )
        return np.ascontiguousarray(data).view(kind).reshape(-1, self.channels)

    def _in_columns(self, array: NDArray[Any]) -> NDArray[Any]:
        if array.ndim == 1 == self.channels or array.shape[1:] == (self.channels,):
            return array
        if array.ndim == 2 and len(array) == self.channels:
            return array.T
        raise ValueError(f"audio of shape {array.shape} is not {self.channels} channel(s)")

    def samples(self, audio: Audio) -> NDArray[Any]:
        """Contiguous, with one row of channels for each instant."""
        array = _as_array(audio)
        if self.encoding and array.dtype == np.uint8 and array.ndim == 1:
            array = self._unpack(array)
        array, kind = self._in_columns(array), array.dtype
        if self.encoding in ("ulaw", "alaw"):
            if kind != np.uint8:
                raise TypeError(f"{self.encoding} audio is bytes or uint8, not {kind}")
            return np.ascontiguousarray(array)
        if kind.kind == "f":
            return np.require(array, np.float32, ["C", "ALIGNED"])
        if kind.kind == "i" and kind.itemsize in (2, 4):
            unit = np.float32(-1 / np.iinfo(kind).min)
            return np.multiply(array, unit, dtype=np.float32, order="C")
        raise TypeError(
            f"audio is float, int16 or int32, not {kind}; bytes and uint8 need an encoding, such"
            " as encoding='s16' or 'ulaw'"
        )

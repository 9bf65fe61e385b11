"""Errors, handles and the conversions that every class needs."""

import ctypes
import dataclasses
import os
import threading
from collections.abc import Mapping
from ctypes import byref, c_void_p
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._abi import FUNCTIONS

Audio = NDArray[Any]
"""int16, float, or uint8 with an encoding; one row of channels for each instant, or one channel."""
Encoding = Literal["ulaw", "alaw"]
OptionValues = Mapping[str, float | str]
AnyPath = str | os.PathLike[str]

HandleType = TypeVar("HandleType", bound="Handle")
Record = TypeVar("Record")


class Error(Exception):
    """A call failed. `status` names the cause, such as "not-found" or "too-little"."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[1])


# An exception cannot cross the library, so a callback leaves it here for the call to raise.
pending = threading.local()


def call(name: str, *arguments: Any) -> None:
    error = _abi.Error()
    status = FUNCTIONS[name](*arguments, byref(error))
    if raised := pending.__dict__.pop("exception", None):
        raise raised
    if status:
        raise Error(
            FUNCTIONS["status_name"](status).decode(), error.message.decode(errors="replace")
        )


def create(name: str, *arguments: Any) -> c_void_p:
    pointer = c_void_p()
    call(name, *arguments, byref(pointer))
    return pointer


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return text.encode(errors="surrogateescape")


def record(kind: type[Record], struct: Any) -> Record:
    """The dataclass whose fields have the struct's names."""
    values = {}
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        value = getattr(struct, field.name)
        if field.name in ("decision", "reason"):
            value = FUNCTIONS[f"{field.name}_name"](value)
        values[field.name] = value.decode() if field.type is str else field.type(value)  # type: ignore[operator]
    return kind(**values)


class Handle:
    """Freed by close(), at the end of a `with` block, or when it is collected."""

    _kind: ClassVar[str]
    _pointer: c_void_p | None = None

    @classmethod
    def _wrap(cls: type[HandleType], pointer: c_void_p) -> HandleType:
        handle = cls.__new__(cls)
        handle._pointer = pointer
        return handle

    @property
    def _as_parameter_(self) -> c_void_p | None:
        return self._pointer

    def _call(self, name: str, *arguments: Any) -> None:
        if self._pointer is None:
            raise Error("state", f"the {self._kind} is closed")
        call(f"{self._kind}_{name}", self._pointer, *arguments)

    def _create(self, name: str, *arguments: Any) -> c_void_p:
        pointer = c_void_p()
        self._call(name, *arguments, byref(pointer))
        return pointer

    def _describe(self, name: str, kind: type[Record], struct: Any) -> Record:
        self._call(name, byref(struct))
        return record(kind, struct)

    def close(self, _functions: Mapping[str, Any] = FUNCTIONS) -> None:
        pointer, self._pointer = self._pointer, None
        _functions[f"{self._kind}_free"](pointer)

    def __del__(self) -> None:
        self.close()

    def __enter__(self: HandleType) -> HandleType:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {self._kind} cannot be copied or pickled")


def pointer_of(handle: Handle | None) -> c_void_p | None:
    """For an optional argument, where a closed handle must not pass for none."""
    if handle is not None and handle._pointer is None:
        raise Error("state", f"the {handle._kind} is closed")
    return None if handle is None else handle._pointer


class Bytes(Handle):
    _kind = "bytes"

    def copy(self) -> bytes:
        return ctypes.string_at(FUNCTIONS["bytes_data"](self), FUNCTIONS["bytes_size"](self))


class Options(Handle):
    _kind = "options"

    def __init__(self, values: OptionValues) -> None:
        self._pointer = create("options_create")
        for name, value in values.items():
            key = encoded(name.replace("_", "-"))
            if isinstance(value, str):
                self._call("set_text", key, encoded(value))
            else:
                self._call("set_number", key, value)


class Format:
    """What a handle is fed. Unless it is G.711, that is float32, which holds any int16 exactly."""

    def __init__(self, rate: int, channels: int, encoding: Encoding | None) -> None:
        if not (0 <= rate < 1 << 32 and 0 <= channels < 1 << 32):
            raise ValueError(f"{channels} channels at {rate} Hz is no audio format")
        self.channels, self.companded = channels, encoding is not None
        self.struct = _abi.AudioFormat(rate, channels, {None: 2, "ulaw": 3, "alaw": 4}[encoding])

    def samples(self, audio: Audio) -> Audio:
        audio = np.asarray(audio)
        if audio.ndim not in (1, 2) or channels_of(audio) != self.channels:
            raise ValueError(f"audio of shape {audio.shape} is not {self.channels} channel(s)")
        if self.companded and audio.dtype == np.uint8:
            return np.ascontiguousarray(audio)
        if not self.companded and audio.dtype.kind == "f":
            return np.ascontiguousarray(audio, np.float32)
        if not self.companded and audio.dtype in (np.int16, np.int32):
            unit = np.float32(-1 / np.iinfo(audio.dtype).min)
            return np.multiply(audio, unit, dtype=np.float32, order="C")
        raise TypeError(
            f"audio is float, int16 or int32, or uint8 with an encoding; not {audio.dtype}"
        )


def channels_of(audio: Audio) -> int:
    return np.shape(audio)[1] if np.ndim(audio) == 2 else 1

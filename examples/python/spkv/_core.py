"""Handles, and the conversions that every class needs."""

import ctypes
import dataclasses
import operator
import os
from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from functools import partial
from typing import Any, TypeVar

from . import _abi
from ._abi import FUNCTIONS
from ._audio import Audio, Encoding, Format, channels_of
from ._calls import Error, Guarded, Turns, guarded, pending

__all__ = [
    "AnyPath", "Audio", "Bytes", "Encoding", "Error", "Format", "Handle", "OptionValues", "Options",
    "call", "channels_of", "create", "encoded", "guarded", "pending", "pointer_of", "record",
]  # fmt: skip

OptionValues = Mapping[str, float | str]
AnyPath = str | os.PathLike[str]

HandleType = TypeVar("HandleType", bound="Handle")
Record = TypeVar("Record")


def call(name: str, *arguments: Any) -> None:
    error = _abi.Error()
    status = FUNCTIONS[name](*arguments, byref(error))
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


class Owned(c_void_p):
    """Freed once neither its handle nor any call that is under way refers to it."""

    free: Callable[[], object] = int  # does nothing
    # Not a Python method, in which Ctrl-C would be swallowed and the handle never freed.
    __del__: Any = property(operator.attrgetter("free"))


class Borrowed(c_void_p):
    """Keeps an Owned alive, as does any ctypes struct or array that it is put in."""

    _kind: str


_SHARED_BY_THREADS = {"bytes", "options", "model", "calibration", "voiceprint", "store"}


class Handle(Guarded):
    """Freed by close(), at the end of a `with` block, or when it is collected."""

    _owned: Owned | None = None

    def __new__(cls: type[HandleType], *_: Any, **__: Any) -> HandleType:
        handle = super().__new__(cls)
        handle._turns = None if cls._kind in _SHARED_BY_THREADS else Turns()
        handle._has_readers = cls._kind == "gallery"
        return handle

    @classmethod
    def _wrap(cls: type[HandleType], pointer: c_void_p) -> HandleType:
        handle = cls.__new__(cls)
        handle._pointer = pointer
        return handle

    @property
    def _pointer(self) -> c_void_p:
        owned = self._owned
        if owned is None:
            raise Error("state", f"the {self._kind} is closed")
        return owned

    @_pointer.setter
    def _pointer(self, pointer: c_void_p) -> None:
        owned = Owned(pointer.value)
        owned.free = partial(FUNCTIONS[f"{self._kind}_free"].raw, pointer.value)
        self._owned = owned

    @property
    def _as_parameter_(self) -> c_void_p:
        return self._pointer

    def _call(self, name: str, *arguments: Any) -> None:
        call(f"{self._kind}_{name}", self, *arguments)

    def _create(self, name: str, *arguments: Any) -> c_void_p:
        pointer = c_void_p()
        self._call(name, *arguments, byref(pointer))
        return pointer

    def _describe(self, name: str, kind: type[Record], struct: Any) -> Record:
        _owner_of_its_text = self._pointer
        self._call(name, byref(struct))
        return record(kind, struct)

    def close(self) -> None:
        """A call that another thread has begun runs to its end, and later ones raise."""
        self._owned = None

    def __enter__(self: HandleType) -> HandleType:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {self._kind} cannot be copied or pickled")


def pointer_of(handle: Handle | None) -> c_void_p | None:
    """For a struct, an array or an optional argument. It takes no lock."""
    if handle is None:
        return None
    if not isinstance(handle, Handle):
        raise TypeError(f"a handle is needed, not {type(handle).__name__}")
    pointer = Borrowed.from_buffer(handle._pointer)
    pointer._kind = handle._kind
    return pointer


class Bytes(Handle):
    _kind = "bytes"

    def copy(self) -> bytes:
        # ctypes.string_at takes its size as an int, and so stops at 2 GiB.
        pointer = self._pointer
        size = FUNCTIONS["bytes_size"](pointer)
        return bytes((ctypes.c_char * size).from_address(FUNCTIONS["bytes_data"](pointer) or 0))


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

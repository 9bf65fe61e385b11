"""Voiceprints in a file."""

import os
from collections.abc import Collection, Mapping
from ctypes import CFUNCTYPE, byref, c_char_p, c_void_p
from typing import Any

from ._abi import declare, i32, ptr, text, u64
from ._core import AnyPath, Bytes, Handle, create, encoded, pointer_of
from ._data import Calibration, Model, Voiceprint

IdCallback = CFUNCTYPE(i32, ptr, text)

_CALLS: dict[str, list[Any]] = {
    "store_open": [text, i32, ptr],
    "store_put": [ptr, text, ptr, ptr, i32],
    "store_put_batch": [ptr, ptr, ptr, u64, ptr, i32],
    "store_update": [ptr, text, ptr, ptr],
    "store_get": [ptr, text, ptr, ptr],
    "store_remove": [ptr, text],
    "store_remove_batch": [ptr, ptr, u64],
    "store_list": [ptr, IdCallback, ptr],
    "store_put_calibration": [ptr, ptr],
    "store_export": [ptr, ptr, u64, ptr],
    "store_import": [ptr, ptr, u64, i32],
}
declare(_CALLS, {})


def _id_array(ids: Collection[str]) -> Any:
    return (c_char_p * len(ids))(*map(encoded, ids))


class Store(Handle):
    """One SQLite file that threads and processes can share; in memory without a path."""

    _kind = "store"

    def __init__(self, path: AnyPath | None = None, create_missing: bool = False) -> None:
        name = None if path is None else encoded(os.fspath(path))
        self._pointer = create("store_open", name, create_missing)

    def put(
        self,
        speaker: str,
        voiceprint: Voiceprint,
        model: Model | None = None,
        replace: bool = False,
    ) -> None:
        """`model` is needed unless it is built in or is in the store already."""
        self._call("put", encoded(speaker), voiceprint, pointer_of(model), replace)

    def put_batch(
        self,
        voiceprints: Mapping[str, Voiceprint],
        model: Model | None = None,
        replace: bool = False,
    ) -> None:
        """All of them or none."""
        pointers = (c_void_p * len(voiceprints))(*map(pointer_of, voiceprints.values()))
        self._call(
            "put_batch", _id_array(voiceprints), pointers, len(pointers), pointer_of(model), replace
        )

    def update(self, speaker: str, old: Voiceprint, updated: Voiceprint) -> None:
        """Raises Error, with the status "conflict", if the stored one is no longer `old`."""
        self._call("update", encoded(speaker), old, updated)

    def get(self, speaker: str) -> tuple[Voiceprint, Model]:
        """The voiceprint, and the model to verify it with."""
        voiceprint = c_void_p()
        model = self._create("get", encoded(speaker), byref(voiceprint))
        return Voiceprint._wrap(voiceprint), Model._wrap(model)

    def remove(self, *speakers: str) -> None:
        self._call("remove_batch", _id_array(speakers), len(speakers))

    def ids(self) -> list[str]:
        found: list[bytes] = []

        def collect(_: int, speaker: bytes) -> int:
            found.append(speaker)
            return 0

        self._call("list", IdCallback(collect), None)
        return [speaker.decode() for speaker in found]

    def put_calibration(self, calibration: Calibration) -> None:
        self._call("put_calibration", calibration)

    def export_bytes(self, speakers: Collection[str] | None = None) -> bytes:
        ids = None if speakers is None else _id_array(speakers)
        return Bytes._wrap(self._create("export", ids, len(speakers or ()))).copy()

    def import_bytes(self, data: bytes, replace: bool = False) -> None:
        self._call("import", bytes(data), len(data), replace)

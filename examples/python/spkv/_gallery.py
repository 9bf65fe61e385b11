"""Many voiceprints, to search."""

from collections.abc import Iterator
from contextlib import suppress
from ctypes import byref
from dataclasses import dataclass
from typing import Any

from ._abi import FUNCTIONS, HANDLE_ARGUMENTS, _struct, declare, ptr, text, u32, u64
from ._core import Handle, create, encoded, record
from ._data import Voiceprint
from ._setup import Setup
from ._store import Store

_Report = _struct(reloaded=u32, put=u64, removed=u64, on_other_models=u64, damaged=u64)

_CALLS: dict[str, list[Any]] = {
    "gallery_create": [ptr, ptr],
    "gallery_add": [ptr, text, ptr],
    "gallery_replace": [ptr, text, ptr],
    "gallery_remove": [ptr, text],
    "gallery_add_store": [ptr, ptr],
    "gallery_add_sample": [ptr, ptr, u32],
    "gallery_follow": [ptr, ptr, u32, u32, ptr],
    "gallery_copy_id": [ptr, u64, ptr, u32],
}
HANDLE_ARGUMENTS.update(
    gallery_replace={2: "voiceprint"}, gallery_add_sample={1: "store"}, gallery_follow={1: "store"}
)
declare(
    _CALLS,
    {"gallery_count": [u64, ptr], "gallery_id": [text, ptr, u64], "gallery_index": [u64, ptr, u64]},
)


@dataclass(frozen=True)
class GalleryReport:
    """What one call of follow() did. spkv.h describes the fields."""

    reloaded: bool
    put: int
    removed: int
    on_other_models: int
    damaged: int


class Gallery(Handle):
    """Many voiceprints, laid out for search. It can change while other threads search it."""

    _kind = "gallery"

    def __init__(self, setup: Setup | None = None) -> None:
        self._pointer = create("gallery_create", setup)

    def add(self, speaker: str, voiceprint: Voiceprint) -> None:
        self._call("add", encoded(speaker), voiceprint)

    def replace(self, speaker: str, voiceprint: Voiceprint) -> None:
        """Adds it, in place of any that the speaker has."""
        self._call("replace", encoded(speaker), voiceprint)

    def remove(self, speaker: str) -> None:
        self._call("remove", encoded(speaker))

    def add_store(self, store: Store) -> None:
        self._call("add_store", store)

    def add_sample(self, store: Store, most: int = 64) -> None:
        """A fixed choice of the store's speakers who fit the set-up. Quick in any store."""
        self._call("add_sample", store, most)

    def follow(self, store: Store, share: int = 0, shares: int = 1) -> GalleryReport:
        """Loads the store's speakers who fit the set-up, and later only what has changed."""
        report = _Report()
        self._call("follow", store, share, shares, byref(report))
        return record(GalleryReport, report)

    def __len__(self) -> int:
        return int(FUNCTIONS["gallery_count"](self))

    def __getitem__(self, index: int) -> str:
        """The id that a result's index names. IndexError if that member has left."""
        if index < 0:
            index = FUNCTIONS["gallery_index"](self, len(self) + index)
        # Changes wait for this call, and ctypes copies the string within it.
        speaker = FUNCTIONS["gallery_id"](self, index)
        if speaker is None:
            raise IndexError(f"no member has the index {index}")
        return str(speaker.decode())

    def __iter__(self) -> Iterator[str]:
        for position in range(len(self)):
            with suppress(IndexError):
                yield self[FUNCTIONS["gallery_index"](self, position)]

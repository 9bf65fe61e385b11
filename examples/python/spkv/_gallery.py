"""Many voiceprints, to search."""

from typing import Any

from ._abi import FUNCTIONS, declare, ptr, text, u32, u64
from ._core import Handle, create, encoded
from ._data import Voiceprint
from ._setup import Setup
from ._store import Store

_CALLS: dict[str, list[Any]] = {
    "gallery_create": [ptr, ptr],
    "gallery_add": [ptr, text, ptr],
    "gallery_add_store": [ptr, ptr],
    "gallery_add_sample": [ptr, ptr, u32],
}
declare(_CALLS, {"gallery_count": [u64, ptr], "gallery_id": [text, ptr, u64]})


class Gallery(Handle):
    """Many voiceprints, laid out for search."""

    _kind = "gallery"

    def __init__(self, setup: Setup | None = None) -> None:
        self._pointer = create("gallery_create", setup)

    def add(self, speaker: str, voiceprint: Voiceprint) -> None:
        self._call("add", encoded(speaker), voiceprint)

    def add_store(self, store: Store) -> None:
        self._call("add_store", store)

    def add_sample(self, store: Store, most: int = 64) -> None:
        """A fixed choice of the store's speakers who fit the set-up. Quick in any store."""
        self._call("add_sample", store, most)

    def __len__(self) -> int:
        return int(FUNCTIONS["gallery_count"](self))

    def __getitem__(self, index: int) -> str:
        return str(FUNCTIONS["gallery_id"](self, range(len(self))[index]).decode())

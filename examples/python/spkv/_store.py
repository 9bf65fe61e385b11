"""Voiceprints in a file or on a server."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_void_p
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._abi import HANDLE_ARGUMENTS, _struct, declare, i32, ptr, text, u32, u64
from ._calls import expect_kind, guarded
from ._core import AnyPath, Bytes, Error, Handle, create, encoded, pointer_of
from ._data import Calibration, Model, Voiceprint

if TYPE_CHECKING:
    from ._verify import Session

_Speaker = _struct(
    takes=u32, model_fingerprint=u64, strategy=text, speech_seconds=c_double, id=text, damage=text
)
IdCallback = CFUNCTYPE(i32, ptr, text)
SpeakerCallback = CFUNCTYPE(i32, ptr, POINTER(_Speaker))

_CALLS: dict[str, list[Any]] = {
    "store_open": [text, i32, ptr],
    "store_put": [ptr, text, ptr, ptr, i32],
    "store_put_batch": [ptr, ptr, ptr, u64, ptr, i32],
    "store_update": [ptr, text, ptr, ptr],
    "store_update_with_model": [ptr, text, ptr, ptr, ptr],
    "store_get": [ptr, text, ptr, ptr],
    "store_get_model": [ptr, u64, ptr],
    "store_count": [ptr, ptr],
    "store_survey": [ptr, u64, SpeakerCallback, ptr],
    "store_remove": [ptr, text],
    "store_remove_batch": [ptr, ptr, u64],
    "store_list": [ptr, IdCallback, ptr],
    "store_put_calibration": [ptr, ptr],
    "store_export": [ptr, ptr, u64, ptr],
    "store_import": [ptr, ptr, u64, i32],
}
HANDLE_ARGUMENTS["store_update_with_model"] = {2: "voiceprint", 3: "voiceprint", 4: "model"}
declare(_CALLS, {})


@dataclass(frozen=True)
class SpeakerInfo:
    """`damage` is None, or says why the speaker cannot be verified."""

    id: str
    model_fingerprint: int
    strategy: str
    takes: int
    speech_seconds: float
    damage: str | None


def _described(speaker: Any) -> SpeakerInfo:
    return SpeakerInfo(
        speaker.id.decode(),
        speaker.model_fingerprint,
        speaker.strategy.decode(errors="replace"),
        speaker.takes,
        speaker.speech_seconds,
        speaker.damage and speaker.damage.decode(errors="replace"),
    )


def _id_array(ids: Iterable[str]) -> Any:
    texts = [encoded(speaker) for speaker in ids]
    return (c_char_p * len(texts))(*texts)


class Store(Handle):
    """An SQLite file or a postgresql:// address; in memory without either.

    Threads can share one. After a fork, open it again.
    """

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
        for voiceprint in voiceprints.values():
            expect_kind(voiceprint, "voiceprint")
        # The list keeps them alive, even if another thread closes one.
        held = [pointer_of(voiceprint) for voiceprint in voiceprints.values()]
        pointers = (c_void_p * len(held))(*held)
        self._call(
            "put_batch", _id_array(voiceprints), pointers, len(pointers), pointer_of(model), replace
        )

    def update(
        self, speaker: str, old: Voiceprint, updated: Voiceprint, model: Model | None = None
    ) -> None:
        """Raises Error, with the status "conflict", if the stored one is no longer `old`."""
        self._call("update_with_model", encoded(speaker), old, updated, pointer_of(model))

    def change(self, speaker: str, how: Callable[[Voiceprint], Voiceprint]) -> Voiceprint:
        """Stores what `how` makes of the voiceprint, again if someone else changed it meanwhile."""
        while True:
            old = self._voiceprint(speaker)
            updated = how(old)
            try:
                self.update(speaker, old, updated)
                return updated
            except Error as error:
                if error.status != "conflict":
                    raise

    def adapt(self, speaker: str, session: "Session") -> Voiceprint:
        """Learns from a finished session. Error "other-voice" unless it is a clear accept."""
        return self.change(speaker, session.adapt)

    def _voiceprint(self, speaker: str) -> Voiceprint:
        voiceprint = c_void_p()
        self._call("get", encoded(speaker), byref(voiceprint), None)
        return Voiceprint._wrap(voiceprint)

    def get(self, speaker: str) -> tuple[Voiceprint, Model]:
        """The voiceprint, and the model to verify it with."""
        voiceprint = c_void_p()
        model = self._create("get", encoded(speaker), byref(voiceprint))
        return Voiceprint._wrap(voiceprint), Model._wrap(model)

    def model(self, fingerprint: int) -> Model:
        """With the store's calibrations."""
        return Model._wrap(self._create("get_model", fingerprint))

    def remove(self, *speakers: str) -> None:
        self._call("remove_batch", _id_array(speakers), len(speakers))

    def ids(self) -> list[str]:
        found: list[bytes] = []

        def collect(_: int, speaker: bytes) -> None:
            found.append(speaker)

        self._call("list", IdCallback(guarded(collect)), None)
        return [speaker.decode() for speaker in found]

    def speakers(self) -> list[SpeakerInfo]:
        """Who is on which model, and who is damaged."""
        found: list[SpeakerInfo] = []

        def collect(_: int, pointer: Any) -> None:
            found.append(_described(pointer.contents))

        self._call("survey", 0, SpeakerCallback(guarded(collect)), None)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids())

    def __len__(self) -> int:
        count = u64()
        self._call("count", byref(count))
        return count.value

    def __bool__(self) -> bool:
        """True even if it is empty, as for a file."""
        return True

    def __contains__(self, speaker: object) -> bool:
        if not isinstance(speaker, str) or "\0" in speaker:
            return False
        try:
            self._voiceprint(speaker)
        except Error as error:
            if error.status in ("not-found", "argument", "limit"):
                return False
            if error.status != "damaged":
                raise
        return True

    def put_calibration(self, calibration: Calibration) -> None:
        self._call("put_calibration", calibration)

    def export_bytes(self, speakers: str | Iterable[str] | None = None) -> bytes:
        """One speaker, several, or everyone."""
        named = [speakers] if isinstance(speakers, str) else speakers
        ids = None if named is None else _id_array(named)
        return Bytes._wrap(self._create("export", ids, len(ids or ()))).copy()

    def import_bytes(self, data: bytes, replace: bool = False) -> None:
        data = bytes(data)
        self._call("import", data, len(data), replace)

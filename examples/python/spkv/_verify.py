"""Enrolling, verifying and identifying."""

import ctypes
import warnings
from collections.abc import Iterable
from ctypes import byref, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._audio import Audio, Encoding, Format, channels_of, recordings_in
from ._calls import Error, expect_kind, taking_turns
from ._core import Handle, create, record
from ._data import Voiceprint
from ._gallery import Gallery
from ._setup import Setup


@dataclass(frozen=True)
class Result:
    """True only for an accept. spkv.h describes the fields."""

    decision: str
    reason: str
    speaker_stopped: bool
    score: float
    raw_score: float
    llr: float
    speech_seconds: float
    needed_seconds: float
    snr_db: float
    first_sample: int
    end_sample: int
    narrowband: bool
    is_final: bool
    still_talking: bool
    changes: int
    change_sample: int

    def __bool__(self) -> bool:
        return self.decision == "accept"


_RESULT_ROW = np.dtype(_abi.Result)


def _results(count: int) -> Any:
    results = (_abi.Result * max(count, 1))()
    results[0].size = ctypes.sizeof(_abi.Result)
    return results


class Listener(Handle):
    def __init__(
        self,
        rate: float,
        setup: Setup | None = None,
        channels: int = 1,
        encoding: Encoding | None = None,
    ) -> None:
        self._format = Format(rate, channels, encoding)
        self._pointer = create(f"{self._kind}_create", setup, byref(self._format.struct))

    @property
    def _as_parameter_(self) -> c_void_p:
        # A strategy's feed cannot tell the library that it has missed some rows.
        if self._missed_callback:
            raise Error(
                "state", f"the {self._kind} lost audio when its strategy raised; start again"
            )
        return self._pointer

    def feed(self, audio: Audio) -> None:
        samples = self._format.samples(audio)
        self._call("feed", samples.ctypes.data, len(samples))


class Session(Listener):
    """Listens to one speaker. Results can be read at any time, and are final after finish()."""

    _kind = "session"

    @classmethod
    def of(
        cls, audio: Audio, rate: float, setup: Setup | None = None, encoding: Encoding | None = None
    ) -> "Session":
        """A finished session that has heard one whole recording."""
        session = cls(rate, setup, channels_of(audio), encoding)
        session.feed(audio)
        session.finish()
        return session

    def finish(self) -> None:
        self._call("finish")

    def reset(self) -> None:
        def forget() -> None:
            self._missed_callback = False
            self._call("reset")

        taking_turns([self], self, forget)

    def continue_(self) -> None:
        """Reopens a finished session for another utterance of the same attempt."""
        self._call("continue")

    def verify(self, voiceprint: Voiceprint, peers: Gallery | None = None) -> Result:
        """`peers` are other speakers of the site, who can raise the threshold."""
        result = _abi.Result()
        if peers is None:
            self._call("verify", voiceprint, byref(result))
        else:
            self._call("verify_among", voiceprint, peers, byref(result))
        return record(Result, result)

    def verify_each(self, gallery: Gallery) -> NDArray[np.void]:
        """A structured array with the fields of spkv_result, one row for each of the gallery."""
        expect_kind(gallery, "gallery")

        def score() -> NDArray[np.void]:
            results = _results(len(gallery))
            self._call("verify_each", gallery, results, len(results))
            return np.frombuffer(results, _RESULT_ROW, len(gallery))

        return taking_turns([self, gallery], self, score)

    def identify(self, gallery: Gallery, best: int = 1) -> list[tuple[str, Result]]:
        """The best matches; none without speech. Only the first can be an accept."""

        def search() -> list[tuple[str, Result]]:
            results, count = _results(best), ctypes.c_uint64()
            self._call("identify", gallery, results, len(results), byref(count))
            found = results[: count.value]
            return [(gallery[r.index], record(Result, r)) for r in found if r.speech_seconds]

        return taking_turns([self, gallery], self, search)

    def embedding(self) -> NDArray[np.float32]:
        values, count = np.empty(512, np.float32), ctypes.c_uint32()
        self._call("embedding", values.ctypes.data, len(values), byref(count))
        return values[: count.value].copy()

    def adapt(self, voiceprint: Voiceprint) -> Voiceprint:
        """Raises Error, with the status "other-voice", unless this is a clear accept."""
        return Voiceprint._wrap(self._create("adapt", voiceprint))


@dataclass(frozen=True)
class Progress:
    percent: int
    reason: str
    takes: int
    speech_seconds: float
    needed_seconds: float


class Enrollment(Listener):
    """Collects takes of one speaker, and says how much more it needs."""

    _kind = "enrollment"

    def resume(self, voiceprint: Voiceprint) -> None:
        self._call("resume", voiceprint)

    def end_take(self) -> None:
        self._call("end_take")

    def add_session(self, session: Session) -> None:
        self._call("add_session", session)

    @property
    def progress(self) -> Progress:
        return self._describe("report", Progress, _abi.Progress())

    def finish(self) -> Voiceprint:
        return Voiceprint._wrap(self._create("finish"))


def enroll(
    takes: Audio | Iterable[Audio],
    rate: float,
    setup: Setup | None = None,
    encoding: Encoding | None = None,
) -> Voiceprint:
    """A voiceprint from one recording, or a list of them.

    A take that is silent, too noisy, clipped or of several voices is left out with a warning,
    unless all are.
    """
    refused: dict[int, Error] = {}
    with Enrollment._wrap(create("enrollment_create", setup, None)) as enrollment:
        for index, take in enumerate(recordings_in(takes)):
            try:
                enrollment.add_session(Session.of(take, rate, setup, encoding))
            except Error as error:
                if error.status != "too-little":
                    raise
                refused[index] = error
        if refused and not enrollment.progress.takes:
            raise refused[0]
        for index, cause in refused.items():
            warnings.warn(f"takes[{index}] is left out: {cause}", stacklevel=2)
        return enrollment.finish()


def verify(
    voiceprint: Voiceprint,
    audio: Audio,
    rate: float,
    setup: Setup | None = None,
    encoding: Encoding | None = None,
) -> Result:
    return Session.of(audio, rate, setup, encoding).verify(voiceprint)


def move(
    voiceprint: Voiceprint, audio: Audio, rate: float, old: Setup | None, new: Setup | None
) -> Voiceprint:
    """Enrols under `new` from a recording that the voiceprint clearly accepts under `old`."""
    form = Format(rate, channels_of(audio), None)
    samples = form.samples(audio)
    recording = byref(form.struct), samples.ctypes.data, len(samples)
    return Voiceprint._wrap(create("voiceprint_move", voiceprint, old, new, *recording))


def embed(
    audio: Audio, rate: float, setup: Setup | None = None, encoding: Encoding | None = None
) -> NDArray[np.float32]:
    """The voice as a unit vector."""
    return Session.of(audio, rate, setup, encoding).embedding()


def score_matrix(
    voiceprints: Iterable[Voiceprint],
    clips: Iterable[Audio],
    rate: float,
    setup: Setup | None = None,
    encoding: Encoding | None = None,
) -> NDArray[np.float64]:
    """Scores, with a row for each clip and a column for each voiceprint."""
    with Gallery(setup) as gallery:
        for voiceprint in voiceprints:
            gallery.add("-", voiceprint)
        rows = [
            Session.of(clip, rate, setup, encoding).verify_each(gallery)["score"].copy()
            for clip in clips
        ]
        return np.array(rows, np.float64).reshape(len(rows), len(gallery))

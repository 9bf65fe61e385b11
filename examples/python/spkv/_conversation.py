"""Who spoke when."""

import ctypes
import operator
from ctypes import byref
from dataclasses import dataclass
from typing import Any

from ._abi import HANDLE_ARGUMENTS, _struct, declare, ptr, u32, u64
from ._audio import Audio, Encoding, Format, channels_of
from ._core import create
from ._gallery import Gallery
from ._setup import Setup
from ._verify import Listener, Session

_CALLS: dict[str, list[Any]] = {
    "diarizer_create": [ptr, ptr, u32, ptr],
    "diarizer_feed": [ptr, ptr, u64],
    "diarizer_finish": [ptr, ptr, ptr],
    "diarizer_turns": [ptr, ptr, u64],
    "diarizer_session": [ptr, u32, ptr],
}
HANDLE_ARGUMENTS["diarizer_create"] = {0: "setup"}
declare(_CALLS, {"diarizer_free": [None, ptr]})

_Turn = _struct(speaker=u32, first_sample=u64, end_sample=u64)


def _unsigned(number: int, name: str) -> int:
    """ctypes would wrap it around."""
    if not 0 <= operator.index(number) < 1 << 32:
        raise ValueError(f"{name} cannot be {number}")
    return int(number)


@dataclass(frozen=True)
class Turn:
    speaker: int
    """From 0, in the order in which they first speak."""
    start: float
    """In seconds, as is `end`."""
    end: float
    first_sample: int
    end_sample: int
    name: str | None = None
    """The speaker's id, if a gallery was given and accepts them."""


class Diarizer(Listener):
    """Finds the turns of one recording. `speakers` is how many there are, if that is known."""

    _kind = "diarizer"

    def __init__(
        self,
        rate: float,
        setup: Setup | None = None,
        channels: int = 1,
        encoding: Encoding | None = None,
        *,
        speakers: int | None = None,
    ) -> None:
        self._format = Format(rate, channels, encoding)
        wanted = _unsigned(speakers or 0, "speakers")
        self._pointer = create("diarizer_create", setup, byref(self._format.struct), wanted)

    def finish(self, gallery: Gallery | None = None) -> list[Turn]:
        """Ends the audio, and returns the turns in the order of time. It can be called again."""
        speakers, count = u32(), u64()
        self._call("finish", byref(speakers), byref(count))
        turns = (_Turn * max(count.value, 1))()
        turns[0].size = ctypes.sizeof(_Turn)
        self._call("turns", turns, len(turns))
        names = {} if gallery is None else self._names(speakers.value, gallery)
        rate = self._format.struct.rate
        spans = [
            (turn.speaker, turn.first_sample, turn.end_sample) for turn in turns[: count.value]
        ]
        return [Turn(who, a / rate, b / rate, a, b, names.get(who)) for who, a, b in spans]

    def session(self, speaker: int) -> Session:
        """A finished session of that speaker's voice alone, to enrol, verify or identify."""
        session = Session._wrap(self._create("session", _unsigned(speaker, "speaker")))
        session._format = self._format
        return session

    def _names(self, speakers: int, gallery: Gallery) -> dict[int, str]:
        """Voices that were told apart are not one person, so an id goes to the likeliest."""
        accepted = [
            (result.llr, name, speaker)
            for speaker in range(speakers)
            for name, result in self.session(speaker).identify(gallery)
            if result
        ]
        likeliest = {name: speaker for _, name, speaker in sorted(accepted)}
        return {speaker: name for name, speaker in likeliest.items()}


def diarize(
    audio: Audio,
    rate: float,
    setup: Setup | None = None,
    encoding: Encoding | None = None,
    *,
    speakers: int | None = None,
    gallery: Gallery | None = None,
) -> list[Turn]:
    """The turns of one whole recording."""
    with Diarizer(rate, setup, channels_of(audio), encoding, speakers=speakers) as diarizer:
        diarizer.feed(audio)
        return diarizer.finish(gallery)

"""Calibrating on labelled clips, as the tool does."""

from collections.abc import Callable, Iterable, Sequence
from ctypes import byref, c_char_p, c_uint32, c_void_p
from typing import Any

from . import _abi
from ._audio import Audio, Format, channels_of
from ._calls import Error
from ._core import Handle, call, create, encoded
from ._data import Calibration
from ._setup import Setup

Recording = tuple[Audio, float]
"""Samples and their rate, as soundfile.read returns them."""
Clips = Sequence[tuple[str, Callable[[], Recording]]]
"""For each clip, its speaker and a function that loads it."""

_CANCELLED = 16


def _make_sound(recording: Recording, place: Any) -> None:
    audio, rate = recording
    form = Format(rate, channels_of(audio), None)
    samples = form.samples(audio)
    call("sound_create", byref(form.struct), samples.ctypes.data, len(samples), place)


class _Sound(Handle):
    _kind = "sound"

    def __init__(self, recording: Recording) -> None:
        pointer = c_void_p()
        _make_sound(recording, byref(pointer))
        self._pointer = pointer


def _array(kind: Any, values: Sequence[object]) -> Any:
    return (kind * len(values))(*values)


def calibrate(
    setup: Setup | None,
    populations: Sequence[Clips],
    cohort: Clips = (),
    noises: Iterable[Recording] = (),
    impulses: Iterable[Recording] = (),
    threads: int = 1,
    progress: Callable[[float], object] = lambda done: None,
) -> Calibration:
    """Only the speakers of one population meet. Loaders and `progress` run on any thread."""
    parts = [*enumerate(populations), (_abi.COHORT, cohort)]
    clips = [(number, *clip) for number, some in parts for clip in some]
    banks = [list(map(_Sound, recordings)) for recordings in (noises, impulses)]
    # The library's own threads cannot raise, so what they meet waits here.
    raised: list[BaseException] = []

    def attempt(work: Callable[[], object]) -> int:
        try:
            work()
        except BaseException as exception:
            raised.append(exception)
        return _CANCELLED if raised else 0

    protocol = _abi.Protocol(
        threads=threads,
        clips=len(clips),
        speakers=_array(c_char_p, [encoded(speaker) for _, speaker, _ in clips]),
        read=_abi.ReadCallback(
            lambda _, index, place: attempt(lambda: _make_sound(clips[index][2](), place))
        ),
        populations=_array(c_uint32, [number for number, _, _ in clips]),
        progress=_abi.ProgressCallback(lambda _, done: attempt(lambda: progress(done))),
        noises=_array(c_void_p, [sound._pointer for sound in banks[0]]),
        impulses=_array(c_void_p, [sound._pointer for sound in banks[1]]),
        noise_count=len(banks[0]),
        impulse_count=len(banks[1]),
    )
    try:
        return Calibration._wrap(create("calibrate", setup, byref(protocol)))
    except Error:
        if raised:
            raise raised[0] from None
        raise

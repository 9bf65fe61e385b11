"""Making background models and calibrations."""

from collections.abc import Callable
from ctypes import byref

from . import _abi
from ._core import Audio, Format, Handle, Options, channels_of, create, encoded, guarded
from ._data import Calibration, Model, Voiceprint
from ._setup import Setup
from ._strategy import Strategy, address_of
from ._verify import Session


class Trainer(Handle):
    """Trains the background model that a strategy needs."""

    _kind = "trainer"

    def __init__(self, strategy: str | Strategy, **options: float | str) -> None:
        self._pointer = create("trainer_create", address_of(strategy), Options(options))

    def add(self, speaker: str, audio: Audio, rate: int) -> None:
        form = Format(rate, channels_of(audio), None)
        samples = form.samples(audio)
        self._call("add", encoded(speaker), byref(form.struct), samples.ctypes.data, len(samples))

    def finish(self, progress: Callable[[float], object] = lambda done: None) -> Model:
        """`progress` is told the share that is done, and can cancel by raising."""
        report = guarded(lambda _, done: progress(done), is_reported=True)
        return Model._wrap(self._create("finish", _abi.ProgressCallback(report), None))


class Calibrator(Handle):
    """Learns what scores mean. Add any cohort, then voiceprints, then sessions."""

    _kind = "calibrator"

    def __init__(self, setup: Setup | None = None) -> None:
        self._pointer = create("calibrator_create", setup)

    def add_cohort(self, voiceprint: Voiceprint) -> None:
        self._call("add_cohort", voiceprint)

    def add_voiceprint(self, speaker: str, voiceprint: Voiceprint, group: str = "") -> None:
        self._call("add_voiceprint", encoded(group), encoded(speaker), voiceprint)

    def add_session(self, speaker: str, session: Session, group: str = "") -> None:
        self._call("add_session", encoded(group), encoded(speaker), session)

    def finish(self) -> Calibration:
        return Calibration._wrap(self._create("finish"))

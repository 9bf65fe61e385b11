"""The immutable handles, which can be shared between threads, saved and pickled."""

import os
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _abi
from ._core import AnyPath, Bytes, Handle, create, encoded

SavedType = TypeVar("SavedType", bound="Saved")


class Saved(Handle):
    @classmethod
    def from_bytes(cls: type[SavedType], data: bytes) -> SavedType:
        data = bytes(memoryview(data))
        return cls._wrap(create(f"{cls._kind}_from_bytes", data, len(data)))

    def to_bytes(self) -> bytes:
        return Bytes._wrap(self._create("to_bytes")).copy()

    def save(self, path: AnyPath) -> None:
        """Replaces the file whole or not at all."""
        Bytes._wrap(self._create("to_bytes"))._call("save", encoded(os.fspath(path)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)


@dataclass(frozen=True)
class CalibrationInfo:
    cohort: int
    model_fingerprint: int
    strategy: str
    strictest_rate: float


class Calibration(Saved):
    """A cohort and a map from scores to decisions."""

    _kind = "calibration"

    @property
    def info(self) -> CalibrationInfo:
        return self._describe("describe", CalibrationInfo, _abi.CalibrationInfo())


@dataclass(frozen=True)
class ModelInfo:
    dimension: int
    fingerprint: int
    strategy: str
    filters: int
    bands: int
    mixtures: int
    calibrations: int


class Model(Saved):
    """Feature settings, a network or background model, and default calibrations."""

    _kind = "model"

    @classmethod
    def builtin(cls, name: str = "embedding") -> "Model":
        return cls._wrap(create("model_builtin", encoded(name)))

    @classmethod
    def from_file(cls, path: AnyPath) -> "Model":
        return cls._wrap(create("model_from_file", encoded(os.fspath(path))))

    @property
    def info(self) -> ModelInfo:
        return self._describe("describe", ModelInfo, _abi.ModelInfo())

    def with_calibration(self, calibration: Calibration) -> "Model":
        return Model._wrap(self._create("with_calibration", calibration))


@dataclass(frozen=True)
class VoiceprintInfo:
    takes: int
    model_fingerprint: int
    strategy: str
    speech_seconds: float


class Voiceprint(Saved):
    """One speaker under one model."""

    _kind = "voiceprint"

    @property
    def info(self) -> VoiceprintInfo:
        return self._describe("describe", VoiceprintInfo, _abi.VoiceprintInfo())

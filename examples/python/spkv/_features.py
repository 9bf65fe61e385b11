"""Feature extraction on its own."""

from ctypes import byref, c_uint64
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._abi import FUNCTIONS
from ._audio import Audio, Encoding, Format, channels_of
from ._calls import taking_turns
from ._core import Handle, Options, OptionValues, create, pointer_of
from ._data import Model


class Features(NamedTuple):
    rows: NDArray[np.float32]
    """One every 10 ms."""
    speech: NDArray[np.float32]
    """The probability of speech in each."""


class Extractor(Handle):
    """Streams audio into the model's features, or into what the options say."""

    _kind = "extractor"

    def __init__(
        self,
        rate: float,
        options: OptionValues | None = None,
        model: Model | None = None,
        channels: int = 1,
        encoding: Encoding | None = None,
    ) -> None:
        self._format = Format(rate, channels, encoding)
        self._pointer = create(
            "extractor_create",
            pointer_of(model),
            Options(options or {}),
            byref(self._format.struct),
        )

    def _run(self, name: str, count: int, *arguments: Any) -> Features:
        return taking_turns([self], self, lambda: self._write_rows(name, count, *arguments))

    def _write_rows(self, name: str, count: int, *arguments: Any) -> Features:
        capacity, written = FUNCTIONS["extractor_capacity"](self, count), c_uint64()
        rows = np.empty((capacity, FUNCTIONS["extractor_dimension"](self)), np.float32)
        speech = np.empty(capacity, np.float32)
        self._call(name, *arguments, rows.ctypes.data, speech.ctypes.data, capacity, byref(written))
        return Features(rows[: written.value], speech[: written.value])

    def feed(self, audio: Audio) -> Features:
        samples = self._format.samples(audio)
        return self._run("feed", len(samples), samples.ctypes.data, len(samples))

    def finish(self) -> Features:
        """The remaining rows. The extractor is then ready for another recording."""
        return self._run("finish", 0)


def extract(
    audio: Audio,
    rate: float,
    options: OptionValues | None = None,
    model: Model | None = None,
    encoding: Encoding | None = None,
) -> Features:
    """The features of one whole recording."""
    with Extractor(rate, options, model, channels_of(audio), encoding) as extractor:
        return Features(
            *map(np.concatenate, zip(extractor.feed(audio), extractor.finish(), strict=True))
        )

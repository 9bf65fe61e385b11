"""The training speech without its long pauses, decoded once and kept in the work folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
import torch
from bank import SPEAKER_BANK
from corpus import Clip, by_speaker
from files import Samples, read_audio, save
from numpy.typing import NDArray

RATE = 16000
HOP = RATE // 100
# Another speed shifts pitch and formants so far that it makes a new voice.
SPEEDS = (1.0, 0.91, 1.1, 0.83, 1.2)
PAUSE_DEPTH = 10**-3.0
PAUSE_MARGIN = 15
LEVEL = 1000  # a clip's root mean square, as it is stored


@dataclass
class Speech:
    """Samples `bounds[s]` to `bounds[s + 1]` are speaker `s`'s.

    Voice `v` is speaker `v % speakers` at speed `SPEEDS[v // speakers]`.
    """

    samples: NDArray[np.int16]
    bounds: NDArray[np.int64]

    @property
    def speakers(self) -> int:
        return len(self.bounds) - 1

    def of(self, speaker: int) -> NDArray[np.int16]:
        return self.samples[self.bounds[speaker] : self.bounds[speaker + 1]]


def run_of(sound: NDArray[np.generic], count: int, random: np.random.Generator) -> Samples:
    """`count` samples from a random place on, wrapping around at the end."""
    start = random.integers(len(sound))
    tail = sound[start : start + count]
    rest = np.resize(sound[: count - len(tail)], count - len(tail))
    return np.concatenate([tail, rest], dtype=np.float32)


def resampled(samples: Samples, rate: float) -> Samples:
    converted: Samples = samples if rate == RATE else soxr.resample(samples, rate, RATE)
    return converted


def read_sound(path: Path) -> Samples:
    return resampled(*read_audio(path))


def read_speech(path: Path) -> Samples:
    """Drops long pauses, as a session does."""
    samples = read_sound(path)
    energy = np.sqrt(SPEAKER_BANK.powers(samples, RATE)).mean(axis=1) ** 2
    if not energy.any():
        raise ValueError(f"{path} is silent")
    loud = energy > np.quantile(energy, 0.95) * PAUSE_DEPTH
    near = np.convolve(loud, np.ones(2 * PAUSE_MARGIN + 1))[PAUSE_MARGIN:-PAUSE_MARGIN] > 0
    kept: Samples = samples[: len(near) * HOP][np.repeat(near, HOP)]
    return kept


def speakers_of(clips: list[Clip]) -> Iterator[list[Path]]:
    """Each speaker's files, in the order in which speakers are numbered."""
    return ([path for _, path in own] for _, own in sorted(by_speaker(clips).items()))


def load_speech(clips: list[Clip], path: Path) -> Speech:
    if not path.exists():
        speakers = []
        for files in speakers_of(clips):
            levelled = [clip * (LEVEL / clip.std()) for clip in map(read_speech, files)]
            speakers.append(torch.from_numpy(np.concatenate(levelled)).clamp(-32767, 32767).short())
        save((torch.cat(speakers), torch.tensor([0, *map(len, speakers)]).cumsum(0)), path)
    return Speech(*(tensor.numpy() for tensor in torch.load(path, mmap=True)))

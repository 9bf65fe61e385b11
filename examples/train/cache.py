"""Mel powers of every training clip at every speed, computed once and kept in the work folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import torch
from bank import SPEAKER_BANK
from corpus import Clip
from numpy.typing import NDArray
from torch import Tensor

# Telling the extractor a wrong rate shifts pitch and formants: each speed is a new speaker.
SPEEDS = (1.0, 0.91, 1.1, 0.83, 1.2)
PAUSE_DEPTH = 10**-3.0

Samples = NDArray[np.float32]


@dataclass
class Speech:
    """All frames end to end. Rows `bounds[c]` to `bounds[c + 1]` belong to class `c`."""

    frames: Tensor
    bounds: Tensor
    speeds: int

    @property
    def speakers(self) -> int:
        return (len(self.bounds) - 1) // self.speeds


def read_audio(path: Path) -> tuple[NDArray[np.float32], int]:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return samples.mean(axis=1), rate


def trimmed(powers: NDArray[np.float32], margin: int = 15) -> NDArray[np.float32]:
    """Drops long pauses, as a session does, and brings the clip to unit level."""
    energy = np.sqrt(powers).mean(axis=1) ** 2
    loud = energy > np.quantile(energy, 0.95) * PAUSE_DEPTH
    near = np.convolve(loud, np.ones(2 * margin + 1))[margin:-margin] > 0
    kept: NDArray[np.float32] = powers[near]
    return kept / np.float32(kept.mean() + 1e-20) if len(kept) else kept


def sound_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


def reverberated(samples: Samples, rate: int, rooms: list[tuple[Samples, int]]) -> Samples:
    """Through a random room, made a little larger or smaller. Mel powers only approximate this."""
    response, own_rate = rooms[int(torch.randint(len(rooms), ()))]
    places = np.arange(
        0, len(response), own_rate / rate * float(torch.empty(()).uniform_(0.8, 1.3))
    )
    pair = [torch.from_numpy(x) for x in (samples, response[places.astype(int)])]
    size = -(-(len(samples) + len(places)) // 16384) * 16384
    heard = torch.fft.irfft(torch.fft.rfft(pair[0], size) * torch.fft.rfft(pair[1], size))
    echoed: Samples = (heard[: len(samples)] / (heard.abs().max() + 1e-9)).numpy()
    return echoed


def load_speech(clips: list[Clip], path: Path, rooms: Path | None = None) -> Speech:
    """With a folder of `rooms`, every clip is heard through them."""
    if not path.exists():
        responses = list(map(read_audio, sound_files(rooms))) if rooms else []
        speakers = {speaker: i for i, speaker in enumerate(sorted({s for s, _ in clips}))}
        classes: list[list[Tensor]] = [[] for _ in range(len(SPEEDS) * len(speakers))]
        for speaker, file in clips:
            samples, rate = dry = read_audio(file)
            for i, speed in enumerate(SPEEDS):
                if responses and i % 2 == 0:
                    samples = reverberated(*dry, responses)
                powers = trimmed(
                    SPEAKER_BANK.powers(samples, min(max(round(rate * speed), 8000), 192000))
                )
                classes[i * len(speakers) + speakers[speaker]].append(
                    torch.from_numpy(powers).bfloat16()
                )
        lengths = torch.tensor([0] + [sum(map(len, parts)) for parts in classes])
        frames = torch.cat([part for parts in classes for part in parts])
        save({"frames": frames, "bounds": lengths.cumsum(0)}, path)
    return Speech(**torch.load(path, mmap=True), speeds=len(SPEEDS))


def save(state: object, path: Path) -> None:
    """Writes whole or not at all, so that an interrupted run can resume."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)

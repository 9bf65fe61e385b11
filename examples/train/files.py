"""Reading sounds, and saving work so that it can be resumed."""

from pathlib import Path

import numpy as np
import soundfile
import torch
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def read_audio(path: Path) -> tuple[Samples, int]:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return samples.mean(axis=1), rate


def sound_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


def save(state: object, path: Path) -> None:
    """Writes whole or not at all."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)

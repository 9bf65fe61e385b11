"""The features that each maker's networks were trained on."""

from dataclasses import dataclass

import numpy as np

from .writer import Array, Recipe

RATE, FRAME, HIGH_HZ = 16000, 400, 8000
KALDI_FLOOR = float(np.finfo(np.float32).eps)


@dataclass
class Features:
    recipe: Recipe
    low_hz: float
    floor: float
    share_of_peak: float = 0  # a second floor, under the segment's greatest power
    log_factor: float = 1

    def powers(self, samples: Array) -> Array:
        """What the library's front end makes of samples at RATE."""
        frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME)[:: RATE // 100]
        if self.recipe.removes_mean:
            frames = frames - frames.mean(axis=1, keepdims=True)
        frames = frames - self.recipe.preemphasis * np.hstack([frames[:, :1], frames[:, :-1]])
        bins = np.fft.rfft(frames * self.recipe.window, self.recipe.points)
        return np.asarray(np.square(abs(bins)) @ self.recipe.filters.T)

    def logs(self, powers: Array) -> Array:
        floor = max(self.floor, self.share_of_peak * float(powers.max()))
        return np.asarray(np.log(np.maximum(powers, floor)), np.float32)

    def of_powers(self, powers: Array) -> Array:
        """The network's input for one segment."""
        logs = self.log_factor * self.logs(powers)
        return np.asarray(logs - logs.mean(axis=0), np.float32)


def mel(hertz: Array | float) -> Array:
    return np.asarray(np.log1p(hertz / 700))


def triangles(positions: Array, centres: Array, widths: Array) -> Array:
    return np.asarray(np.maximum(1 - abs(positions - centres[:, None]) / widths[:, None], 0))


def kaldi(filters: int, window: Array) -> Features:
    """Kaldi's fbank, without dither. Its triangles are straight in mel."""
    low_hz = 20
    corners = np.linspace(mel(low_hz), mel(HIGH_HZ), filters + 2)
    bins = mel(np.fft.rfftfreq(512, 1 / RATE))
    bank = triangles(bins, corners[1:-1], np.diff(corners)[:-1])
    bank[:, -1] = 0  # Kaldi leaves out the last bin
    return Features(Recipe(True, 0.97, window, bank), low_hz, KALDI_FLOOR)


def three_d_speaker(filters: int) -> Features:
    """Povey's window, on samples from -1 to 1, so that quiet bands reach the floor."""
    return kaldi(filters, np.hanning(FRAME) ** 0.85)


def wespeaker(filters: int) -> Features:
    """Hamming's window, on samples as 16-bit numbers."""
    return kaldi(filters, np.hamming(FRAME) * 32768)


def speechbrain(filters: int) -> Features:
    """Decibels. Each triangle is straight in hertz, and as wide on the right as on the left."""
    corners = 700 * np.expm1(np.linspace(0, mel(HIGH_HZ), filters + 2))
    bank = triangles(np.fft.rfftfreq(FRAME, 1 / RATE), corners[1:-1], np.diff(corners)[:-1])
    recipe = Recipe(False, 0, np.hamming(FRAME + 1)[:-1], bank)
    return Features(recipe, 0, 1e-10, share_of_peak=1e-8, log_factor=10 / np.log(10))


MAKERS = {"3d-speaker": three_d_speaker, "wespeaker": wespeaker, "speechbrain": speechbrain}

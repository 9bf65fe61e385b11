"""Crops of a voice as they might be heard on another day, in another place, on another device.

Rooms, noise and lines act on the waveform. Imitated on mel powers, they leave cues that the network
comes to rely on.
"""

from functools import cache
from pathlib import Path

import numpy as np
from bank import SPEAKER_BANK
from channels import Channels, Spectra
from files import Samples
from noises import backgrounds
from numpy.typing import NDArray
from scipy import fft
from speech import HOP, RATE, SPEEDS, Speech, run_of

Indices = NDArray[np.int64]
SPARE_FRAMES = 4  # those at a crop's end reach into the next crop
PITCH_SPREAD = 0.035
FORMANT_SPREAD = 0.012
ENVELOPE_HZ = 110  # smoothing that hides the harmonics
HERTZ = SPEAKER_BANK.centres_hz()


def from_db(decibels: NDArray[np.float64]) -> Samples:
    ratios: Samples = np.exp(decibels * 0.2302585, dtype=np.float32)
    return ratios


def root_mean_square(rows: Samples) -> Samples:
    level: Samples = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])[:, None]
    return level


def companded(samples: Samples, peaks: Samples) -> Samples:
    """As by 8-bit mu-law, with each row's highest sample at that share of full scale."""
    scale = 255 * peaks / (np.abs(samples).max(axis=1, keepdims=True) + 1e-9)
    step = np.float32(np.log(256) / 127)
    levels = np.rint(np.log1p(np.abs(samples) * scale) / step)
    decoded: Samples = np.copysign(np.expm1(levels * step), samples) / scale
    return decoded


def overdriven(samples: Samples, gain: float) -> Samples:
    saturated: Samples = np.tanh(samples * (gain / (np.abs(samples).max() + 1e-12)))
    return saturated


def with_formants_moved(powers: Samples, factor: float) -> Samples:
    """Moves the spectral envelope and leaves the harmonics where they are."""
    smoothing = np.exp(-0.5 * ((HERTZ[:, None] - HERTZ) / ENVELOPE_HZ) ** 2, dtype=np.float32)
    envelope = np.log(powers @ (smoothing / smoothing.sum(0)) + 1e-14)
    bands = np.arange(len(HERTZ))
    places = np.interp(HERTZ / factor, HERTZ, bands)
    change = np.maximum(1 - np.abs(bands[:, None] - places), 0) - np.eye(len(HERTZ))
    moved: Samples = powers * np.exp(envelope @ change.astype(np.float32))
    return moved


class Augmenter:
    def __init__(self, speech: Speech, noise: Path, microphones: Path, rooms: Path) -> None:
        """The paths are folders of noises and impulse responses."""
        self.speech = speech
        self.backgrounds = backgrounds(speech, noise)
        self.channels = cache(lambda size: Channels(microphones, rooms, size))
        self.random = np.random.default_rng(0)

    def some(self, probability: float, count: int) -> Indices:
        return np.flatnonzero(self.random.random(count) < probability)

    def spoken(self, voices: Indices, size: int, stretch: float) -> Spectra:
        speeds, speakers = np.divmod(voices, self.speech.speakers)
        spectra = np.zeros((len(voices), size // 2 + 1), np.complex64)
        for speed in np.unique(speeds):
            rows = np.flatnonzero(speeds == speed)
            count = fft.next_fast_len(round(size * SPEEDS[speed] * stretch) // 4) * 4
            crops = [run_of(self.speech.of(one), count, self.random) for one in speakers[rows]]
            kept = min(count, size) // 2 + 1
            spectra[rows, :kept] = fft.rfft(crops)[:, :kept] * np.float32(1 / 32768)
        return spectra

    def filter_some(self, spectra: Spectra, probability: float, responses: Spectra) -> None:
        # Different speakers then share a channel, which must not make them alike.
        few = self.random.integers(len(responses), size=4)
        for row in self.some(probability, len(spectra)):
            spectra[row] *= responses[self.random.choice(few)]

    def add_noise(self, crops: Samples, probability: float, least_db: int, most_db: int) -> None:
        levels = root_mean_square(crops)
        for row in self.some(probability, len(crops)):
            noise = self.backgrounds[self.random.integers(len(self.backgrounds))]
            gain = levels[row] * 10 ** (-self.random.uniform(least_db, most_db) / 20)
            crops[row] += run_of(noise, crops.shape[1], self.random) * gain

    def by_telephone(self, crops: Samples) -> Samples:
        count, size = crops.shape
        channels, half = self.channels(size), size // 4 + 1
        sent = fft.rfft(crops)[:, :half] * self.random.choice(channels.lines[:, :half], count)
        narrow, coded = fft.irfft(sent), self.some(0.8, count)
        narrow[coded] = companded(
            narrow[coded], from_db(self.random.uniform(-12, 0, (len(coded), 1)))
        )
        lower = fft.rfft(narrow)
        mirrored = np.concatenate([lower, lower[:, -2::-1].conj()], axis=1)
        heard: Samples = fft.irfft(mirrored * self.random.choice(channels.converters, count))
        return heard

    def recorded(self, spectra: Spectra, size: int) -> Samples:
        channels = self.channels(size)
        self.filter_some(spectra, 0.3, channels.rooms)
        self.filter_some(spectra, 0.15, channels.small_rooms)
        self.filter_some(spectra, 0.35, channels.microphones)
        self.filter_some(spectra, 0.6, channels.recorders)
        crops: Samples = fft.irfft(spectra)
        self.add_noise(crops, 0.45, -2, 22)
        self.add_noise(crops, 0.4, 20, 40)
        for row in self.some(0.04, len(crops)):
            crops[row] = overdriven(crops[row], self.random.uniform(1, 4))
        if len(rows := self.some(0.2, len(crops))):
            crops[rows] = self.by_telephone(crops[rows])
        crops *= 0.02 / (root_mean_square(crops) + 1e-12)
        return crops

    def processed(self, powers: Samples) -> Samples:
        """By a compressor, a noise reducer and an equaliser."""
        count, uniform = len(powers), self.random.uniform
        rows = self.some(0.3, count)
        energy = powers[rows].mean(axis=2, keepdims=True)
        relative = energy / (energy.mean(axis=1, keepdims=True) + 1e-20) + 0.01
        powers[rows] *= relative ** uniform(-0.4, 0.3, (len(rows), 1, 1)).astype(np.float32)
        rows = self.some(0.25, count)
        gated = powers[rows]
        threshold = gated.mean(axis=1, keepdims=True) * from_db(
            uniform(-30, -10, (len(rows), 1, 1))
        )
        powers[rows] = gated * (gated / (gated + threshold + 1e-20) + 0.02)
        orders = np.arange(1, len(HERTZ) // 2)
        ripples = np.cos(orders[:, None] * np.linspace(0, np.pi, len(HERTZ)))
        depths = self.random.standard_normal((count, len(orders))) / orders**0.7
        return powers * from_db(depths @ ripples * uniform(0, 3, (count, 1)))[:, None]

    def __call__(self, voices: Indices, frames: int) -> Samples:
        """Mel powers of one crop of each voice. All share one change of pitch, as on one day."""
        size = (frames + SPARE_FRAMES) * HOP
        pitch, formants = np.exp(self.random.normal(0, [PITCH_SPREAD, FORMANT_SPREAD]))
        crops = self.recorded(self.spoken(voices, size, pitch), size)
        powers = SPEAKER_BANK.powers(crops.ravel(), RATE)
        starts = np.arange(len(voices)) * (frames + SPARE_FRAMES)
        rows = powers[starts[:, None] + np.arange(frames)]
        return self.processed(with_formants_moved(rows, formants / pitch))

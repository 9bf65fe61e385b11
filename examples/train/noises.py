"""Backgrounds to speak against: recorded noises, babble and steady noise, each recoloured."""

from pathlib import Path

import numpy as np
from files import Samples, sound_files
from scipy import fft
from speech import RATE, Speech, read_sound, resampled, run_of

COUNT = 900
LENGTH = 1 << 16
BABBLE_SHARE = 0.3
STEADY_SHARE = 0.2


def babble(speech: Speech, random: np.random.Generator) -> Samples:
    talkers = random.integers(speech.speakers, size=random.choice([3, 4, 6, 8, 16]))
    voices = [run_of(speech.of(one), LENGTH, random) * random.uniform(0.4, 1) for one in talkers]
    crowd: Samples = np.sum(voices, axis=0)
    return crowd


def recoloured(noise: Samples, slope: float, random: np.random.Generator) -> Samples:
    """With a random spectrum about `slope`, and unit power below 4 kHz."""
    hertz = fft.rfftfreq(LENGTH, 1 / RATE)
    knots = random.normal(0, random.uniform(0, 1.2), random.integers(3, 14))
    ripple = np.interp(np.sqrt(hertz / hertz[-1]), np.linspace(0, 1, len(knots)), knots)
    spectrum = fft.rfft(noise) * np.exp(ripple) * (hertz + 50) ** slope * (hertz > 30)
    level = np.linalg.norm(spectrum[hertz < 4000]) * np.sqrt(2) / LENGTH
    coloured: Samples = fft.irfft(spectrum / (level + 1e-12)).astype(np.float32)
    return coloured


def backgrounds(speech: Speech, folder: Path) -> list[Samples]:
    random = np.random.default_rng(0)
    recorded = list(map(read_sound, sound_files(folder)))

    def one(kind: float) -> Samples:
        if kind < BABBLE_SHARE:
            return recoloured(babble(speech, random), 0, random)
        if kind < BABBLE_SHARE + STEADY_SHARE:
            hiss = random.standard_normal(LENGTH, dtype=np.float32)
            return recoloured(hiss, random.uniform(-1.25, 0), random)
        noise = run_of(recorded[random.integers(len(recorded))], 2 * LENGTH, random)
        return recoloured(resampled(noise, RATE * random.uniform(0.8, 1.3))[:LENGTH], 0, random)

    return [one(kind) for kind in random.random(COUNT)]

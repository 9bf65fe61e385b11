"""Sounds like speech, so that a network can be converted without any."""

import numpy as np

from .features import RATE
from .writer import Array


def made_up_voice(seed: int, seconds: float = 4.3) -> Array:
    """Syllables of a buzz through three moving resonances."""
    random, time = np.random.default_rng(seed), np.arange(int(seconds * RATE)) / RATE

    def wandering(low: float, high: float, per_second: int) -> Array:
        points = random.uniform(low, high, int(seconds * per_second) + 2)
        return np.asarray(np.interp(time * per_second, np.arange(len(points)), points))

    pitch = random.uniform(100, 220) * wandering(0.85, 1.15, 3)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    formants = [wandering(low, high, 7) for low, high in ((300, 800), (900, 2200), (2400, 3400))]
    voice = np.zeros_like(time)
    for harmonic in range(1, int(7500 / pitch.max())):
        gain = sum(1 / (1 + ((harmonic * pitch - formant) / 90) ** 2) for formant in formants)
        voice += gain * np.sin(harmonic * phase) / np.sqrt(harmonic)
    loudness = wandering(-0.4, 1, 9)
    hiss = random.normal(0, 1, len(time)) * (0.002 + 0.1 * np.maximum(-loudness, 0))
    return np.asarray(0.2 * (voice * np.maximum(loudness, 0) + hiss), np.float32)

"""Made-up sounds that are not a voice, for the VAD to learn from."""

import numpy as np
from numpy.typing import NDArray

RATE = 16000
Signal = NDArray[np.float64]


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def sinusoids(random: np.random.Generator, time: Signal) -> Signal:
    """One to three plain tones, as in beeps, ringing and DTMF, which may glide."""
    glide = random.choice([0, 0, 1]) * random.uniform(-0.4, 2) / time[-1]
    phase = 2 * np.pi * (time + glide * time**2 / 2)
    tones = [np.sin(phase * log_uniform(random, 60, 3800)) for _ in range(random.integers(1, 4))]
    return np.asarray(np.sum(tones, axis=0))


def buzz(random: np.random.Generator, time: Signal) -> Signal:
    """Harmonics with a fixed timbre: hum, motors, sirens and notes."""
    pitch = random.choice(
        [50, 60, 100, 120, log_uniform(random, 40, 1200), log_uniform(random, 80, 400)]
    )
    wobble = random.choice([0, 0, 0.01, 0.2]) * np.sin(
        2 * np.pi * log_uniform(random, 0.3, 8) * time
    )
    cycle = np.cumsum(pitch * (1 + wobble)) / RATE % 1
    orders = np.arange(1, max(2, min(int(4500 / pitch), int(random.integers(2, 90)))))
    gains = orders ** -random.uniform(0, 2) * np.exp(
        random.normal(0, random.uniform(0, 1), len(orders))
    )
    gains[1::2] *= random.choice([0, 1, 1])
    table = np.fft.irfft(
        np.concatenate([[0], gains * np.exp(6.3j * random.random(len(gains)))]), 4096
    )
    return np.asarray(table[(cycle * 4096).astype(int)])


def hiss(random: np.random.Generator, time: Signal) -> Signal:
    """Noise or clicks through a random filter."""
    source = random.standard_normal(len(time))
    if random.random() < 0.4:
        period = int(RATE / log_uniform(random, 1, 200))
        regular = np.arange(len(time)) % period == 0
        source = (
            regular * 1.0
            if random.random() < 0.5
            else source * (random.random(len(time)) < 1 / period)
        )
    spectrum = np.fft.rfft(source)
    knots = random.normal(0, random.uniform(0, 2.5), random.integers(2, 12))
    position = np.sqrt(np.linspace(0, 1, len(spectrum)))
    gains = np.exp(np.interp(position, np.linspace(0, 1, len(knots)), knots))
    return np.fft.irfft(spectrum * gains, len(time))


def sound(random: np.random.Generator, samples: int) -> NDArray[np.float32]:
    """A run of events of one kind, steady or in bursts."""
    kind = [sinusoids, buzz, buzz, hiss, hiss][random.integers(5)]
    pace, pause = log_uniform(random, 0.06, 4), random.choice([0, 0.3, 1])
    decay, tremolo = random.choice([0, 0, 3, 8]), random.choice([0, 0, 0.9]) * random.random()
    out, start = np.zeros(samples + 10 * RATE), int(random.choice([0, random.random()]) * RATE)
    while start < samples:
        time = np.arange(int(pace * random.uniform(0.7, 1.4) * RATE) // 256 * 256 + 256) / RATE
        event = kind(random, time)
        envelope = np.exp(-decay * time / time[-1]) * (
            1 + tremolo * np.sin(log_uniform(random, 6, 60) * time)
        )
        out[start : start + len(time)] += event / (np.abs(event).max() + 1e-9) * envelope
        start += int(len(time) * (1 + pause))
    return (out[:samples] * 0.2).astype(np.float32)

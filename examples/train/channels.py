"""Frequency responses of rooms, microphones, recorders and telephone lines, phase included."""

from pathlib import Path

import numpy as np
from files import Samples, sound_files
from numpy.typing import NDArray
from scipy import fft, signal
from speech import RATE, read_sound, resampled

Spectra = NDArray[np.complex64]
DRAWS = 400  # of each kind of filter
ROOM_DRAWS = 8  # from each measured room


def from_peak(response: Samples) -> Samples:
    return response[max(int(np.abs(response).argmax()) - 32, 0) :]


def room_variant(response: Samples, random: np.random.Generator) -> Samples:
    """A little larger or smaller, less echoing, and heard from nearer by."""
    room = from_peak(resampled(response, RATE * random.uniform(0.75, 1.3)))
    room = room * np.exp(-np.arange(len(room)) / RATE * random.choice([0, 0, 5, 20]))
    room[np.abs(room).argmax()] += np.linalg.norm(room) * random.choice([0, 0, 0.5, 1, 2])
    variant: Samples = room.astype(np.float32)
    return variant


def small_room(random: np.random.Generator) -> Samples:
    """A desk and near walls, and a short tail that is duller than the voice."""
    time = np.arange(RATE // 2) / RATE
    tail = random.standard_normal(len(time)) * np.exp(-6.9 * time / random.uniform(0.08, 0.5))
    tail[: random.integers(20, 160)] = 0
    echoes = tail / np.linalg.norm(tail)
    echoes[random.integers(6, 240, 5)] += random.normal(0, random.uniform(0, 0.7), 5)
    room: Samples = signal.sosfilt(butterworth(1, random.uniform(1000, 7000), "lowpass"), echoes)
    room[0] = 10 ** random.uniform(0, 1)
    return room


def impulse_response(*filters: NDArray[np.float64]) -> Samples:
    response: Samples = signal.sosfilt(np.concatenate(filters), signal.unit_impulse(4096))
    return response


def butterworth(order: int, hertz: float, kind: str) -> NDArray[np.float64]:
    sections: NDArray[np.float64] = signal.butter(order, hertz, kind, fs=RATE, output="sos")
    return sections


def recorder(random: np.random.Generator) -> Samples:
    """A low cut, a few resonances and at times a narrower band."""
    filters = [butterworth(random.choice([1, 2, 4]), random.uniform(20, 200), "highpass")]
    for hertz in np.exp(random.uniform(np.log(80), np.log(7000), 4)):
        through, poles = signal.iirpeak(hertz, random.uniform(1.8, 6), fs=RATE)
        zeros = poles + through * (10 ** random.uniform(-0.45, 0.45) - 1)
        filters.append(np.concatenate([zeros, poles])[None])
    if random.random() < 0.25:
        filters.append(butterworth(random.choice([4, 16]), random.uniform(4500, 7500), "lowpass"))
    return impulse_response(*filters)


def line(random: np.random.Generator) -> Samples:
    """A telephone's band; or nearly all that 8 kHz can hold."""
    low = random.uniform(200, 380) if random.random() < 0.7 else random.uniform(30, 200)
    return impulse_response(
        butterworth(random.choice([2, 3, 4, 6]), low, "highpass"),
        butterworth(random.choice([8, 16, 30]), random.uniform(3250, 3900), "lowpass"),
    )


def spectra(responses: list[Samples], size: int) -> Spectra:
    rows = np.array([fft.rfft(response, size) for response in responses], np.complex64)
    levelled: Spectra = rows / np.abs(rows).mean(axis=1, keepdims=True)
    return levelled


class Channels:
    """One table of responses for each kind, on the frequencies of a transform of `size`."""

    def __init__(self, microphones: Path, rooms: Path, size: int) -> None:
        random = np.random.default_rng(size)
        measured = list(map(read_sound, sound_files(rooms)))
        self.rooms = spectra([room_variant(room, random) for room in measured * ROOM_DRAWS], size)
        self.small_rooms = spectra([small_room(random) for _ in range(DRAWS)], size)
        self.microphones = spectra(
            [from_peak(read_sound(path)) for path in sound_files(microphones)], size
        )
        self.recorders = spectra([recorder(random) for _ in range(DRAWS)], size)
        self.lines = spectra([line(random) for _ in range(DRAWS)], size)
        # What follows 8 kHz audio lets more or less of its mirror image through.
        edges = [butterworth(order, 3900, "lowpass") for order in (8, 16, 30)]
        self.converters = spectra(list(map(impulse_response, edges)), size)
        brick_wall = fft.rfftfreq(size, 1 / RATE) < 4000
        self.converters = np.concatenate([self.converters, brick_wall[None]], dtype=np.complex64)

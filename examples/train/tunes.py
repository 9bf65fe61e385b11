"""Made-up tunes on every General MIDI instrument, played by FluidSynth.

Recorded game music has few bare melodies, and a lone reed, brass or choir is most like a voice.
"""

import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from files import Samples
from non_speech import RATE, log_uniform

SOUND_FONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
SECONDS = 6
TICKS = 100  # to a second
INSTRUMENTS = 120  # the rest are sound effects
DRUMS = 9
NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0
VIBRATO, REVERB, ALL_SOUND_OFF = 1, 91, 120
Event = tuple[float, list[int]]


def part(random: np.random.Generator, channel: int, beat: float) -> Iterator[Event]:
    """One player's notes or chords, which wander about a register."""
    if channel != DRUMS:
        yield 0, [PROGRAM | channel, random.integers(INSTRUMENTS)]
    yield 0, [CONTROL | channel, VIBRATO, random.choice([0, 0, 40, 127])]
    yield 0, [CONTROL | channel, REVERB, random.choice([0, 0, 40, 110])]
    centre = random.integers(38, 50) if channel == DRUMS else random.integers(38, 80)
    chord = [[0], [0], [0], [0, 7], [0, 4, 7], [0, 3, 7, 10]][random.integers(6)]
    held, rests = random.uniform(0.4, 1.1), random.choice([0, 0.1, 0.3])
    slide = random.choice([0, 0, 0, 40])
    time = 0.0
    while time < SECONDS:
        length = beat * random.choice([1, 1, 1, 2, 2, 3, 4])
        root, force = centre + random.integers(-6, 7), random.integers(60, 127)
        for interval in chord if random.random() >= rests else []:
            yield time, [NOTE_ON | channel, root + interval, force]
            yield time + length * held, [NOTE_OFF | channel, root + interval, 0]
        offset = slide * random.uniform(-1, 1)
        for tick in range(11):
            yield time + tick / TICKS, [BEND | channel, 0, 64 + round(offset * (1 - tick / 10))]
        time += length


def tune(random: np.random.Generator) -> list[Event]:
    beat = log_uniform(random, 0.08, 0.4)
    channels = [*range(random.choice([1, 1, 1, 2, 2, 3])), *[DRUMS] * (random.random() < 0.35)]
    events = [event for channel in channels for event in part(random, channel, beat)]
    played = sorted((event for event in events if event[0] < SECONDS), key=lambda event: event[0])
    return played + [(SECONDS, [CONTROL | channel, ALL_SOUND_OFF, 0]) for channel in channels]


def midi_file(events: list[Event]) -> bytes:
    track, now = bytearray(), 0
    for time, message in events:
        high, low = divmod(round(time * TICKS) - now, 128)
        track += bytes([128 + high, low, *message])
        now = round(time * TICKS)
    track += b"\0\xff\x2f\0"
    # The default tempo is two beats to a second.
    return struct.pack(">4sI3H4sI", b"MThd", 6, 0, 1, TICKS // 2, b"MTrk", len(track)) + track


def tunes(count: int) -> list[Samples]:
    random = np.random.default_rng(0)
    events = [(i * SECONDS + time, message) for i in range(count) for time, message in tune(random)]
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "tunes.mid"), Path(folder, "tunes.raw")
        score.write_bytes(midi_file(events))
        output = ["-r", str(RATE), "-T", "raw", "-O", "float", "-F", str(sound)]
        subprocess.run(["fluidsynth", "-niq", "-C0", *output, SOUND_FONT, str(score)], check=True)
        left = np.fromfile(sound, np.float32)[::2]
    return list(left[: count * SECONDS * RATE].reshape(count, -1))

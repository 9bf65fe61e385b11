"""Rooms, noise, microphones and lines for the VAD, imitated on mel powers.

Its labels depend on how far the voice stands above the noise in each band, which is at hand here.
"""

from pathlib import Path

import numpy as np
import torch
from bank import Bank
from files import read_audio, sound_files
from torch import Tensor

ROOM_FRAMES = 48
ROOM_GROUPS = 4


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.rand(shape) * (high - low) + low


def chance(probability: float, rows: int) -> Tensor:
    return torch.nonzero(torch.rand(rows) < probability)[:, 0]


def one_of_few(choices: Tensor, rows: int) -> Tensor:
    return choices[torch.randint(len(choices), (rows,))]


def from_db(decibels: Tensor) -> Tensor:
    return torch.exp(decibels * 0.2302585)


def crops(frames: Tensor, first: Tensor, end: Tensor, length: int) -> Tensor:
    """One random run of `length` frames from each range; a short range wraps around."""
    size = (end - first).clamp(min=1)
    offsets = (torch.rand(len(first)) * size).long()[:, None] + torch.arange(length)
    return frames[first[:, None] + offsets % size[:, None]].float()


def impulse_powers(bank: Bank, path: Path) -> Tensor:
    """Mel powers of an impulse response, starting with the frame centred on its peak."""
    samples, rate = read_audio(path)
    padded = np.pad(samples, (rate // 10, rate))
    start = int(np.abs(padded).argmax()) - rate // 80
    return torch.from_numpy(bank.powers(padded[start:], rate)[:ROOM_FRAMES])


class MelAugmenter:
    def __init__(
        self, bank: Bank, voices: Tensor, noise: Path, microphones: Path, rooms: Path
    ) -> None:
        """`voices` are frames of speech to make babble from; the rest are folders of sounds."""
        self.voices = voices
        noises = [
            torch.from_numpy(bank.powers(samples, round(rate * speed)))
            for samples, rate in map(read_audio, sound_files(noise))
            for speed in (0.85, 1.0, 1.2)
        ]
        self.noise = torch.cat([powers / powers.mean() for powers in noises])
        self.noise_bounds = torch.tensor([0, *map(len, noises)]).cumsum(0)
        hiss = np.random.default_rng(0).standard_normal(16000 * 120, dtype=np.float32) * np.float32(
            0.1
        )
        white = torch.from_numpy(bank.powers(hiss, 16000))
        self.flat = white.mean(0)
        # The frame-to-frame grain of a Gaussian signal, and the phase between two sources.
        self.grain = white / self.flat
        self.phase = ((self.grain.log() - self.grain.log().mean(0)) * 0.65).tanh()
        self.hertz = torch.from_numpy(bank.centres_hz()).float()
        self.below_4k = (self.hertz < 4000) / self.flat * torch.gradient(self.hertz)[0]
        self.microphones = torch.stack(
            [impulse_powers(bank, path).sum(0) / self.flat for path in sound_files(microphones)]
        ).log()
        self.rooms = torch.stack(
            [impulse_powers(bank, path) / self.flat for path in sound_files(rooms)]
        )
        position = torch.linspace(0, torch.pi, len(self.hertz))
        self.ripples = torch.cos(torch.arange(1, 25)[:, None] * position)

    def run_of(self, frames: Tensor, rows: int, length: int) -> Tensor:
        return crops(frames, torch.zeros(rows).long(), torch.full((rows,), len(frames)), length)

    def equaliser(self, rows: int, depth_db: float) -> Tensor:
        """Random smooth gains, whose finer ripples are shallower."""
        orders = torch.arange(1, len(self.ripples) + 1)
        depths = torch.randn(rows, len(orders)) / orders**0.8 * uniform(0, depth_db, rows, 1)
        return from_db(depths @ self.ripples)[:, None]

    def mixed(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b + 2 * (a * b).sqrt() * self.run_of(self.phase, len(a), a.shape[1])

    def in_room(self, powers: Tensor) -> Tensor:
        rows, length, bands = powers.shape
        room = one_of_few(self.rooms[torch.randint(len(self.rooms), (2,))], rows)
        colour = (room.sum(1, keepdim=True) / room.sum(1, keepdim=True).mean()) ** 0.7
        decay = (room / room.sum(1, keepdim=True)).view(rows, ROOM_FRAMES, ROOM_GROUPS, -1).mean(3)
        decay = decay ** uniform(0.8, 1.25, rows, 1, 1)
        lag = torch.arange(length)[:, None] - torch.arange(length)
        lag = torch.where((lag > 0) & (lag < ROOM_FRAMES), lag, ROOM_FRAMES)
        taps = torch.nn.functional.pad(decay.transpose(1, 2), (0, 1))
        grouped = powers.view(rows, length, ROOM_GROUPS, -1).transpose(1, 2)
        tail = (taps[:, :, lag] @ grouped).transpose(1, 2).reshape(rows, length, bands)
        direct = decay[:, 0].mean(1)[:, None, None] * from_db(uniform(-2, 18, rows, 1, 1))
        return self.mixed(powers * direct, tail * self.run_of(self.grain, rows, length)) * colour

    def babble(self, rows: int, length: int) -> Tensor:
        voices = 5
        talkers = self.run_of(self.voices, rows * voices, length)
        gains = from_db(uniform(-8, 0, rows, 1, voices))
        crowd = (gains @ talkers.view(rows, voices, -1)).view(rows, length, -1)
        murmur = crowd.mean(1, keepdim=True) * from_db(uniform(-15, 5, rows, 1, 1))
        return crowd + murmur * self.run_of(self.grain, rows, length)

    def background(self, rows: int, length: int, babble: float) -> Tensor:
        kinds = torch.randint(len(self.noise_bounds) - 1, (rows,))
        noise = crops(self.noise, self.noise_bounds[kinds], self.noise_bounds[kinds + 1], length)
        if len(steady := chance(0.25, rows)):
            slope = (self.hertz / 500) ** uniform(-2.5, 0, len(steady), 1, 1)
            noise[steady] = self.run_of(self.grain, len(steady), length) * self.flat * slope
        if len(crowded := chance(babble, rows)):
            noise[crowded] = self.babble(len(crowded), length)
        return noise * self.equaliser(rows, 7)

    def through_microphone(self, powers: Tensor) -> Tensor:
        added, removed = self.microphones[torch.randint(len(self.microphones), (2, 2))]
        gains = one_of_few(
            added * uniform(0.5, 1.3, 2, 1) - removed * uniform(0, 0.5, 2, 1), len(powers)
        )
        return powers * (gains - gains.mean(1, keepdim=True)).exp()[:, None]

    def by_telephone(self, powers: Tensor) -> Tensor:
        rows, length, _ = powers.shape
        low, high = uniform(80, 380, rows, 1, 1), uniform(3200, 4000, rows, 1, 1)
        passed = 1 / (1 + (low / self.hertz) ** 8) / (1 + (self.hertz / high) ** 30)
        powers = powers * passed
        # Companding noise follows the signal's level.
        level = powers @ self.below_4k / (self.flat @ self.below_4k)
        hiss = level[..., None] * self.flat * from_db(uniform(-42, -30, rows, 1, 1))
        line = 1 / (1 + (self.hertz / 3900) ** 120)
        return (powers + hiss * self.run_of(self.grain, rows, length)) * line

"""Rooms, noise, microphones and lines for the VAD, imitated on mel powers.

Its labels depend on how far the voice stands above the noise in each band, which is at hand here.
"""

from pathlib import Path

import numpy as np
import torch
from bank import Bank
from files import read_audio, sound_files
from torch import Tensor
from torch.nn import functional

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
    def __init__(self, bank: Bank, noise: Path, microphones: Path, rooms: Path) -> None:
        """The paths are folders of noises and impulse responses."""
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

    def odd_filter(self, rows: int) -> Tensor:
        """The gains of a thin, a muffled or a steeply tilted recording, or else flat ones."""
        order = uniform(2, 12, rows, 1)
        thin = 1 / (1 + (uniform(150, 1200, rows, 1) / self.hertz) ** order)
        muffled = 1 / (1 + (self.hertz / uniform(700, 3000, rows, 1)) ** order)
        tilted = (self.hertz / 1000) ** uniform(-4.5, 4.5, rows, 1)
        kinds = torch.stack([thin, thin, thin * muffled, muffled, tilted, *[thin**0] * 9])
        return kinds[torch.randint(len(kinds), (rows,)), torch.arange(rows), None]

    def level(self, powers: Tensor) -> Tensor:
        """Each row's mean power over the frames that have any, shaped to scale the rows."""
        frames = powers @ self.below_4k
        return (frames.sum(1) / (frames > 0).sum(1).clamp(min=1) + 1e-20)[:, None, None]

    def at_level(self, powers: Tensor, decibels: Tensor) -> Tensor:
        return powers * (from_db(decibels)[:, None, None] / self.level(powers))

    def mixed(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b + 2 * (a * b).sqrt() * self.run_of(self.phase, len(a), a.shape[1])

    def in_room(self, powers: Tensor) -> Tensor:
        rows, length, bands = powers.shape
        room = one_of_few(self.rooms[torch.randint(len(self.rooms), (2,))], rows)
        colour = (room.sum(1, keepdim=True) / room.sum(1, keepdim=True).mean()) ** 0.7
        decay = (room / room.sum(1, keepdim=True)).view(rows, ROOM_FRAMES, ROOM_GROUPS, -1).mean(3)
        decay = decay ** uniform(0.8, 1.25, rows, 1, 1)
        taps = decay[:, 1:].flip(1).repeat_interleave(bands // ROOM_GROUPS, 2).transpose(1, 2)
        past = functional.pad(powers.transpose(1, 2).flatten(0, 1), (ROOM_FRAMES - 1, -1))
        tail = functional.conv1d(past[None], taps.flatten(0, 1)[:, None], groups=rows * bands)
        tail = tail.view(rows, bands, length).transpose(1, 2)
        direct = decay[:, 0].mean(1)[:, None, None] * from_db(uniform(-2, 18, rows, 1, 1))
        return self.mixed(powers * direct, tail * self.run_of(self.grain, rows, length)) * colour

    def background(self, rows: int, length: int) -> Tensor:
        kinds = torch.randint(len(self.noise_bounds) - 1, (rows,))
        noise = crops(self.noise, self.noise_bounds[kinds], self.noise_bounds[kinds + 1], length)
        if len(steady := chance(0.25, rows)):
            slope = (self.hertz / 500) ** uniform(-2.5, 0, len(steady), 1, 1)
            noise[steady] = self.run_of(self.grain, len(steady), length) * self.flat * slope
        return noise * self.equaliser(rows, 7)

    def denoised(self, powers: Tensor) -> Tensor:
        rows = len(powers)
        threshold = powers.mean(1, keepdim=True) * from_db(uniform(-30, -5, rows, 1, 1))
        gains = (powers / (powers + threshold + 1e-20)).square()
        return powers * (gains + from_db(uniform(-35, -10, rows, 1, 1)))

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

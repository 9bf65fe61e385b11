"""Two sayings of the same sounds, by one voice or by two, each degraded in its own way."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import corpus
import numpy as np
import torch
from bank import Bank
from files import read_audio
from mel_augment import MelAugmenter, chance, uniform
from torch import Tensor
from torch.nn import functional

# Wider than the network hears, so that a voice can be scaled down into it.
SOURCE_BANK = Bank(40, 50, 4700)
CLIPS_OF = {"cv": 2400, "ls": 500, "so": 300, "cr": 300}
MARGIN = 20
TAKE_FRAMES, ATTEMPT_FRAMES = 72, 112
WORD_SHARE = 0.375
OTHER_VOICE_WARP = 0.05


class Clips(NamedTuple):
    powers: Tensor
    speech: Tensor
    bounds: Tensor
    names: list[tuple[str, str]]  # the speaker, and the word if it is known


class Pairs(NamedTuple):
    takes: Tensor
    attempts: Tensor
    speech: Tensor  # of the takes' frames
    likeness: Tensor  # of the clean frames, [pair, take's, attempt's]
    texts: Tensor  # equal for pairs that say the same
    same_voice: Tensor


def read_clips(folder: Path) -> Clips:
    words = {path: word for word, clips in corpus.phrases(folder).items() for _, path in clips}
    clips = corpus.training_clips(folder)
    chosen = [clip for clip in clips if clip[1] in words]
    for source, count in CLIPS_OF.items():
        own = [clip for clip in clips if clip[0].startswith(source)]
        chosen += [own[i] for i in np.random.default_rng(0).permutation(len(own))[:count]]
    powers, speech, names = [], [], []
    for speaker, path in chosen:
        rows, voiced = SOURCE_BANK.extract(*read_audio(path))
        if len(spoken := np.flatnonzero(voiced >= 0.5)) >= MARGIN:
            kept = slice(max(spoken[0] - MARGIN, 0), spoken[-1] + MARGIN)
            powers.append(torch.from_numpy(rows[kept] / rows[kept].mean()))
            speech.append(torch.from_numpy(voiced[kept]))
            names.append((speaker, words.get(path, "")))
    bounds = torch.tensor([0, *map(len, powers)]).cumsum(0)
    return Clips(torch.cat(powers), torch.cat(speech), bounds, names)


def interpolation(bank: Bank, hertz: Tensor) -> Tensor:
    """The matrices that read a row of the bank at each row of `hertz`."""
    centres = np.log(700 + bank.centres_hz())
    places = ((700 + hertz).log() - centres[0]) / (centres[1] - centres[0])
    distances = places.clamp(0, bank.filters - 1)[:, None] - torch.arange(bank.filters)[:, None]
    return (1 - distances.abs()).clamp(min=0)


def shapes_of(powers: Tensor, speech: Tensor) -> Tensor:
    logs = (powers + 1e-3).log()
    logs = logs - logs.mean(2, keepdim=True) * 0.7
    mean = (logs * speech[..., None]).sum(1) / (speech.sum(1, keepdim=True) + 1e-3)
    return functional.normalize(logs - mean[:, None], dim=2)


class PairMaker:
    def __init__(self, clips: Clips, augmenter: MelAugmenter) -> None:
        self.clips, self.augmenter = clips, augmenter
        self.random = np.random.default_rng(0)
        self.sayings = defaultdict(list)
        for index, (speaker, word) in enumerate(clips.names):
            self.sayings[word].append(index)
            self.sayings[f"{speaker} {word}"].append(index)
        self.words = [index for index, (_, word) in enumerate(clips.names) if word]

    def any_of(self, indices: list[int], other_than: int = -1) -> int:
        place = int(self.random.integers(len(indices)))
        return indices[place - (indices[place] == other_than)]

    def choose(self, is_word: bool) -> tuple[int, int, int, bool]:
        """Two clips, a number for their text, and whether they are of one speaker."""
        first = self.any_of(self.words if is_word else self.sayings[""])
        if not is_word:
            return first, first, first, True
        speaker, word = self.clips.names[first]
        among = self.sayings[word if self.random.random() < 0.4 else f"{speaker} {word}"]
        second = self.any_of(among, first)
        return first, second, self.sayings[word][0], self.clips.names[second][0] == speaker

    def cut(self, indices: Tensor, middles: Tensor, length: int) -> tuple[Tensor, Tensor]:
        """Frames around each middle, at a wandering pace, with silence beyond the clip."""
        rows = len(indices)
        first, end = self.clips.bounds[indices, None], self.clips.bounds[indices + 1, None]
        wander = functional.interpolate(torch.randn(rows, 1, length // 12), length, mode="linear")
        times = (wander[:, 0] * 0.18 + uniform(-0.13, 0.13, rows, 1)).exp().cumsum(1)
        places = first + (times - times[:, length // 2, None] + middles * (end - first)).long()
        inside = (places >= first) & (places < end)
        places = places.clamp(first, end - 1)
        powers = self.clips.powers[places] * (inside[..., None] + 1e-3)
        return powers, self.clips.speech[places] * inside

    def restyled(self, powers: Tensor, warps: Tensor) -> Tensor:
        """Another length of throat, and the stress and colour that differ between sayings."""
        rows, length, _ = powers.shape
        knots = torch.randn(rows, 6, length // 12) * uniform(0, 0.7, rows, 1, 1)
        drift = functional.interpolate(knots, length, mode="linear").transpose(1, 2)
        gains = drift[..., :1] + 0.5 * drift[..., 1:] @ self.augmenter.ripples[:5]
        hertz = self.augmenter.hertz * warps.exp()[:, None]
        return powers @ interpolation(SOURCE_BANK, hertz) * gains.exp()

    def noise(self, rows: int, length: int) -> Tensor:
        noise = self.augmenter.background(rows, length)
        if len(crowded := chance(0.35, rows)):
            voices = self.augmenter.run_of(self.clips.powers, 6 * len(crowded), length)
            noise[crowded] = voices.unflatten(0, (6, -1)).sum(0) + 1e-3
        return noise

    def degraded(self, powers: Tensor, noisy_share: float, least_snr: float) -> Tensor:
        augmenter, (rows, length, _) = self.augmenter, powers.shape
        if len(some := chance(0.2, rows)):
            powers[some] = augmenter.in_room(powers[some])
        snr = uniform(25, 60, rows)
        noisy = chance(noisy_share, rows)
        snr[noisy] = uniform(least_snr, 22, len(noisy))
        noise = augmenter.at_level(self.noise(rows, length), -snr) * augmenter.level(powers)
        powers = augmenter.mixed(powers, noise) * augmenter.equaliser(rows, 5)
        if len(some := chance(0.3, rows)):
            powers[some] = augmenter.through_microphone(powers[some])
        if len(some := chance(0.08, rows)):
            powers[some] = augmenter.by_telephone(powers[some])
        return powers

    def __call__(self, rows: int) -> Pairs:
        is_word = torch.arange(rows) < rows * WORD_SHARE
        chosen = [self.choose(bool(word)) for word in is_word]
        first, second, texts, one_speaker = map(torch.tensor, zip(*chosen, strict=True))
        middles = torch.where(is_word, 0.5, uniform(0.1, 0.9, rows))[:, None]
        takes, speech = self.cut(first, middles, TAKE_FRAMES)
        attempts, heard = self.cut(second, middles, ATTEMPT_FRAMES)
        likeness = shapes_of(takes, speech)[:, ::4] @ shapes_of(attempts, heard)[:, ::2].mT
        # Other words before and after a word.
        if len(some := chance(0.2, int(is_word.sum()))):
            others = self.augmenter.run_of(self.clips.powers, len(some), ATTEMPT_FRAMES)
            attempts[some] += others * (heard[some, :, None] < 0.2)
        warps, shifts = uniform(-0.1, 0.1, rows), torch.randn(rows) * 0.012
        shifted = (torch.rand(rows) < 0.45) & ~is_word
        shifts += shifted * uniform(OTHER_VOICE_WARP, 0.16, rows) * -warps.sign()
        return Pairs(
            self.degraded(self.restyled(takes, warps), 0.25, 8),
            self.degraded(self.restyled(attempts, warps + shifts), 0.6, 0),
            speech,
            likeness,
            texts,
            one_speaker & ~shifted,
        )

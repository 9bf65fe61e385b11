"""Mixes the VAD's sounds into scenes, and says which steps of each are speech."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from mel_augment import MelAugmenter, chance, uniform
from torch import Tensor
from torch.nn import functional

STEP = 4
DELAY = 4  # steps that the detector looks ahead
LONG_FRAMES = 512
SHORT_FRAMES = 112
RIVALS = {"music": 0.27, "tunes": 0.17, "crowds": 0.33, "made_up": 0.11, "noise": 0.12}
NEARBY_STEPS = 5
# A crowd is made of voices, and one may stand out at any moment. It must only never be clear.
CROWD_WEIGHT = 0.04
ORDINARY_WEIGHT = 14.0


class Scenes(NamedTuple):
    """The first half of the rows have a voice. Steps count as the detector gives them, late."""

    powers: Tensor
    targets: Tensor
    weights: Tensor


def sometimes(probability: float, rows: int) -> Tensor:
    return torch.rand(rows, 1) < probability


def change_some(powers: Tensor, probability: float, change: Callable[[Tensor], Tensor]) -> None:
    if len(rows := chance(probability, len(powers))):
        powers[rows] = change(powers[rows])


def late_steps(frames: Tensor) -> Tensor:
    return functional.pad(frames.view(len(frames), -1, STEP).any(2), (DELAY, -DELAY))


def spans(rows: int, length: int) -> tuple[Tensor, Tensor]:
    """Where sounds start and end: throughout, from some time on, until some time, or briefly."""
    kind, time = torch.rand(rows, 1), uniform(0.1, 0.85, rows, 1) * length
    start = torch.where(kind > 0.6, time, 0)
    end = torch.where((kind > 0.45) & (kind < 0.6), time, length)
    return start, torch.where(kind > 0.87, time + uniform(30, 130, rows, 1), end)


class SceneMaker:
    def __init__(
        self, sounds: dict[str, Tensor], augment: MelAugmenter, teacher: Callable[[Tensor], Tensor]
    ) -> None:
        """The teacher gives probabilities, which are trusted where a voice has only plain noise."""
        self.sounds, self.augment, self.teacher = sounds, augment, teacher

    def some_of(self, name: str, rows: int, length: int) -> Tensor:
        if name == "noise":
            return self.augment.background(rows, length)
        sounds = self.sounds[name]
        if sounds.dim() == 2:
            return self.augment.run_of(sounds, rows, length)
        frames = torch.randint(sounds.shape[1] - length, (rows, 1)) + torch.arange(length)
        return sounds[torch.randint(len(sounds), (rows, 1)), frames]

    def rivals(self, rows: int, length: int) -> tuple[Tensor, Tensor]:
        """Sounds that may pass for a voice, some of them mixtures, and each row's weight."""
        augment, powers = self.augment, torch.empty(rows, length, len(self.augment.hertz))
        kinds = torch.multinomial(torch.tensor(list(RIVALS.values())), rows, replacement=True)
        for kind, name in enumerate(RIVALS):
            if count := int((kinds == kind).sum()):
                first, second = (self.some_of(name, count, length) for _ in range(2))
                first = augment.at_level(first, torch.zeros(count))
                second = augment.at_level(second, uniform(-12, 0, count))
                powers[kinds == kind] = augment.mixed(
                    first, second * sometimes(0.25, count)[..., None]
                )
        change_some(powers, 0.15, augment.in_room)
        crowded = kinds[:, None] == list(RIVALS).index("crowds")
        return powers, torch.where(crowded, CROWD_WEIGHT, 1.0)

    def voices(self, rows: int, length: int) -> tuple[Tensor, Tensor, Tensor]:
        """The voices, the same without any backing, and which rows have one."""
        voices = self.some_of("voices", rows, length)
        if length == SHORT_FRAMES:
            words = self.sounds["words"][torch.randint(len(self.sounds["words"]), (rows // 2,))]
            padded = functional.pad(words, (0, 0, 0, length))
            onsets = (torch.rand(len(words), 1) ** 3 * 14).long()
            voices[: len(words)] = padded[
                torch.arange(len(words))[:, None], onsets + torch.arange(length)
            ]
        count, alone = rows // (3 if length == LONG_FRAMES else 8), voices.clone()
        voices[-count:], alone[-count:] = self.some_of("backed", count, length).chunk(2, 2)
        return voices, alone, torch.arange(rows)[:, None] >= rows - count

    def recorded(self, powers: Tensor, voices: Tensor) -> tuple[Tensor, Tensor]:
        """Through a device, and whether the voice stands above the device's own noise."""
        augment, (rows, length, _) = self.augment, powers.shape
        gains = augment.odd_filter(rows)
        change_some(gains, 0.25, augment.through_microphone)
        powers = powers * gains
        floor_db = torch.where(torch.rand(rows) < 0.25, uniform(-30, -10, rows), -70)
        hiss = augment.at_level(augment.flat.expand(rows, 1, -1), floor_db) * augment.level(powers)
        audible = (voices * gains[: len(voices)] / hiss[: len(voices)]).amax(2) > 2
        # With few bits, what is under one step rounds to digital silence.
        rounded = sometimes(0.2, rows) & (powers @ augment.below_4k < hiss @ augment.below_4k)
        powers += hiss * augment.run_of(augment.grain, rows, length)
        change_some(powers, 0.2, augment.by_telephone)
        change_some(powers, 0.12, augment.denoised)
        return powers * ~rounded[..., None], audible & ~rounded[: len(voices)]

    def stream(self, voices: Tensor, rows: int) -> Tensor:
        """Which frames are not the digital silence at the ends of a stream."""
        length = voices.shape[1]
        time = torch.arange(length)
        if length == SHORT_FRAMES:
            end = 14 + torch.rand(rows, 1) ** 1.5 * (length - STEP * DELAY - 14)
            word_ends = (voices.sum(2) > 0).sum(1, keepdim=True)
            end[: len(voices)] = end[: len(voices)].minimum(word_ends)
            return time < end
        start, end = uniform(-5, 0.4, rows, 1) * length, uniform(0.6, 2, rows, 1) * length
        return (time >= start) & (time < end)

    def __call__(self, rows: int, length: int) -> Scenes:
        augment, half, time = self.augment, rows // 2, torch.arange(length)
        voices, alone, backed = self.voices(half, length)
        rivals, rival_weights = self.rivals(rows, length)
        stream = self.stream(voices, rows)
        start, end = spans(rows, length)
        if length == SHORT_FRAMES:
            start[:half], end[:half] = 0, length
        spoken = (time >= start) & (time < end) & stream
        voices *= spoken[:half, :, None]
        # The teacher doubts a word that is cut short, so it hears each one whole.
        clean = self.teacher(alone * 1e-3) * late_steps(spoken[:half])
        change_some(voices, 0.2, augment.in_room)
        voices = augment.at_level(voices, torch.zeros(half))

        # A rival plays behind the voice, or in turn with it, or alone.
        gap = uniform(0, 40, rows, 1)
        in_turn = ((start > 0) | (end < length)) & sometimes(0.6, rows)
        playing = ~in_turn | (time < start - gap) | (time >= end + gap)
        contested = sometimes(0.6 if length == LONG_FRAMES else 0.15, half) & ~backed
        playing[:half] &= contested
        rival_db = torch.where(
            in_turn[:, 0], uniform(-12, 12, rows), 1 - 24 * torch.rand(rows) ** 1.5
        )
        rival_db[half:] = 0
        rivals = augment.at_level(rivals, rival_db) * playing[..., None]

        noise_db = torch.where(
            torch.rand(rows) < 0.4, uniform(-20, 3, rows), uniform(-80, -20, rows)
        )
        noise_db[: half // 8] = -80
        noise_db[:half] -= 10 * (contested | backed)[:, 0]
        noise = augment.at_level(augment.background(rows, length), noise_db)
        audible = (voices / (noise[:half] + 1e-20)).amax(2) > 2
        noise[:half] = augment.mixed(voices, noise[:half])
        colour = augment.equaliser(rows, 5) * stream[..., None]
        plainly = noise[:half] * colour[:half]
        plain = self.teacher(plainly * 1e-3)
        powers, above_hiss = self.recorded(augment.mixed(noise, rivals) * colour, voices)

        heard = late_steps(audible & above_hiss & stream[:half])
        speech = torch.where(backed, clean, plain.maximum(clean * (clean > 0.9) * heard))
        nearby = functional.max_pool1d(clean, 2 * NEARBY_STEPS + 1, 1, NEARBY_STEPS) > 0.5
        speech *= nearby | ~contested
        # Nobody can say just where a word ends under a rival, or under the device's noise.
        hidden = torch.where(speech > 0.5, ~late_steps(above_hiss), late_steps(playing[:half]))
        weights = torch.where(nearby & hidden, 0.15, torch.where(contested | backed, 1.0, 2.0))
        pause_weights = torch.where(backed, CROWD_WEIGHT, rival_weights[:half])
        weights = torch.where(
            (contested | backed) & (speech < 0.5), weights.minimum(pause_weights), weights
        )
        if length == LONG_FRAMES:
            ordinary = slice(half // 4)
            powers[ordinary], speech[ordinary] = plainly[ordinary], plain[ordinary]
            weights[ordinary] = ORDINARY_WEIGHT
        else:
            # One brief note is much like one vowel, and too short to do harm.
            rival_weights *= stream.float().mean(1, keepdim=True)
        return Scenes(
            powers * stream[..., None] * 1e-3,
            torch.cat([speech, torch.zeros_like(speech)]),
            torch.cat([weights, rival_weights[half:].expand_as(weights)]),
        )

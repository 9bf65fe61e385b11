"""Trains the VAD of lib/frontend/vad.c.

It is part of the front end: new weights change every model's features, and so need a new
FRONTEND_REVISION beside the old one.
"""

import argparse
from collections import deque
from dataclasses import replace
from pathlib import Path

import corpus
import non_speech
import numpy as np
import torch
from bank import VAD_BANK
from files import read_audio, save
from mel_augment import MelAugmenter, chance, from_db, uniform
from torch import Tensor, nn
from torch.nn import functional

STEP = 4
WIDTH = 32
DELAY = 4  # steps that the detector looks ahead
LENGTH = 256
ROWS = 128
REUSE = 8
UNSURE = 0.5


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(STEP * VAD_BANK.filters + 1, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in range(3))
        self.last = nn.Linear(WIDTH, 1)

    def forward(self, powers: Tensor) -> Tensor:
        """The logit at each step, which is about the step DELAY earlier."""
        steps = powers.reshape(len(powers), -1, self.first.in_features - 1)
        level = steps.mean(2, keepdim=True) + 1e-14
        rise = level.log().diff(dim=1, prepend=level[:, :1].log()).clamp(-4, 4)
        x = functional.relu(
            self.first(torch.cat([(steps / level + 1e-4).log() * 0.4 + 0.8, rise], 2))
        )
        for depth, layer in enumerate(self.layers):
            past = [functional.pad(x, (0, 0, lag << depth, 0))[:, : x.shape[1]] for lag in (2, 1)]
            x = functional.relu(x + layer(torch.cat([*past, x], 2)))
        logits: Tensor = self.last(x)[..., 0]
        return logits

    def to_bytes(self) -> bytes:
        shape, rise = self.first.weight.T[:-1], self.first.weight.T[-1]
        parts = [shape * 0.4, rise, self.first.bias + 0.8 * shape.sum(0)]
        for layer in [*self.layers, self.last]:
            assert isinstance(layer, nn.Linear)
            parts += [layer.weight.T, layer.bias]
        return b"".join(part.detach().numpy().astype("<f4").tobytes() for part in parts)


def speech_labels(powers: Tensor) -> Tensor:
    """1, 0 or UNSURE for each frame of a clean clip, by its level alone."""
    decibels = 10 * (powers.sum(1) + 1e-14).log10()
    top, floor = decibels.quantile(0.97), decibels.quantile(0.05)
    loud = (decibels > torch.maximum(top - 28, torch.minimum(floor + 12, top - 10))).float()[None]
    closed = -functional.max_pool1d(-functional.max_pool1d(loud, 15, 1, 7), 11, 1, 5)
    return torch.maximum(closed, functional.max_pool1d(closed, 9, 1, 4) * UNSURE)[0]


def prepare(root: Path) -> dict[str, Tensor]:
    banks = [VAD_BANK, replace(VAD_BANK, window="hamming")]
    clips = [
        torch.from_numpy(banks[i % 2].powers(*read_audio(path)))
        for i, (_, path) in enumerate(corpus.training_clips(root)[::2])
    ]
    random = np.random.default_rng(0)
    made_up = [
        banks[i % 2].powers(non_speech.sound(random, 48000), non_speech.RATE) for i in range(3000)
    ]
    return {
        "voices": torch.cat([powers / powers.mean() for powers in clips]),
        "labels": torch.cat([speech_labels(powers) for powers in clips]),
        "made_up": torch.from_numpy(np.concatenate(made_up)),
    }


def batch(data: dict[str, Tensor], augment: MelAugmenter) -> tuple[Tensor, Tensor]:
    """Half of the rows have a voice, half have other sounds, and all have some background."""
    half = ROWS // 2
    frames = torch.randint(len(data["labels"]) - LENGTH, (half, 1)) + torch.arange(LENGTH)
    voices, labels = data["voices"][frames], data["labels"][frames]
    if len(rows := chance(0.2, half)):
        voices[rows] = augment.in_room(voices[rows])
        labels[rows] = labels[rows].clamp(min=UNSURE)
    others = augment.background(half, LENGTH, babble=0)
    others[: half // 3] = augment.run_of(data["made_up"], half // 3, LENGTH)
    front, labels = torch.cat([voices, others]), torch.cat([labels, torch.zeros(half, LENGTH)])
    back = augment.background(ROWS, LENGTH, babble=0)
    crowded = chance(0.15, half)
    back[crowded] = augment.background(half, LENGTH, babble=1)[crowded]
    labels[crowded] = labels[crowded].clamp(min=UNSURE)
    snr = from_db(torch.where(torch.rand(ROWS) < 0.6, uniform(-3, 20, ROWS), uniform(20, 90, ROWS)))
    ratio = (front.mean(1) @ augment.below_4k) / (back.mean(1) @ augment.below_4k + 1e-12)
    back *= (ratio / snr)[:, None, None]
    drowned = (front / (back + 1e-20)).amax(2) < 1
    labels = torch.where(drowned, labels.clamp(max=UNSURE), labels)
    powers = augment.mixed(front, back) * augment.equaliser(ROWS, 5)
    for probability, step in ((0.3, augment.through_microphone), (0.15, augment.by_telephone)):
        if len(rows := chance(probability, ROWS)):
            powers[rows] = step(powers[rows])
    # Digital silence before or after, as at the ends of a stream.
    cut = torch.arange(LENGTH) < uniform(-1.5 * LENGTH, LENGTH / 2, ROWS, 1)
    cut = torch.where(torch.rand(ROWS, 1) < 0.5, cut, cut.flip(1))
    return powers * ~cut[..., None] * 1e-3, labels * ~cut


def train(data: dict[str, Tensor], augment: MelAugmenter, steps: int) -> Detector:
    detector = Detector()
    optimiser = torch.optim.AdamW(
        detector.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, steps, pct_start=0.05)
    # Making a batch costs far more than learning from it, so each is used several times.
    made: deque[tuple[Tensor, Tensor]] = deque(maxlen=200)
    for step in range(steps):
        if step % REUSE == 0:
            made.append(batch(data, augment))
        powers, labels = made[int(torch.randint(len(made), ()))]
        targets = labels.view(ROWS, -1, STEP).mean(2)[:, :-DELAY]
        logits = detector(powers)[:, DELAY:]
        weights = (targets == 1) + 1.5 * (targets == 0)
        # Being sure of a voice where there is none at all is the mistake that matters.
        weights[ROWS // 2 :] *= 1 + 8 * logits[ROWS // 2 :].detach().sigmoid().square()
        loss = functional.binary_cross_entropy_with_logits(logits, targets, weights)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 1000 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.3f}", flush=True)
    return detector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=16000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    args.work.mkdir(parents=True, exist_ok=True)
    if not (cached := args.work / "detector-data.pt").exists():
        save(prepare(args.corpus), cached)
    data = torch.load(cached)
    augment = MelAugmenter(VAD_BANK, data["voices"], *corpus.training_sounds(args.corpus))
    args.out.write_bytes(train(data, augment, args.steps).to_bytes())


if __name__ == "__main__":
    main()

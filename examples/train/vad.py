"""Trains the VAD of lib/frontend/vad.c, from earlier weights that also teach it ordinary speech.

Voiceprints hold what the VAD kept, so new weights must keep to the old on ordinary speech.
"""

import argparse
from collections import deque
from functools import cache
from pathlib import Path

import corpus
import numpy as np
import torch
from bank import VAD_BANK
from files import save
from mel_augment import MelAugmenter
from torch import Tensor, nn
from torch.nn import functional
from vad_scenes import DELAY, LONG_FRAMES, ORDINARY_WEIGHT, SHORT_FRAMES, STEP, SceneMaker
from vad_sounds import prepare

WIDTH = 32
SHAPES = STEP * VAD_BANK.filters
MOTIONS = 2 * VAD_BANK.filters - 1
SHAPE_SCALE, SHAPE_OFFSET = 0.4, 0.8
SWELL_KEPT = 0.875
MEMORY_KEPT = (0.8125, 0.96875)
ROWS = 48
REUSE = 6
SURE, CLEAR = 2.2, 4.2  # the logits of SURE_SPEECH and CLEAR_SPEECH in lib/frontend/quality.c
SURE_STEPS = 3
SETTLING_STEPS = 20  # until then, a crowd is no different from a word


@cache
def fading(kept: float, steps: int) -> Tensor:
    """The matrix that sums the steps so far, each `kept` times as much as the next."""
    return (kept ** (torch.arange(steps)[:, None] - torch.arange(steps)).abs()).tril()


def describe(powers: Tensor) -> Tensor:
    """Each step's shapes, rise, swells and flutters, as vad.c describes them."""
    steps = powers.reshape(len(powers), -1, SHAPES)
    level = steps.mean(2, keepdim=True) + 1e-14
    rise = level.log().diff(dim=1, prepend=level[:, :1].log()).clamp(-4, 4)
    shapes = (steps / level + 1e-4).log()
    bands = shapes.unflatten(2, (STEP, -1)).mean(2)
    change = bands.diff(dim=1, prepend=bands[:, :1]) + rise
    swells = fading(SWELL_KEPT, steps.shape[1]) @ change * SHAPE_SCALE
    return torch.cat([shapes * SHAPE_SCALE + SHAPE_OFFSET, rise, swells, change.diff().abs()], 2)


class Detector(nn.Module):
    def __init__(self, weights: bytes) -> None:
        """Release 1.0's weights end before the motions and the memory, which start as zeros."""
        super().__init__()
        layer = [(3 * WIDTH, WIDTH), (WIDTH,)]
        sizes = [(SHAPES + 1, WIDTH), (WIDTH,), *layer * 3, (WIDTH,), (1,), (MOTIONS, WIDTH)]
        sizes += [(len(MEMORY_KEPT) * WIDTH, WIDTH), (WIDTH,)]
        counts = [int(np.prod(size)) for size in sizes]
        values = np.frombuffer(weights.ljust(4 * sum(counts), b"\0"), "<f4")
        parts = [
            part.view(size)
            for part, size in zip(torch.tensor(values).split(counts), sizes, strict=True)
        ]
        parts[0][:SHAPES] /= SHAPE_SCALE
        parts[1] -= SHAPE_OFFSET * parts[0][:SHAPES].sum(0)
        self.parts = nn.ParameterList(part.clone() for part in parts)

    def to_bytes(self) -> bytes:
        parts = [part.detach().clone() for part in self.parts]
        parts[1] += SHAPE_OFFSET * parts[0][:SHAPES].sum(0)
        parts[0][:SHAPES] *= SHAPE_SCALE
        return b"".join(part.numpy().astype("<f4").tobytes() for part in parts)

    def forward(self, inputs: Tensor) -> Tensor:
        """The logit at each step, which is about the step DELAY earlier."""
        first, bias, *layers, output, output_bias, motion, memory, memory_bias = self.parts
        steps = inputs.shape[1]
        x = functional.relu(functional.linear(inputs, torch.cat([first, motion]).T, bias))
        for depth, (taps, bias) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
            past = [functional.pad(x, (0, 0, lag << depth, -lag << depth)) for lag in (2, 1)]
            x = functional.relu(x + functional.linear(torch.cat([*past, x], 2), taps.T, bias))
        means = [(1 - kept) * fading(kept, steps) @ x for kept in MEMORY_KEPT]
        x = functional.relu(x + functional.linear(torch.cat(means, 2), memory.T, memory_bias))
        logits: Tensor = x @ output + output_bias
        return logits


def doubt(logits: Tensor, targets: Tensor) -> Tensor:
    """How far the best third of each row's speech is from sure and from clear."""
    spoken = targets > 0.8
    best = logits.masked_fill(~spoken, -30).sort(descending=True).values
    count = spoken.sum(1, keepdim=True)
    needed = torch.arange(best.shape[1]) < (count / 3).clamp(min=SURE_STEPS).minimum(count)
    short = functional.softplus(SURE + 1 - best) + 0.3 * functional.softplus(CLEAR + 1 - best)
    return ((short * needed).sum(1) / needed.sum(1).clamp(min=1)).mean()


def loss_of(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    logits, targets, weights = logits[:, DELAY:], targets[:, DELAY:], weights[:, DELAY:].clone()
    half = len(logits) // 2
    # Being sure of a voice where there is none at all is the mistake that matters.
    weights[half:] *= 0.5 + 7 * logits[half:].detach().sigmoid() ** 4
    # On ordinary speech, so is plainly disagreeing with the teacher.
    weights *= 1 + 8 * (weights == ORDINARY_WEIGHT) * (logits.detach().sigmoid() - targets).abs()
    by_step = functional.binary_cross_entropy_with_logits(logits, targets, weights)
    too_clear = functional.softplus(2 * (logits[half:, SETTLING_STEPS:] - CLEAR))
    return by_step + 0.15 * doubt(logits[:half], targets[:half]) + too_clear.sum() / logits.numel()


def train(detector: Detector, scenes: SceneMaker, steps: int, rate: float) -> None:
    optimiser = torch.optim.AdamW(
        detector.parameters(), betas=(0.9, 0.99), weight_decay=0.01, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )

    def batch(length: int) -> tuple[Tensor, Tensor, Tensor]:
        powers, targets, weights = scenes(ROWS, length)
        return describe(powers).half(), targets, weights

    # Making a batch costs far more than learning from it, so each is used several times.
    made: deque[list[tuple[Tensor, Tensor, Tensor]]] = deque(maxlen=800)
    total = 0.0
    for step in range(1, steps + 1):
        if step % REUSE == 1 or len(made) < 100:
            made.append([batch(LONG_FRAMES), batch(SHORT_FRAMES)])
        long, short = (
            loss_of(detector(inputs.float()), targets, weights)
            for inputs, targets, weights in made[int(torch.randint(len(made), ()))]
        )
        loss = long + 0.6 * short
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(detector.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        total += loss.item()
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {total / 500:.3f}", flush=True)
            total = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("music", type=Path, help="a folder with Ogg tracks somewhere under it")
    parser.add_argument("--teacher", type=Path, required=True, help="release 1.0's weights")
    parser.add_argument("--start", type=Path, help="weights to go on from, if not the teacher's")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=16000)
    parser.add_argument("--rate", type=float, default=4e-3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    args.work.mkdir(parents=True, exist_ok=True)
    if not (cached := args.work / "vad-sounds.pt").exists():
        save(prepare(args.corpus, args.music), cached)
    teacher = Detector(args.teacher.read_bytes()).requires_grad_(False)
    scenes = SceneMaker(
        torch.load(cached),
        MelAugmenter(VAD_BANK, *corpus.training_sounds(args.corpus)),
        lambda powers: teacher(describe(powers)).sigmoid(),
    )
    detector = Detector((args.start or args.teacher).read_bytes())
    train(detector, scenes, args.steps, args.rate)
    args.out.write_bytes(detector.to_bytes())


if __name__ == "__main__":
    main()

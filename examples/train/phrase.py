"""Trains the network of lib/phrase/sounds.c, which describes each 20 ms of a pass phrase.

Voiceprints hold its outputs, so new weights need a new PHRASE_REVISION beside the old.
"""

import argparse
from pathlib import Path

import corpus
import numpy as np
import torch
from bank import Bank
from files import save
from mel_augment import MelAugmenter
from muon import Muon
from phrase_pairs import SOURCE_BANK, Clips, PairMaker, Pairs, read_clips
from torch import Tensor, nn
from torch.nn import functional

PHRASE_BANK = Bank(24, 100, 3800)
WIDTH, WORD_VALUES, VOICE_VALUES = 64, 20, 12
DILATIONS = (1, 2, 3, 1)
LEVEL_REACH = 12  # steps on each side
FLOOR = 3e-4
LEAST_ADVANCE, MOST_ADVANCE = 1, 4
ROWS, REVERSED_ROWS = 48, 6
SHARPNESS = 10.0


def band_weights(bank: Bank) -> Tensor:
    """From a bank's powers to those of PHRASE_BANK."""
    own, wanted = (np.log(700 + each.centres_hz()) for each in (bank, PHRASE_BANK))
    reach = max(own[1] - own[0], wanted[1] - wanted[0])
    weights = np.maximum(1 - np.abs(own[:, None] - wanted) / reach, 0)
    return torch.from_numpy(weights / weights.sum(0)).float()


def describe(bands: Tensor) -> Tensor:
    """Log powers of each step, relative to the level around it."""
    steps = bands.unflatten(1, (-1, 2)).mean(2)
    level = functional.avg_pool1d(
        steps.mean(2)[:, None], 2 * LEVEL_REACH + 1, 1, LEVEL_REACH, count_include_pad=False
    )
    return (steps / (level.mT + 1e-30) + FLOOR).log() * 0.4 + 1


def with_neighbours(x: Tensor, distance: int) -> Tensor:
    padded = functional.pad(x, (0, 0, distance, distance))
    return torch.cat([padded[:, : -2 * distance], x, padded[:, 2 * distance :]], 2)


class Describer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(3 * PHRASE_BANK.filters, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.last = nn.Linear(WIDTH, WORD_VALUES + VOICE_VALUES)
        self.voice_line = nn.Parameter(torch.tensor([8.0, 0.6]))  # only for the loss

    def linears(self) -> list[nn.Linear]:
        return [module for module in self.modules() if isinstance(module, nn.Linear)]

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        x = self.first(with_neighbours(describe(bands), 1))
        for layer, distance in zip(self.layers, DILATIONS, strict=True):
            x = x + layer(with_neighbours(functional.relu(x), distance))
        words, voice = self.last(functional.relu(x)).split([WORD_VALUES, VOICE_VALUES], 2)
        return functional.normalize(words, dim=2), functional.normalize(voice, dim=2)

    def to_bytes(self) -> bytes:
        """For each layer, its outputs' scales and biases, then 8-bit weights [input][output]."""
        parts = []
        for layer in self.linears():
            weights = layer.weight.detach().numpy().T
            scales = np.abs(weights).max(0) / 127
            levels = np.round(weights / scales).astype(np.int8)
            parts += [scales.astype("<f4"), layer.bias.detach().numpy().astype("<f4"), levels]
        return b"".join(part.tobytes() for part in parts)


def align(likeness: Tensor) -> Tensor:
    """The attempt's step for each of the take's, along the best path."""
    totals, choices = likeness[:, 0], []
    for row in likeness.unbind(1)[1:]:
        before = functional.pad(totals, (MOST_ADVANCE, -LEAST_ADVANCE), value=-1e9)
        best, choice = before.unfold(1, MOST_ADVANCE - LEAST_ADVANCE + 1, 1).max(2)
        totals = best + row
        choices.append(choice)
    path = [totals.argmax(1, keepdim=True)]
    for choice in reversed(choices):
        path.append(path[-1] - MOST_ADVANCE + choice.gather(1, path[-1]))
    return torch.cat(path[::-1], 1)


def losses_of(describer: Describer, pairs: Pairs, bands: Tensor) -> Tensor:
    rows = len(pairs.takes)
    words, voice = (values[:, ::2] for values in describer(pairs.takes @ bands))
    backwards = pairs.attempts[:: rows // REVERSED_ROWS].flip(1)
    heard_words, heard_voice = describer(torch.cat([pairs.attempts, backwards]) @ bands)
    weights = (pairs.speech[:, ::4] > 0.5).float()
    own = words @ heard_words[:rows].mT
    path = align((own.detach() + 2 * pairs.likeness) * weights[..., None])[..., None]

    # A step must be more like its match than like the rest of the attempt, or anything else said.
    far = (torch.arange(own.shape[2]) - path).abs() > 3
    others = heard_words[:, 1::4]
    same_text = functional.pad(pairs.texts[:, None] == pairs.texts, (0, len(backwards)))
    barred = same_text.repeat_interleave(others.shape[1], 1)[:, None] * -9.0
    rivals = [own.gather(2, path), own - 9.0 * ~far, words @ others.flatten(0, 1).T + barred]
    by_step = -(SHARPNESS * torch.cat(rivals, 2)).log_softmax(2)[..., 0]

    alike = (voice @ heard_voice[:rows].mT).gather(2, path)[..., 0]
    mean = (alike * weights).sum(1) / (weights.sum(1) + 1e-3)
    slope, middle = describer.voice_line
    by_pair = functional.binary_cross_entropy_with_logits(
        slope * (mean - middle), pairs.same_voice.float(), weights.mean(1)
    )
    return torch.stack([(by_step * weights).sum() / weights.sum(), 2 * by_pair])


def train(describer: Describer, maker: PairMaker, steps: int, rate: float) -> None:
    matrices = [layer.weight for layer in describer.linears()[:-1]]
    rest = [part for part in describer.parameters() if all(part is not m for m in matrices)]
    muon, adam = Muon(matrices, 0.02), torch.optim.Adam(rest, betas=(0.9, 0.98), fused=True)
    bands, totals = band_weights(SOURCE_BANK), torch.zeros(2)
    for step in range(1, steps + 1):
        now = adam.param_groups[0]["lr"] = rate * min(step / 30, 1, 1.5 * (1 - step / steps))
        losses = losses_of(describer, maker(ROWS), bands)
        adam.zero_grad()
        losses.sum().backward()
        muon.step(now)
        adam.step()
        totals += losses.detach() / 100
        if step % 100 == 0:
            print(
                f"step {step} of {steps}: words {totals[0]:.3f}, voice {totals[1]:.3f}", flush=True
            )
            totals.zero_()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--rate", type=float, default=6e-3)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    args.work.mkdir(parents=True, exist_ok=True)
    if not (cached := args.work / "phrase-clips.pt").exists():
        save(tuple(read_clips(args.corpus)), cached)
    augmenter = MelAugmenter(SOURCE_BANK, *corpus.training_sounds(args.corpus))
    describer = Describer()
    train(describer, PairMaker(Clips(*torch.load(cached)), augmenter), args.steps, args.rate)
    args.out.write_bytes(describer.to_bytes())


if __name__ == "__main__":
    main()

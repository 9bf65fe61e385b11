"""Trains the weights of lib/phrase/sounds.c, which describes each 20 ms of a pass phrase.

Voiceprints hold its outputs, so new weights need a new PHRASE_REVISION beside the old.
"""

import argparse
from pathlib import Path

import corpus
import torch
from files import save
from mel_augment import MelAugmenter
from muon import Muon
from phrase_network import Describer, align, band_weights
from phrase_pairs import SOURCE_BANK, Clips, PairMaker, Pairs, read_clips
from phrase_voice import voice_layers
from torch import Tensor
from torch.nn import functional

ROWS, REVERSED_ROWS = 48, 6
SHARPNESS = 10.0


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
    parser.add_argument("--keep-words", action="store_true", help="keep the network in --out")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    describer = Describer()
    if args.keep_words:
        describer.load(args.out.read_bytes())
    else:
        args.work.mkdir(parents=True, exist_ok=True)
        if not (cached := args.work / "phrase-clips.pt").exists():
            save(tuple(read_clips(args.corpus)), cached)
        augmenter = MelAugmenter(SOURCE_BANK, *corpus.training_sounds(args.corpus))
        train(describer, PairMaker(Clips(*torch.load(cached)), augmenter), args.steps, args.rate)
    args.out.write_bytes(describer.to_bytes() + voice_layers(describer, args.corpus))


if __name__ == "__main__":
    main()

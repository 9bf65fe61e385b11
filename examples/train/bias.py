"""Fits lib/strategies/bias.weights, for the built-in codebook: how the bias between an enrolment
and a test varies for owners on any microphone, and for strangers."""

import argparse
import struct
from dataclasses import dataclass
from pathlib import Path

import corpus
import numpy as np
import soundfile
import spkv
from numpy.typing import NDArray
from scipy import linalg, signal

RATE, TAKES, CEPSTRA = 16000, 3, 19
CHANNEL_WEIGHTS = (0.25, 0.5, 0.25)  # of the same microphone, another, and a headset

Floats = NDArray[np.float32]


@dataclass
class Saying:
    frames: int
    speech: Floats
    silence: Floats
    statistics: Floats  # of the mean-subtracted speech, for each cell


class Noting(spkv.Strategy):
    """Takes down what `bias-compensation` would keep of a short recording."""

    name, model = "noting", "codebook"

    def __init__(self, centre: Floats) -> None:
        self.centre, self.noted = centre, list[Saying]()

    def plan(self, context: spkv.Context) -> tuple[int, int]:
        return 1, 1

    def feed(
        self, context: spkv.Context, state: Floats, features: Floats, powers: Floats, speech: Floats
    ) -> None:
        if not len(spoken := features[speech >= 0.5]):
            return
        levels = powers.sum(1)
        quiet = levels <= min(2 * np.quantile(levels, 0.05), np.quantile(levels, 0.3))
        sums = context.statistics(spoken - spoken.mean(0) + self.centre)
        cells = sums.reshape(context.model.mixtures, -1)
        self.noted.append(Saying(len(spoken), spoken.mean(0), features[quiet].mean(0), cells))

    def score(self, context: spkv.Context, state: Floats, payload: Floats) -> float:
        return 0


def centre_of(model: spkv.Model) -> Floats:
    """The codebook's weighted mean; docs/formats.md gives the layout."""
    data, cells = model.to_bytes(), model.info.mixtures
    start = data.index(struct.pack("<II", 2, cells)) + 8
    values = np.frombuffer(data, np.float32, cells * (CEPSTRA + 2), start)
    return np.array(values[:cells] @ values[cells:].reshape(cells, -1), np.float32)


def channels_of(clip: Floats, microphone: Floats, random: np.random.Generator) -> list[Floats]:
    hissing = clip + random.normal(0, clip.std() * 10 ** -random.uniform(1, 1.75), len(clip))
    other, headset = (signal.fftconvolve(x, microphone)[: len(clip)] for x in (clip, hissing))
    headset = np.tanh(random.uniform(0.5, 2.5) * headset / np.abs(headset).max())
    return [(0.5 * x / np.abs(x).max()).astype(np.float32) for x in (clip, other, headset)]


def gaps(takes: list[Saying], test: Saying) -> Floats:
    """As in lib/strategies/bias_cost.c."""
    frames = [take.frames for take in takes]
    speech = test.speech - np.average([take.speech for take in takes], 0, frames)
    silence = test.silence - np.average([take.silence for take in takes], 0, frames)
    enrolled, heard = np.sum([take.statistics for take in takes], 0), test.statistics
    own, other = enrolled[:, -1:], heard[:, -1:]
    shares = 1 / (own + other + 1)
    matched = (shares * (own * heard - other * enrolled)).sum(0)
    matched /= 1 + (shares * own * other).sum()
    return np.concatenate([gap[1 : CEPSTRA + 1] for gap in (speech, matched, silence)])


def trials(root: Path, model: spkv.Model) -> tuple[Floats, Floats]:
    """The gaps of owners and of strangers, each [trial, channel, value]."""
    noting, random = Noting(centre_of(model)), np.random.default_rng(0)
    setup, held_out = spkv.Setup(noting), corpus.held_out_speakers(root)
    nobody, folder = spkv.Gallery(setup), corpus.training_sounds(root)[1]
    microphones = [soundfile.read(path, dtype="float32")[0] for path in sorted(folder.iterdir())]

    def hear(path: Path) -> list[Saying]:
        clip, noting.noted = soundfile.read(path, dtype="float32")[0], []
        for heard in channels_of(clip, microphones[random.integers(len(microphones))], random):
            spkv.Session.of(heard, RATE, setup).verify_each(nobody)
        return [saying for saying in noting.noted if saying.frames >= 20]

    owners, strangers = [], []
    for clips in corpus.phrases(root).values():
        heard = [
            [each for _, path in own if len(each := hear(path)) == len(CHANNEL_WEIGHTS)]
            for speaker, own in corpus.by_speaker(clips).items()
            if speaker not in held_out
        ]
        speakers = [own for own in heard if len(own) > TAKES]
        for number, own in enumerate(speakers):
            for left_out, tests in enumerate(own):
                takes = [each[0] for each in own if each is not tests][:TAKES]
                other = speakers[number - 1 - left_out][left_out % (TAKES + 1)]
                owners.append([gaps(takes, test) for test in tests])
                strangers.append([gaps(takes, test) for test in other])
    return np.array(owners), np.array(strangers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    model = spkv.Model.builtin("codebook")
    owners, strangers = (
        np.einsum("tci,tcj,c->ij", values, values, CHANNEL_WEIGHTS) / len(values)
        for values in trials(args.corpus, model)
    )
    # The corpus records each owner in one sitting, and so would put too much trust in the silence.
    silence = np.s_[-CEPSTRA:, -CEPSTRA:]
    other_backgrounds = 2 * strangers[silence]
    owners[silence] += other_backgrounds
    strangers[silence] += other_backgrounds
    explained = np.linalg.solve(owners[CEPSTRA:, CEPSTRA:], owners[CEPSTRA:, :CEPSTRA])
    rest = np.vstack([np.eye(CEPSTRA), -explained])
    variances, axes = linalg.eigh(rest.T @ strangers @ rest, rest.T @ owners @ rest)
    values = np.append((rest @ axes).T, 1 / np.maximum(variances, 1)).astype("<f4")
    args.out.write_bytes(struct.pack("<Q", model.info.fingerprint) + values.tobytes())


if __name__ == "__main__":
    main()

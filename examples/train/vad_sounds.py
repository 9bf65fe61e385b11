"""What the VAD learns from, as mel powers: voices, single words, crowds, music and other sounds.

Crowds, and voices over them, are mixed as waveforms. If only one of the two were mixed as powers,
the network would tell them apart by that.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import corpus
import non_speech
import numpy as np
import soundfile
import torch
from bank import VAD_BANK
from files import Samples, read_audio
from non_speech import RATE
from scipy import signal
from torch import Tensor
from tunes import tunes

BANKS = [VAD_BANK, replace(VAD_BANK, window="hamming")]
HOP = RATE // 100
PIECE_SECONDS = 6
PIECE = PIECE_SECONDS * RATE
PIECE_FRAMES = 560
LEAST_TRACK_SECONDS = 20  # shorter files are a game's sound effects
PAUSE_MARGIN = 15
WORD_FRAMES = 96


def music_pieces(folder: Path, per_track: int) -> Iterator[tuple[Samples, int]]:
    """Evenly spaced pieces of each Ogg track under the folder."""
    for path in sorted(folder.rglob("*.ogg")):
        with soundfile.SoundFile(path) as track:
            rate, size = track.samplerate, track.samplerate * (PIECE_SECONDS + 1)
            if track.frames < LEAST_TRACK_SECONDS * rate:
                continue
            count = min(per_track, track.frames // size - 1)
            for start in np.linspace(0, track.frames - size, count + 2)[1:-1]:
                track.seek(int(start))
                samples = track.read(size, dtype="float32", always_2d=True)
                yield samples[:, 0].clip(-1, 1), rate


def plain_music(folder: Path) -> list[Samples]:
    return [signal.resample_poly(x, RATE, rate)[:PIECE] for x, rate in music_pieces(folder, 3)]


def talk_of(clips: Iterable[Samples]) -> Samples:
    """The clips end to end, equally loud and without long pauses."""
    parts = []
    for samples in clips:
        frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
        power = np.square(frames).mean(1)
        loud = power > np.quantile(power, 0.95) / 300
        near = np.convolve(loud, np.ones(2 * PAUSE_MARGIN + 1))[PAUSE_MARGIN:-PAUSE_MARGIN] > 0
        parts.append(frames[near].ravel() * (0.02 / (frames[near].std() + 1e-9)))
    return np.concatenate(parts)


def crowd(talk: Samples, talkers: int, random: np.random.Generator) -> Samples:
    starts = random.integers(len(talk) - PIECE, size=talkers)
    voices = [talk[start : start + PIECE] * random.uniform(0.7, 1) for start in starts]
    mixed: Samples = np.sum(voices, axis=0)
    return mixed


def over(voice: Samples, other: Samples, snr_db: float) -> Samples:
    other = np.resize(other, len(voice))
    mixed: Samples = voice + other * (voice.std() / (other.std() + 1e-9) * 10 ** (-snr_db / 20))
    return mixed / np.float32(4)


def levelled(sounds: Iterable[tuple[Samples, int]]) -> Iterator[Tensor]:
    for i, (samples, rate) in enumerate(sounds):
        powers = torch.from_numpy(BANKS[i % 2].powers(samples, rate))
        if powers.mean() > 1e-12:
            yield powers / powers.mean()


def pieces(sounds: Iterable[tuple[Samples, int]]) -> Tensor:
    return torch.stack([powers[:PIECE_FRAMES] for powers in levelled(sounds)])


def word_at_start(powers: Tensor) -> Tensor:
    """From the first loud frame to the last, and then zeros."""
    power = powers.sum(1)
    loud = torch.nonzero(power > power.max() / 1000)
    word = powers[loud.min() : loud.max() + 1][:WORD_FRAMES]
    return torch.nn.functional.pad(word / word.mean(), (0, 0, 0, WORD_FRAMES - len(word)))


def side_by_side(heard: Samples, alone: Samples) -> Tensor:
    return torch.cat([pieces([(samples, RATE)])[0] for samples in (heard, alone)], 1)


def backed(voice: Samples, other: Samples, random: np.random.Generator) -> Tensor:
    """The powers of a voice over another sound and, beside them, of the voice alone."""
    voice = np.roll(np.resize(voice, PIECE), random.integers(PIECE))
    return side_by_side(over(voice, other, 16 * random.random() ** 2 - 1), voice)


def overdriven(voice: Samples, random: np.random.Generator) -> Tensor:
    voice = np.resize(voice, PIECE)
    limit = np.abs(voice).max() / non_speech.log_uniform(random, 4, 100)
    return side_by_side(voice.clip(-limit, limit), voice)


def crowds_and_backed(
    clips: list[Samples], music: list[Samples], random: np.random.Generator
) -> dict[str, Tensor]:
    talk, sizes = talk_of(clips), random.choice([5, 6, 6, 7, 8, 8, 12, 20], 4000)
    others = (
        crowd(talk, n - random.integers(2), random) if i % 3 else music[i // 3 % len(music)]
        for i, n in enumerate(np.tile(sizes, 2))
    )
    spoken = [clip for clip in clips if len(clip) > 2 * RATE and clip[:PIECE].any()]
    return {
        "crowds": pieces((crowd(talk, n, random), RATE) for n in sizes),
        "backed": torch.stack(
            [backed(spoken[i % len(spoken)], other, random) for i, other in enumerate(others)]
            + [overdriven(voice, random) for voice in spoken[::4]]
        ),
    }


def prepare(root: Path, music: Path) -> dict[str, Tensor]:
    """Voices and made-up sounds are one run of frames; the others have a row for each piece."""
    random = np.random.default_rng(0)
    paths = [path for _, path in corpus.training_clips(root)]
    single = {path for clips in corpus.phrases(root).values() for _, path in clips}
    clips = [read_audio(path)[0] for path in paths[::4] if path not in single]
    words = (read_audio(path) for path in paths if path in single)
    return {
        "voices": torch.cat(list(levelled((clip, RATE) for clip in clips))),
        "words": torch.stack([word_at_start(powers) for powers in levelled(words)]),
        **crowds_and_backed(clips, plain_music(music), random),
        "music": pieces(
            (samples, round(rate * speed))
            for samples, rate in music_pieces(music, 10)
            for speed in (0.8, 1, 1.2)
        ),
        "tunes": pieces(
            (samples, round(RATE * speed)) for samples in tunes(900) for speed in (0.9, 1.03)
        ),
        "made_up": torch.cat(
            list(levelled((non_speech.sound(random, 48000), RATE) for _ in range(1500)))
        ),
    }

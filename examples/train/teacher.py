"""What a pretrained verifier, Resemblyzer, makes of each training voice.

It has met thousands of speakers on several days each, which this corpus has not.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from corpus import Clip, by_speaker
from files import Samples, save
from speech import RATE, SPEEDS, read_sound, resampled, speakers_of
from torch import Tensor
from torch.nn import functional

WINDOW = 160  # frames; the length that it was trained on
BATCH = 128
SIZE = 96


def windows(frames: Samples) -> list[Tensor]:
    """Spread evenly, and of few different lengths, so that they make batches."""
    length = min(WINDOW, len(frames) // 10 * 10)
    starts = np.linspace(0, len(frames) - length, max(int(len(frames) / WINDOW + 0.75), 1))
    return [torch.from_numpy(frames[start : start + length]) for start in starts.astype(int)]


@torch.no_grad()
def embed_voices(clips: list[Clip]) -> Tensor:
    import resemblyzer

    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)
    speakers = list(speakers_of(clips))
    sums = torch.zeros(len(SPEEDS) * len(speakers), 256)
    waiting: dict[int, list[tuple[int, Tensor]]] = defaultdict(list)

    def run(length: int) -> None:
        voices, batch = zip(*waiting.pop(length), strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            embeddings = encoder(torch.stack(batch))
        sums.index_add_(0, torch.tensor(voices), embeddings.float() * length)

    for speaker, files in enumerate(speakers):
        for clip in map(read_sound, files):
            trimmed = resemblyzer.preprocess_wav(clip)
            for index, speed in enumerate(SPEEDS):
                samples = resampled(trimmed if len(trimmed) > RATE // 4 else clip, RATE * speed)
                for window in windows(resemblyzer.wav_to_mel_spectrogram(samples)):
                    waiting[len(window)].append((index * len(speakers) + speaker, window))
                    if len(waiting[len(window)]) == BATCH:
                        run(len(window))
    for length in list(waiting):
        run(length)
    return functional.normalize(sums)


def load_targets(clips: list[Clip], path: Path) -> Tensor:
    """One unit vector for each voice, along the directions in which voices differ most."""
    if not path.exists():
        save(embed_voices(clips), path)
    centred = torch.load(path)
    # What all the voices of one source share is its studio or its language, and not worth learning.
    sources = np.tile([name[:2] for name in sorted(by_speaker(clips))], len(SPEEDS))
    for source in np.unique(sources):
        centred[sources == source] -= centred[sources == source].mean(0)
    variances, directions = torch.linalg.eigh(centred.T.cov())
    # Evened out a little, or pitch alone would be most of what there is to learn.
    return functional.normalize(centred @ directions[:, -SIZE:] * variances[-SIZE:] ** -0.25)

"""Fits the two linear layers that describe how a voice says each sound of a pass phrase."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import corpus
import numpy as np
import torch
from bank import SPEAKER_BANK, Bank
from files import read_audio
from phrase_network import Describer, align, band_weights, describe, layer_bytes
from phrase_pairs import MARGIN, SOURCE_BANK, interpolation
from torch import Tensor

VOICE_VALUES = 32
RIDGE = 0.003
FOIL_WARPS = (0.85, 1.18)


class Saying(NamedTuple):
    words: Tensor
    spectrum: Tensor
    sounds: Tensor  # the steps that a pattern would keep


def spacing_of(bank: Bank) -> float:
    return float(np.diff(np.log(700 + bank.centres_hz()))[0])


def read_saying(describer: Describer, path: Path) -> Saying | None:
    audio = read_audio(path)
    fine, speech = SPEAKER_BANK.extract(*audio)
    if len(spoken := np.flatnonzero(speech >= 0.5)) < MARGIN:
        return None
    first, end = max(spoken[0] - MARGIN, 0), min(spoken[-1] + MARGIN, len(speech))
    kept = slice(first, end - (end - first) % 2)
    # A filter's power grows with its width, which the library divides out.
    coarse = SOURCE_BANK.powers(*audio)[kept] * (spacing_of(SPEAKER_BANK) / spacing_of(SOURCE_BANK))
    bands = torch.from_numpy(coarse)[None] @ band_weights(SOURCE_BANK)
    spectrum = describe(torch.from_numpy(fine[kept])[None], bands)[0]
    sounds = torch.from_numpy(np.flatnonzero(speech[kept][::2] >= 0.5)[::2].copy())
    return Saying(describer(bands)[0][0], spectrum, sounds)


def read_sayings(describer: Describer, folder: Path) -> list[list[Saying]]:
    """Those of each speaker and word."""
    held_out, sayings = corpus.held_out_speakers(folder), defaultdict(list)
    for word, clips in corpus.phrases(folder).items():
        for speaker, path in clips:
            if speaker not in held_out and (saying := read_saying(describer, path)):
                sayings[speaker, word].append(saying)
    return list(sayings.values())


def covariance(parts: list[Tensor]) -> Tensor:
    """About each part's own mean, which holds the microphone."""
    return torch.cat([part - part.mean(0) for part in parts]).double().T.cov()


@torch.no_grad()
def voice_layers(describer: Describer, folder: Path) -> bytes:
    """Linear discriminants of what the words leave unexplained of the spectrum, and then the
    same of its foil, whose frequency axis is scaled."""
    groups = read_sayings(describer, folder)
    sayings = list(itertools.chain(*groups))
    words = torch.cat([saying.words[saying.sounds] for saying in sayings])
    spectra = torch.cat([saying.spectrum[saying.sounds] for saying in sayings])
    usual = torch.linalg.lstsq(words - words.mean(0), spectra).solution

    def unexplained(saying: Saying, steps: Tensor) -> Tensor:
        return saying.spectrum[steps] - saying.words[steps] @ usual

    gaps = [
        unexplained(a, a.sounds) - unexplained(b, align((a.words[a.sounds] @ b.words.T)[None])[0])
        for group in groups
        for a, b in itertools.permutations(group, 2)
        if len(b.words) > len(a.sounds)
    ]
    within = covariance(gaps) + RIDGE * torch.eye(SPEAKER_BANK.filters)
    total = covariance([unexplained(saying, saying.sounds) for saying in sayings])
    whitening = torch.linalg.cholesky(within).inverse().T
    axes = torch.linalg.eigh(whitening.T @ total @ whitening).eigenvectors
    projection = (whitening @ axes[:, -VOICE_VALUES:]).float()
    hertz = torch.tensor(np.outer(FOIL_WARPS, SPEAKER_BANK.centres_hz()))
    foil = interpolation(SPEAKER_BANK, hertz).mean(0).float() @ projection
    layers = torch.hstack([projection, foil]), (-usual @ projection).repeat(1, 2)
    return b"".join(layer_bytes(layer, torch.zeros(2 * VOICE_VALUES)) for layer in layers)

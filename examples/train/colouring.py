"""How the long-term spectrum varies between ordinary recordings, for lib/calibration/oddness.c."""

import numpy as np
from bank import SPEAKER_BANK
from speech import RATE, Speech, run_of

SLOPES = 45
CROP_SECONDS = 3
LEAST_SPEECH_FRAMES = 50


def usual_colouring(speech: Speech) -> object:
    random, slopes = np.random.default_rng(0), []
    for speaker in range(speech.speakers):
        own = speech.of(speaker)
        crop = run_of(own, min(len(own), CROP_SECONDS * RATE), random) / np.float32(32768)
        powers, probabilities = SPEAKER_BANK.extract(crop, RATE)
        if len(spoken := powers[probabilities >= 0.5, : SLOPES + 1]) >= LEAST_SPEECH_FRAMES:
            slopes.append(np.diff(np.log(spoken + 1e-20).mean(axis=0)))
    root = np.linalg.cholesky(np.cov(slopes, rowvar=False))
    return (np.mean(slopes, axis=0, dtype=np.float32), root.astype(np.float32))

"""The diarisation error rate, on frames of 10 ms."""

import numpy as np
from scipy import ndimage, optimize

COLLAR_FRAMES = 25


def turns_of(rttm):
    rows = [line.split() for line in rttm.splitlines() if line.startswith("SPEAKER")]
    return [(row[7], float(row[3]), float(row[3]) + float(row[4])) for row in rows]


def speakers_of(turns):
    return sorted({speaker for speaker, _, _ in turns})


def talking(turns, frames):
    """A row for each speaker, with 1 in their frames."""
    rows = {speaker: np.zeros(frames) for speaker in speakers_of(turns)}
    for speaker, start, end in turns:
        rows[speaker][round(100 * start) : round(100 * end)] = 1
    return np.array(list(rows.values())).reshape(len(rows), frames)


def tally(truth, found, counted):
    """Frames that are missed, added and confused, then frames of speech.

    Overlapped speech is left out, and so is a collar on each side of every true boundary.
    """
    true, guessed = talking(truth, len(counted)), talking(found, len(counted))
    boundaries = np.diff(true, prepend=0).any(0)
    collars = ndimage.maximum_filter1d(boundaries, 2 * COLLAR_FRAMES + 1)
    scored = counted & ~collars & (true.sum(0) <= 1)
    true, guessed = true[:, scored], guessed[:, scored]
    together = true @ guessed.T
    agreed = together[optimize.linear_sum_assignment(-together)].sum()
    surplus = guessed.sum(0) - true.sum(0)
    missed, added = -surplus[surplus < 0].sum(), surplus[surplus > 0].sum()
    return np.array([missed, added, true.sum() - missed - agreed, true.sum()])

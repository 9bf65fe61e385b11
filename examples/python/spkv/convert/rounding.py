"""Weights in 8 bits, with a scale for each output."""

import numpy as np

from .writer import Array

LARGEST = 127
# lib/kernels/kernels.h explains these, under `narrow`.
NARROW_RUN, NARROW_LIMIT = 32, 258


def rounded(weights: Array) -> tuple[Array, Array]:
    """The levels and scales of weights (outputs, inputs)."""
    scales = np.maximum(abs(weights).max(axis=1), 1e-20) / LARGEST
    return np.rint(weights / scales[:, None]), scales


def heaviest_sums(weights: Array) -> Array:
    """For each output, the most that weights of one sign add up to in one 16-bit sum."""
    groups = weights.reshape(len(weights), -1, NARROW_RUN // 4, 2, 2)
    return np.asarray((abs(groups).sum((2, 4)) + abs(groups.sum((2, 4)))).max((1, 2)) / 2)


def rounded_narrowly(weights: Array) -> tuple[Array, Array]:
    """The same, with scales just so much coarser that no 16-bit sum can overflow."""
    scales = np.maximum(rounded(weights)[1], heaviest_sums(weights) / NARROW_LIMIT)
    while True:
        levels = np.rint(weights / scales[:, None])
        heavy = heaviest_sums(levels) > NARROW_LIMIT
        if not heavy.any():
            return levels, scales
        scales[heavy] *= 1.005

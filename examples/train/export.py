"""From a trained network to a model file."""

import model_file
import numpy as np
import torch
from augment import Augmenter
from network import EMBEDDING, Network, network_input
from quantise import quantise
from torch import Tensor

CROP_FRAMES = 252


def typical_planes(augment: Augmenter, batches: int) -> Tensor:
    """Of real voices, at their own speed."""
    random = augment.random = np.random.default_rng(0)
    voices = random.integers(augment.speech.speakers, size=(batches, 16))
    return network_input(
        torch.from_numpy(np.concatenate([augment(v, CROP_FRAMES) for v in voices]))
    )


@torch.no_grad()
def export(network: Network, augment: Augmenter) -> bytes:
    """Outputs past EMBEDDING serve training alone, and are left out."""
    planes = typical_planes(augment, 128)
    centre = torch.cat([network(some) for some in planes.split(64)]).mean(0)
    return model_file.to_bytes(quantise(network, planes[:512], centre[:EMBEDDING]))

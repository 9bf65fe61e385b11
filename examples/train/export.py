"""From a trained network to a model file."""

import model_file
import torch
from augment import Augmenter, crops
from cache import Speech
from network import Network, network_input
from quantise import quantise
from torch import Tensor

EMBEDDING = 128
CROP_FRAMES = 240
CROPS_EACH = 8
MOST_SPEAKERS = 1024
SHRINKAGE = 0.2


def typical_planes(speech: Speech, augment: Augmenter, speakers: Tensor) -> Tensor:
    powers = crops(speech.frames, speech.bounds[speakers], speech.bounds[speakers + 1], CROP_FRAMES)
    return network_input(augment(powers))


@torch.no_grad()
def discriminants(network: Network, speech: Speech, augment: Augmenter) -> tuple[Tensor, Tensor]:
    """The centre and the LDA transform, from the real speakers who have the most speech."""
    sizes = speech.bounds.diff()[: speech.speakers]
    speakers = sizes.topk(min(MOST_SPEAKERS, len(sizes))).indices
    embeddings = torch.cat(
        [
            network(typical_planes(speech, augment, some.repeat_interleave(CROPS_EACH)))
            for some in speakers.split(16)
        ]
    ).view(len(speakers), CROPS_EACH, -1)
    within = (embeddings - embeddings.mean(1, keepdim=True)).flatten(0, 1).T.cov()
    values, vectors = torch.linalg.eigh(within)
    whitening = vectors / torch.lerp(values, values.mean(), SHRINKAGE).sqrt()
    directions = torch.linalg.eigh((embeddings.flatten(0, 1) @ whitening).T.cov())[1]
    return embeddings.mean((0, 1)), whitening @ directions[:, -EMBEDDING:] @ rotation()


def rotation() -> Tensor:
    """Spreads the variance evenly over the values, which suits 8 bits and changes no cosine."""
    orthogonal: Tensor = torch.linalg.qr(torch.randn(EMBEDDING, EMBEDDING))[0]
    return orthogonal


def export(network: Network, speech: Speech, augment: Augmenter) -> bytes:
    torch.manual_seed(0)
    centre, transform = discriminants(network, speech, augment)
    planes = typical_planes(speech, augment, torch.randint(speech.speakers, (384,)))
    return model_file.to_bytes(quantise(network, planes, centre, transform))

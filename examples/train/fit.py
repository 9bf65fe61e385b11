"""The resumable training loop of the speaker network."""

from pathlib import Path

import numpy as np
import torch
from augment import Augmenter
from files import save
from muon import Muon
from network import EMBEDDING, Network, network_input
from speech import SPEEDS
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

BATCH_FRAMES = 20480
CROP_FRAMES = (76, 124, 156, 156, 252)  # with the spare frames, these suit the Fourier transform
MARGIN = 0.2
SCALE = 30.0
PAIR_SCALE = 15.0
PAIR_WEIGHT = 2.0
TEACHER_WEIGHT = 20.0
SAVE_EVERY = 250


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """Each step's voices, and the planes of two crops of each. They depend on the step alone."""

    def __init__(self, augment: Augmenter) -> None:
        self.augment = augment
        # Speakers with more speech are drawn more often, but not in proportion.
        odds = np.outer(
            [1 if s == 1 else 0.7 for s in SPEEDS], np.diff(augment.speech.bounds) ** 0.75
        )
        self.odds = odds.ravel() / odds.sum()

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        random = self.augment.random = np.random.default_rng(step)
        length = CROP_FRAMES[step % len(CROP_FRAMES)]
        pairs = min(BATCH_FRAMES // length // 2, len(self.odds))
        voices = random.choice(len(self.odds), pairs, replace=False, p=self.odds)
        planes = [network_input(torch.from_numpy(self.augment(voices, length))) for _ in range(2)]
        return torch.from_numpy(voices).repeat(2), torch.cat(planes).bfloat16()


def rate_factor(progress: float) -> float:
    """Warm up, hold, then decay to nothing over the last 60 %."""
    return min(progress / 0.02 + 0.01, 1.0, (1 - progress) / 0.6)


def margin_loss(embeddings: Tensor, centres: Tensor, labels: Tensor, margin: float) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        logits = (SCALE * functional.normalize(embeddings)) @ centres.T
    logits = logits.float()
    logits[torch.arange(len(labels)), labels] -= SCALE * margin
    return functional.cross_entropy(logits, labels)


def pair_loss(embeddings: Tensor) -> Tensor:
    """Each crop must pick out its twin in the batch, which teaches before the centres settle."""
    first, second = functional.normalize(embeddings).chunk(2)
    logits, twins = PAIR_SCALE * first @ second.T, torch.arange(len(first))
    return (functional.cross_entropy(logits, twins) + functional.cross_entropy(logits.T, twins)) / 2


def teacher_loss(embeddings: Tensor, targets: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(embeddings, targets).mean()


def fit(
    network: Network,
    augment: Augmenter,
    checkpoint: Path,
    steps: int,
    rate: float,
    targets: Tensor | None = None,
) -> None:
    """Outputs past EMBEDDING learn a teacher's `targets`, which shapes the layers before them."""
    network.to(memory_format=torch.channels_last)
    batches = Batches(augment)
    centres = nn.Parameter(functional.normalize(torch.randn(len(batches.odds), EMBEDDING)))
    muon = Muon((p for p in network.parameters() if p.ndim > 1), decay=0.1)
    vectors = [centres, *(p for p in network.parameters() if p.ndim == 1)]
    optimiser = torch.optim.Adam(vectors, betas=(0.9, 0.995), fused=True)
    first = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        centres.data, first = state["centres"], state["step"]
    network.train()
    recent = 0.0
    loader = DataLoader(batches, batch_size=None, sampler=range(first, steps), num_workers=1)
    for step, (labels, planes) in enumerate(loader, first):
        torch.manual_seed(step)
        step_rate = optimiser.param_groups[0]["lr"] = rate * rate_factor(step / steps)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(planes)
        embeddings, frames = outputs[:, :EMBEDDING], 2 * planes.shape[3]
        margin = MARGIN * min(1.0, 4 * step / steps) * min(1.0, frames / 160)
        loss = margin_loss(embeddings, centres, labels, margin)
        loss += PAIR_WEIGHT * pair_loss(embeddings)
        if targets is not None:
            loss += TEACHER_WEIGHT * teacher_loss(outputs[:, EMBEDDING:], targets[labels])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        muon.step(step_rate)
        centres.data /= centres.data.norm(dim=1, keepdim=True)
        recent += loss.item() / SAVE_EVERY
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            print(f"step {step + 1} of {steps}: loss {recent:.3f}", flush=True)
            recent = 0.0
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            save({**state, "centres": centres.data, "step": step + 1}, checkpoint)
    network.eval()

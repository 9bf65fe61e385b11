"""The resumable training loop of the speaker network."""

from pathlib import Path

import torch
from augment import Augmenter, chance, crops
from cache import Speech, save
from muon import Muon
from network import Network, network_input
from torch import Tensor, nn
from torch.nn import functional

BATCH_FRAMES = 20480
CROP_FRAMES = (80, 128, 160, 160, 256)
ECHOED_SHARE = 0.3
MARGIN = 0.2
SCALE = 30.0
PAIR_SCALE = 15.0
PAIR_WEIGHT = 2.0
SAVE_EVERY = 250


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


def fit(
    network: Network,
    speech: Speech,
    echoed: Speech,
    augment: Augmenter,
    checkpoint: Path,
    steps: int,
    rate: float,
) -> None:
    network.to(memory_format=torch.channels_last)
    sizes = speech.bounds.diff().float()
    # Speakers with more speech are drawn more often, but not in proportion.
    odds = sizes**0.75
    odds[speech.speakers :] *= 0.7
    centres = nn.Parameter(
        functional.normalize(torch.randn(len(sizes), network.projection.out_features))
    )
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
    for step in range(first, steps):
        torch.manual_seed(step)
        step_rate = optimiser.param_groups[0]["lr"] = rate * rate_factor(step / steps)
        length = CROP_FRAMES[step % len(CROP_FRAMES)]
        pairs = min(BATCH_FRAMES // length // 2, len(odds))
        labels = torch.multinomial(odds, pairs).repeat(2)
        powers = crops(speech.frames, speech.bounds[labels], speech.bounds[labels + 1], length)
        if len(rows := chance(ECHOED_SHARE, len(labels))):
            some = labels[rows]
            powers[rows] = crops(
                echoed.frames, echoed.bounds[some], echoed.bounds[some + 1], length
            )
        planes = network_input(augment(powers))
        with torch.autocast("cpu", torch.bfloat16):
            embeddings = network(planes)
        margin = MARGIN * min(1.0, 4 * step / steps) * min(1.0, length / 160)
        loss = margin_loss(embeddings, centres, labels, margin) + PAIR_WEIGHT * pair_loss(
            embeddings
        )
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

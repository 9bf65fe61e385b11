"""The Muon update (K. Jordan and others, 2024), which suits short training runs."""

from collections.abc import Iterable

import torch
from torch import Tensor


def orthogonalised(matrix: Tensor) -> Tensor:
    """Pushes all singular values towards 1 by the quintic Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon:
    def __init__(self, weights: Iterable[Tensor], decay: float) -> None:
        self.weights = list(weights)
        self.momenta = [torch.zeros_like(weight) for weight in self.weights]
        self.decay = decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in zip(self.weights, self.momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 0.07)
            update = orthogonalised(weight.grad.lerp(momentum, 0.93).flatten(1))
            # Scaled to the size of a typical Adam update, so that both take the same rate.
            size = 0.2 * max(update.shape) ** 0.5
            weight.mul_(1 - rate * self.decay).sub_(update.reshape(weight.shape), alpha=rate * size)
            weight.grad = None

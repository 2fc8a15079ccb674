"""The Muon optimiser. Torch's own works in bfloat16, which is very slow on a processor that lacks it."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _ROUNDS = 0.95, 4
# The polynomial that takes singular values toward 1, from Jordan et al., "Muon", 2024.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315
# This makes a step as large as one of AdamW.
_SIZE = 0.2


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=_CUBIC, alpha=_QUINTIC), matrix, beta=_LINEAR)
    return matrix


class Muon:
    def __init__(self, matrices: Iterable[Tensor], decay: float) -> None:
        self._momenta = [(matrix, torch.zeros_like(matrix)) for matrix in matrices]
        self._decay = decay

    def step(self, rate: float) -> None:
        with torch.no_grad():
            for matrix, momentum in self._momenta:
                assert matrix.grad is not None
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - rate * self._decay).sub_(update, alpha=rate * _SIZE * max(matrix.shape) ** 0.5)

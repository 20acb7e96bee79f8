"""A check of autograd's gradients against central differences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

STEPS = (1e-6, 1e-8)
"""The differences' steps. One may straddle a ReLU's kink, but two so unlike hardly ever both do."""
LEAST_SCALE = 1e-4
"""Errors are relative to the layer's largest gradient, or to this if that is smaller."""


class LayerCheck(NamedTuple):
    """A LayerCheck says how well one layer's gradient agrees with central differences."""

    checked: int
    """The number of the layer's weights that were compared."""
    norm: float
    """The norm of the layer's gradient."""
    error: float
    """The largest difference, relative to the layer's largest gradient."""


def check_gradients(
    network: nn.Module, loss: Callable[[], Tensor], entries: int, generator: np.random.Generator
) -> dict[str, LayerCheck]:
    """Compare up to `entries` gradients in each layer of a float64 network with differences.

    It overwrites the gradients that the network holds.
    """
    network.zero_grad()
    if (value := loss()).requires_grad:
        value.backward()
    checks = {}
    for name, parameter in network.named_parameters():
        gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        gradient = gradient.flatten()
        places = generator.permutation(len(gradient))[:entries].tolist()
        slopes = np.array([[_slope(loss, parameter, p, step) for p in places] for step in STEPS])
        gaps = abs(slopes - gradient[places].cpu().numpy()).min(axis=0)
        scale = max(LEAST_SCALE, gradient.abs().max().item(), abs(slopes[0]).max())
        checks[name] = LayerCheck(len(places), gradient.norm().item(), float(gaps.max() / scale))
    return checks


@torch.no_grad()
def _slope(loss: Callable[[], Tensor], parameter: Tensor, place: int, step: float) -> float:
    """Return the central difference of the loss in one weight, and leave the weight as it was."""
    flat = parameter.view(-1)
    value = flat[place].item()
    losses = []
    for shifted in (value + step, value - step):
        flat[place] = shifted
        losses.append(loss().item())
    flat[place] = value
    return (losses[0] - losses[1]) / (2 * step)

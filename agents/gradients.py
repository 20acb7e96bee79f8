"""Autograd against central differences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

STEPS = (1e-6, 1e-8)
"""A step may straddle a ReLU's kink; two so different all but never do both."""
FLOOR = 1e-4
"""Errors are relative to the layer's largest gradient, or to this if that is smaller."""


class LayerCheck(NamedTuple):
    checked: int
    norm: float
    error: float


def check_gradients(
    network: nn.Module, loss: Callable[[], Tensor], entries: int, generator: np.random.Generator
) -> dict[str, LayerCheck]:
    """Compare up to `entries` gradients in each layer of a float64 network."""
    network.zero_grad()
    if (value := loss()).requires_grad:
        value.backward()
    checks = {}
    for name, parameter in network.named_parameters():
        gradient = (
            torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        ).flatten()
        places = generator.permutation(len(gradient))[:entries].tolist()
        slopes = np.array([[_slope(loss, parameter, p, step) for p in places] for step in STEPS])
        gaps = abs(slopes - gradient[places].cpu().numpy()).min(axis=0)
        scale = max(FLOOR, gradient.abs().max().item(), abs(slopes[0]).max())
        checks[name] = LayerCheck(len(places), gradient.norm().item(), float(gaps.max() / scale))
    return checks


@torch.no_grad()
def _slope(loss: Callable[[], Tensor], parameter: Tensor, place: int, step: float) -> float:
    flat = parameter.view(-1)
    value, losses = flat[place].item(), []
    for shifted in (value + step, value - step):
        flat[place] = shifted
        losses.append(loss().item())
    flat[place] = value
    return (losses[0] - losses[1]) / (2 * step)

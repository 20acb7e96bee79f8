"""Layers that several networks use."""

import torch
from torch import Tensor, nn

from .settings import NetworkSettings

ACTIVATIONS = {
    "silu": nn.SiLU,
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
}


class Activation(nn.Module):
    """An Activation applies the optional norm and then the activation, over the last axis."""

    def __init__(self, width: int, settings: NetworkSettings) -> None:
        super().__init__()
        norms = {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm}
        self.norm = norms[settings.norm](width) if settings.norm in norms else None
        self.function = ACTIVATIONS[settings.activation]()

    def forward(self, values: Tensor) -> Tensor:
        if self.norm is not None:
            values = self.norm(values.flatten(0, -2)).view_as(values)
        return self.function.forward(values)


class PairScorer(nn.Module):
    """A PairScorer gives each listed action's advantage, from its features and its two units'."""

    def __init__(self, unit_width: int, listed_width: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.ends = nn.Linear(unit_width, unit_width, bias=False)
        self.own = nn.Linear(listed_width - 2, unit_width)
        self.activation = Activation(unit_width, settings)
        self.head = nn.Linear(unit_width, 1)

    def forward(self, hidden: Tensor, listed: Tensor) -> Tensor:
        """Return [batch, listed] advantages from [units, batch, width] and [batch, listed, width].

        Each listed block begins with the numbers of its two units.
        """
        numbers = torch.arange(len(hidden), device=hidden.device)
        is_first = (listed[..., :1] == numbers).to(hidden)
        is_second = (listed[..., 1:2] == numbers).to(hidden)
        contrast = (is_first - is_second) @ self.ends(hidden).transpose(0, 1)
        return self.head(self.activation(contrast + self.own(listed[..., 2:]))).squeeze(-1)

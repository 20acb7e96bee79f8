"""Networks from a row of numbers to a score for each action."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from assembly_sim.agents.local import LocalNetwork

from .layers import Activation, PairScorer
from .settings import NetworkSettings
from .shape import Shape

HEAD_GAIN = 0.1
"""Output layers start small, so that no action starts far ahead."""

NetworkMaker = Callable[[Shape], nn.Module]
"""A maker of a user's own network, which takes [batch, width] rows to [batch, actions] scores."""


def make_network(
    shape: Shape,
    settings: NetworkSettings,
    generator: torch.Generator,
    user_network: NetworkMaker | None = None,
) -> nn.Module:
    """Return a network with He-initialised weights, or else the one that `user_network` makes.

    The network returns the scores, and the coefficients of each unit's control variates or None.
    """
    if user_network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(generator.initial_seed())
            return UserNetwork(user_network(shape))
    kinds = {"local": LocalNetwork, "shared": SharedNetwork, "flat": FlatNetwork}
    network = kinds[settings.kind](shape, settings)
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            nn.init.kaiming_normal_(module.weight, nonlinearity="relu", generator=generator)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
            if name.endswith("head"):
                module.weight.data *= HEAD_GAIN
    return network


class UserNetwork(nn.Module):
    """A UserNetwork wraps a user's module, `own`, which gives scores but no coefficients."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.own = module

    def forward(self, rows: Tensor) -> tuple[Tensor, None]:
        return self.own(rows), None


class FlatNetwork(nn.Module):
    """A FlatNetwork is a plain multilayer perceptron over the whole row."""

    def __init__(self, shape: Shape, settings: NetworkSettings) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise((shape.width, *settings.hidden)):
            self.layers.append(nn.Linear(before, after, bias=settings.norm != "batch"))
            self.layers.append(Activation(after, settings))
        self.head = nn.Linear(settings.hidden[-1], shape.actions)

    def forward(self, rows: Tensor) -> tuple[Tensor, None]:
        return self.head(self.layers(rows)), None


class Exchange(nn.Module):
    """An Exchange is a layer that all units share, and which also sees the mean over the units."""

    def __init__(self, before: int, after: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.own = nn.Linear(before, after, bias=False)
        self.mean = nn.Linear(before, after)
        self.activation = Activation(after, settings)

    def forward(self, units: Tensor) -> Tensor:
        return self.activation(self.own(units) + self.mean(units.mean(0)))


class SharedNetwork(nn.Module):
    """A SharedNetwork is one small network for all units, each with a learned vector of its own.

    A score is a value plus the action's advantage over action 0.
    """

    def __init__(self, shape: Shape, settings: NetworkSettings) -> None:
        super().__init__()
        self.shape = shape
        first, last = settings.hidden[0], settings.hidden[-1]
        units, context, listed, notes = shape.sections
        self.sections = [units, context + notes, listed]  # no row has both listed blocks and notes
        self.blocks = (shape.actions - shape.shared - shape.listed) // shape.units

        self.unit_input = nn.Linear(shape.unit_width, first, bias=False)
        self.context_input = nn.Linear(self.sections[1], first, bias=False)
        self.identity = nn.Parameter(torch.zeros(shape.units, 1, first))
        self.activation = Activation(first, settings)
        layers = (Exchange(before, after, settings) for before, after in pairwise(settings.hidden))
        self.exchanges = nn.Sequential(*layers)
        self.summary = nn.Sequential(nn.Linear(last, last), Activation(last, settings))
        self.shared_head = nn.Linear(last, shape.shared)
        self.unit_head = nn.Linear(last, self.blocks + shape.control_count)
        self.pairs = PairScorer(last, shape.listed_width, settings) if shape.listed else None

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the [batch, actions] scores, and [batch, units, controls] control coefficients."""
        shape = self.shape
        units, context, listed = rows.split(self.sections, dim=1)
        # Units lead, so that their mean and the sums with it run over contiguous memory.
        units = units.view(rows.shape[0], shape.units, shape.unit_width)
        units = units.transpose(0, 1).contiguous()
        hidden = self.unit_input(units) + self.context_input(context) + self.identity
        hidden = self.exchanges(self.activation(hidden))
        shared = self.shared_head(self.summary(hidden.mean(0)))
        by_unit = self.unit_head(hidden).permute(1, 2, 0)
        value = shared[:, :1]
        advantages = [shared[:, 1:], by_unit[:, : self.blocks].flatten(1)]
        if self.pairs is not None:
            advantages.append(self.pairs(hidden, listed.view(rows.shape[0], shape.listed, -1)))
        scores = torch.cat([value, value + torch.cat(advantages, dim=1)], dim=1)
        return scores, by_unit[:, self.blocks :].transpose(1, 2)

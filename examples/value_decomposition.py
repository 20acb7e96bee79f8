"""A learner of your own: the line's Q-value is a sum of utilities, one for each unit.

After Sunehag et al. (arXiv 1706.05296). A unit is a station or a component, and sees only its own
features and the line's. An action of the line is one unit's, while the others wait.

python -m assembly_sim.train line=markov3 agent=maintenance plugin=examples/value_decomposition.py
"""

import torch
from torch import nn

from assembly_sim.agents.dqn import DQN


class Network(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.shape, self.blocks = shape, (shape.actions - shape.shared) // shape.units
        context = shape.width - shape.units * shape.unit_width
        self.identity = nn.Parameter(torch.zeros(shape.units, 64))
        self.first = nn.Linear(shape.unit_width + context, 64)
        self.rest = nn.Sequential(nn.SiLU(), nn.Linear(64, shape.shared + self.blocks))

    def utilities(self, rows):
        """[batch, units, the line's shared actions and then a unit's own]"""
        shape, split = self.shape, self.shape.units * self.shape.unit_width
        own = rows[:, :split].unflatten(1, (shape.units, shape.unit_width))
        context = rows[:, None, split:].expand(-1, shape.units, -1)
        return self.rest(self.first(torch.cat([own, context], dim=2)) + self.identity)

    def forward(self, rows):
        shared, own = self.utilities(rows).split([self.shape.shared, self.blocks], dim=2)
        totals, waiting = shared.sum(dim=1), shared[:, :, :1]
        alone = (own - waiting).transpose(1, 2).flatten(1)
        return torch.cat([totals, totals[:, :1] + alone], dim=1)


class Learner(DQN):
    def loss(self, batch, targets):
        """Each unit takes the utility of its own part in the action, and the sum is trained."""
        shape, utilities = self.shape, self.network.own.utilities(batch.rows)
        own = batch.actions[:, None] - shape.shared
        acting = torch.arange(shape.units, device=own.device) == own % shape.units
        local = torch.where(acting, shape.shared + own // shape.units, 0)
        local = torch.where(own < 0, batch.actions[:, None], local)
        total = utilities.gather(2, local[..., None]).sum(dim=(1, 2))
        return nn.functional.huber_loss(total, targets)
